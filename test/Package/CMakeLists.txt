# The tests build these against an installation. This target is never
# built: it puts them in compile_commands.json, for clang-tidy and editors.
add_library(TosacExamples OBJECT EXCLUDE_FROM_ALL
  ${PROJECT_SOURCE_DIR}/examples/embedding/main.cpp
  ${PROJECT_SOURCE_DIR}/examples/pass-plugin/CountOps.cpp
  ${PROJECT_SOURCE_DIR}/test/Compatibility/interface/Inputs/release-0.1.cpp)
tosac_configure(TosacExamples)
set_target_properties(TosacExamples PROPERTIES UNITY_BUILD OFF)

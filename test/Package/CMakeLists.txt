# The tests build the examples against an installation. This target is never
# built: it puts them in compile_commands.json, for clang-tidy and editors.
add_library(TosacExamples OBJECT EXCLUDE_FROM_ALL
  ${PROJECT_SOURCE_DIR}/examples/embedding/main.cpp
  ${PROJECT_SOURCE_DIR}/examples/pass-plugin/CountOps.cpp)
tosac_configure(TosacExamples)

# Every build compiles the harness, so that it keeps up with the readers.
add_library(TosacFuzzHarness OBJECT Harness.cpp)
tosac_configure(TosacFuzzHarness)

option(TOSAC_FUZZER "Add the target tosac-fuzz, which needs Clang" OFF)
if(NOT TOSAC_FUZZER)
  return()
endif()

# The readers are compiled a second time, instrumented. Their objects take the
# place of the libraries' at link time, so no second build tree is needed.
add_executable(tosac-fuzz EXCLUDE_FROM_ALL Harness.cpp
  ${PROJECT_SOURCE_DIR}/pipelines/Config.cpp ${PROJECT_SOURCE_DIR}/pipelines/PassText.cpp)
foreach(library TosacSupport TosacTarget TosacTosa TosacFormats)
  get_target_property(folder ${library} SOURCE_DIR)
  get_target_property(sources ${library} SOURCES)
  list(FILTER sources INCLUDE REGEX "^(Tflite/)?[A-Za-z]+\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "^(Files|UpstreamPolicy|Write.*)\\.cpp$")
  list(TRANSFORM sources PREPEND ${folder}/)
  target_sources(tosac-fuzz PRIVATE ${sources})
  target_include_directories(tosac-fuzz SYSTEM PRIVATE
    $<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>)
  target_compile_definitions(tosac-fuzz PRIVATE
    $<TARGET_PROPERTY:${library},COMPILE_DEFINITIONS>)
endforeach()

# The vptr and function checks need type information from MLIR's libraries.
set(instrument -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr,function
               -fno-sanitize-recover=all)
target_compile_options(tosac-fuzz PRIVATE ${instrument} -gline-tables-only -fPIC -UNDEBUG)
target_link_options(tosac-fuzz PRIVATE ${instrument})
target_link_libraries(tosac-fuzz PRIVATE TosacPipelines)
# Other flags need a precompiled header of their own, which ccache must not share.
target_precompile_headers(tosac-fuzz PRIVATE <cmake/Precompiled.h>)
set_target_properties(tosac-fuzz PROPERTIES
  CXX_COMPILER_LAUNCHER "" CXX_EXTENSIONS OFF EXPORT_COMPILE_COMMANDS OFF
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

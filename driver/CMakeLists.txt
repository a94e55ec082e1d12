tosac_add_program(tosa-compile
  SOURCES
    Answers.cpp
    Arrays.cpp
    Compilation.cpp
    Console.cpp
    Depfile.cpp
    EarlierOutputs.cpp
    Execute.cpp
    Flags.cpp
    Guard.cpp
    OutputFiles.cpp
    Outputs.cpp
    Request.cpp
    tosa-compile.cpp
  LINK TosacPipelines)
target_compile_definitions(tosa-compile PRIVATE TOSAC_VERSION="${PROJECT_VERSION}")

tosac_add_program(tosa-compile-opt SOURCES tosa-compile-opt.cpp LINK TosacPipelines)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT TOSAC_INSTALL AND NOT TOSAC_TESTS)
  set_target_properties(tosa-compile-opt PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

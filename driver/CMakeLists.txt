find_package(LLD REQUIRED CONFIG HINTS ${LLVM_LIBRARY_DIR}/cmake/lld)

tosac_add_program(tosa-compile
  SOURCES
    Answers.cpp
    Arrays.cpp
    Compare.cpp
    Compilation.cpp
    Console.cpp
    Depfile.cpp
    EarlierOutputs.cpp
    EntryPoints.cpp
    Execute.cpp
    Flags.cpp
    Guard.cpp
    Linker.cpp
    ModelFile.cpp
    OutputFiles.cpp
    Outputs.cpp
    Request.cpp
    tosa-compile.cpp
    Trials.cpp
    Workers.cpp
  LINK TosacPipelines lldELF)
target_compile_definitions(tosa-compile PRIVATE TOSAC_VERSION="${PROJECT_VERSION}")

tosac_add_program(tosa-compile-opt SOURCES tosa-compile-opt.cpp LINK TosacPipelines)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT TOSAC_INSTALL AND NOT TOSAC_TESTS)
  set_target_properties(tosa-compile-opt PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# The wheel's command: the same objects, with only the parts of LLVM that they use. The archives
# come first, so that the shared libraries which our own name are left with nothing to give.
add_executable(tosa-compile-standalone EXCLUDE_FROM_ALL
  Standalone.cpp $<TARGET_OBJECTS:tosa-compile>)
file(GLOB archives ${LLVM_LIBRARY_DIR}/libLLVM*.a ${LLVM_LIBRARY_DIR}/libMLIR*.a)
target_link_libraries(tosa-compile-standalone PRIVATE
  ${archives} -l:libz.a -l:libzstd.a TosacPipelines lldELF)
target_link_options(tosa-compile-standalone PRIVATE
  -fuse-ld=lld -s -static-libstdc++ LINKER:--as-needed,--gc-sections)
set_target_properties(tosa-compile-standalone PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
  INSTALL_RPATH $ORIGIN/../lib BUILD_WITH_INSTALL_RPATH ON)

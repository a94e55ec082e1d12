# What pip builds. The compiler is a build of its own, so that the wheel can take one that is there.

cmake_minimum_required(VERSION 3.25)
project(TosaCompileWheel VERSION ${SKBUILD_PROJECT_VERSION} LANGUAGES NONE)
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH root)
set(TOSAC_BUILD ${root}/build-wheel CACHE PATH "A build folder of the preset 'release'")

execute_process(COMMAND bash ${root}/scripts/build --check
                RESULT_VARIABLE incomplete ERROR_VARIABLE advice)
if(incomplete)
  message(FATAL_ERROR "tosa-compile cannot be built here. ${advice}")
endif()
set(CMAKE_CXX_COMPILER clang++-22)
enable_language(CXX)
find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "Python's headers are missing. As root, run: apt-get install python3-dev")
endif()

# pip's PYTHONPATH hides pip itself, which fetches the schema of .tosa files.
set(cmake ${CMAKE_COMMAND} -E env --unset=PYTHONPATH ${CMAKE_COMMAND})
if(NOT EXISTS ${TOSAC_BUILD}/build.ninja)
  execute_process(COMMAND ${cmake} --preset release -B ${TOSAC_BUILD} -DTOSAC_TESTS=OFF
                  WORKING_DIRECTORY ${root} COMMAND_ERROR_IS_FATAL ANY)
endif()
add_custom_target(compiler ALL USES_TERMINAL
  COMMAND ${cmake} --build ${TOSAC_BUILD} --target tosa-compile-standalone)

# With its back end in a package of its own, nanobind keeps to the stable ABI of Python 3.10.
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(_native BACKEND_MODULE nanobind_backend NOMINSIZE Native.cpp)

# The package's folder is laid out like any other installation.
install(TARGETS _native DESTINATION tosa_compile)
install(FILES _tosa_compile_launcher.py DESTINATION .)
install(PROGRAMS ${TOSAC_BUILD}/bin/tosa-compile-standalone
        DESTINATION tosa_compile/bin RENAME tosa-compile)
install(DIRECTORY ${root}/configs ${root}/targets DESTINATION tosa_compile/share/tosa-compile)
execute_process(COMMAND gcc -print-file-name=libgomp.so.1
                OUTPUT_VARIABLE openmp OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH ${openmp} openmp)
install(FILES ${openmp} DESTINATION tosa_compile/lib RENAME libgomp.so.1)

# CMake looks for packages beside each bin/ on PATH, so it finds the environment's.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(TosaCompileConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES TosaCompileConfig.cmake ${PROJECT_BINARY_DIR}/TosaCompileConfigVersion.cmake
              ${root}/cmake/TosaAddModel.cmake
        DESTINATION ${SKBUILD_DATA_DIR}/share/cmake/TosaCompile)

# The notices of all that is linked in or copied, and the licences that they refer to.
set(notices ${SKBUILD_METADATA_DIR}/licenses)
foreach(package libflatbuffers-dev libgomp1 liblld-22 libllvm22 libmlir-22 libzstd-dev
                nlohmann-json3-dev zlib1g-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${notices} RENAME ${package}.txt)
endforeach()
install(FILES /usr/share/common-licenses/Apache-2.0 /usr/share/common-licenses/GPL-3
        DESTINATION ${notices})
file(GLOB nanobind_notice ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_notice} DESTINATION ${notices} RENAME nanobind.txt)
install(FILES NOTICE.md DESTINATION ${notices})

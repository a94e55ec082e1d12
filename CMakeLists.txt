cmake_minimum_required(VERSION 3.25)
project(TosaCompile VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "Compiler for TOSA models, steered by a JSON target profile")

option(TOSAC_WERROR "Treat warnings as errors" OFF)
option(TOSAC_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TOSAC_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(TOSAC_INSTALL "Add the install and package targets" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

# A fetched copy is built once and never edited, and is built fastest a library at a time.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()

if(NOT MLIR_DIR)
  find_program(TOSAC_LLVM_CONFIG NAMES llvm-config-22 llvm-config REQUIRED)
  execute_process(COMMAND ${TOSAC_LLVM_CONFIG} --prefix
                  OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(MLIR_DIR ${llvm_prefix}/lib/cmake/mlir CACHE PATH "MLIR's CMake package")
endif()
find_package(MLIR 22.1 REQUIRED CONFIG)
find_package(nlohmann_json 3.11 REQUIRED)

include(cmake/Libraries.cmake)
include(cmake/Ccache.cmake)
include(cmake/TosaAddModel.cmake)

add_subdirectory(lib)
add_subdirectory(pipelines)
add_subdirectory(driver)
if(TOSAC_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(test)
endif()
if(TOSAC_INSTALL)
  include(cmake/Install.cmake)
endif()

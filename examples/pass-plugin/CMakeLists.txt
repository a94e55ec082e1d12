cmake_minimum_required(VERSION 3.20)
project(CountOps C CXX)

find_package(TosaCompile REQUIRED COMPONENTS Libraries)

# Base brings the headers of the MLIR that tosa-compile was built with.
add_library(CountOps MODULE CountOps.cpp)
target_link_libraries(CountOps PRIVATE TosaCompile::Base)

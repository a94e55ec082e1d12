cmake_minimum_required(VERSION 3.20)
project(AbsToMaximum C CXX)

find_package(TosaCompile REQUIRED COMPONENTS Libraries)

# Base brings only headers. The plugin finds our functions in the program that loads it.
add_library(AbsToMaximum MODULE AbsToMaximum.cpp)
target_link_libraries(AbsToMaximum PRIVATE TosaCompile::Base)

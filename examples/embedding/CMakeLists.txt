cmake_minimum_required(VERSION 3.20)
project(OwnTool C CXX)

find_package(TosaCompile REQUIRED COMPONENTS Libraries)

add_executable(own-tool main.cpp)
target_link_libraries(own-tool PRIVATE TosaCompile::Pipelines)

cmake_minimum_required(VERSION 3.20)
project(Release C CXX)

find_package(TosaCompile 0.1 REQUIRED COMPONENTS Libraries)

add_executable(release-0.1 release-0.1.cpp)
target_link_libraries(release-0.1 PRIVATE
  TosaCompile::Base TosaCompile::Formats TosaCompile::Lowering TosaCompile::Pipelines
  TosaCompile::Report TosaCompile::Rewrite TosaCompile::Runtime TosaCompile::Target)

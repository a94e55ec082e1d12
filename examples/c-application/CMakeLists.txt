cmake_minimum_required(VERSION 3.20)
project(Strokes C)

find_package(TosaCompile REQUIRED)

# This makes shapes.h and the library `shapes`, again whenever the model or the
# profile changes.
tosa_add_model(NAME shapes MODEL ../shapes/model.mlir TARGET host INPUT_SHAPES 1x16x16x1)

add_executable(strokes main.c)
target_link_libraries(strokes PRIVATE shapes)

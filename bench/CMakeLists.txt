find_package(benchmark REQUIRED)

tosac_add_program(tosa-compile-bench
  SOURCES Case.cpp tosa-compile-bench.cpp
  LINK TosacSupport TosacTarget benchmark::benchmark)
add_dependencies(tosa-compile-bench tosa-compile)

tosac_add_program(tosa-compile-opt SOURCES tosa-compile-opt.cpp LINK TosacPipelines)

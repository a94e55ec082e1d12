add_library(TosacKernels INTERFACE)
tosac_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Kernels)

add_library(TosacLowering INTERFACE)
tosac_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Lowering)

add_library(TosacPlacement INTERFACE)
tosac_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Placement)

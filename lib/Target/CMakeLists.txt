add_library(TosacTarget INTERFACE)
tosac_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Target)

add_library(TosacImport INTERFACE)
tosac_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Import)

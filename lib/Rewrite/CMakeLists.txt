add_library(TosacRewrite INTERFACE)
tosac_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Rewrite)

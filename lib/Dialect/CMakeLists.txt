tosac_tablegen(Dialect.td Dialect.h.inc -gen-dialect-decls)
tosac_tablegen(Dialect.td Dialect.cpp.inc -gen-dialect-defs)
tosac_tablegen(Dialect.td Records.h.inc -gen-attrdef-decls)
tosac_tablegen(Dialect.td Records.cpp.inc -gen-attrdef-defs)

tosac_add_library(Dialect
  SOURCES
    Dialect.cpp
    Interface.cpp
    Migration.cpp
    Signature.cpp)

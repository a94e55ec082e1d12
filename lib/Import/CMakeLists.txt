tosac_add_library(Import
  SOURCES
    Signature.cpp
  LINK TosacSupport)

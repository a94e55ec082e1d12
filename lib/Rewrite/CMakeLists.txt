tosac_add_library(Rewrite
  SOURCES
    Decisions.cpp
  LINK
    TosacSupport TosacTarget)

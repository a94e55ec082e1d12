tosac_add_library(Formats
  SOURCES
    ReadModel.cpp
  LINK TosacSpecification TosacSupport)

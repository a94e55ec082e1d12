tosac_add_library(Placement
  SOURCES
    Estimate.cpp
    Partition.cpp
    PlaceOps.cpp
    Placement.cpp
  LINK TosacTosa TosacSupport TosacTarget)

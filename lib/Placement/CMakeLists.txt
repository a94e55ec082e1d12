tosac_add_library(Placement
  SOURCES
    Estimate.cpp
    Groups.cpp
    Partition.cpp
    Placement.cpp
    PlaceOps.cpp
    Roofline.cpp
    Sizes.cpp
  LINK TosacSpecification TosacSupport TosacTarget)

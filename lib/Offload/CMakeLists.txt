tosac_add_library(Offload
  SOURCES
    Count.cpp
    DriverCheck.cpp
    DriverHeader.cpp
    EmitCalls.cpp
    EthosU.cpp
    OffloadRegions.cpp
    Packing.cpp
    PlainDriver.cpp
    RegionCalls.cpp
    Routine.cpp
    TileLoop.cpp
    TilePlan.cpp
    Timeline.cpp
    Vela.cpp
  LINK TosacDialect TosacFormats TosacPlacement TosacSupport TosacTarget TosacTosa)

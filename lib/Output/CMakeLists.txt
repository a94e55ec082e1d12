tosac_add_library(Output
  SOURCES
    Assembly.cpp
    Bundle.cpp
    Description.cpp
    Emit.cpp
    EntryPoints.cpp
    Header.cpp
    MachineModule.cpp
    ObjectCode.cpp
    Optimize.cpp
    SharedLibrary.cpp
    WeightFile.cpp
    WeightImage.cpp
  LINK
    TosacCodegen TosacFormats TosacPlacement TosacTarget)

tosac_add_former_name(Runtime TosacOutput)

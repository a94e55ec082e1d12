tosac_add_library(Output
  SOURCES
    Assembly.cpp
    Bundle.cpp
    Description.cpp
    Emit.cpp
    Header.cpp
    MachineModule.cpp
    Optimize.cpp
    SharedLibrary.cpp
  LINK
    TosacCodegen TosacFormats TosacPlacement TosacTarget)

tosac_add_former_name(Runtime TosacOutput)

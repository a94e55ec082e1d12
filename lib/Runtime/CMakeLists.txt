tosac_add_library(Runtime
  SOURCES
    Bundle.cpp
    Emit.cpp
    Header.cpp
    MachineModule.cpp
    Optimize.cpp
    Run.cpp
    SharedLibrary.cpp
    Timing.cpp
  LINK
    TosacCodegen TosacFormats TosacKernels TosacPlacement TosacTarget)

tosac_add_library(Pipelines
  SOURCES
    CodegenStage.cpp
    Compile.cpp
    Config.cpp
    Dump.cpp
    ImportStage.cpp
    LowerStage.cpp
    PassText.cpp
    PlaceStage.cpp
    Registration.cpp
    RewriteStage.cpp
  LINK
    TosacCodegen TosacFormats TosacImport TosacKernels TosacLowering TosacOffload
    TosacPlacement TosacReport TosacRewrite TosacOutput TosacJit TosacSupport TosacTarget)

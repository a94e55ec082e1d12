tosac_add_library(Pipelines
  SOURCES
    CodegenStage.cpp
    ImportStage.cpp
    LowerStage.cpp
    PlaceStage.cpp
    Registration.cpp
    RewriteStage.cpp
  LINK
    TosacCodegen TosacFormats TosacImport TosacKernels TosacLowering
    TosacPlacement TosacReport TosacRewrite TosacSupport TosacTarget)

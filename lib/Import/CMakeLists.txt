tosac_add_library(Import
  SOURCES
    ConvertToSignless.cpp
    CutModel.cpp
    FoldConstants.cpp
    InferShapes.cpp
    KeepWeights.cpp
    RecordSignature.cpp
    RemoveNoOps.cpp
    SelectEntry.cpp
    ShareVariables.cpp
    TflitePasses.cpp
    TieState.cpp
    VerifyImport.cpp
  LINK TosacFormats TosacTarget TosacTosa TosacSupport)

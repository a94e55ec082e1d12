tosac_add_library(Import
  SOURCES
    ConvertToSignless.cpp
    FoldConstants.cpp
    InferShapes.cpp
    RecordSignature.cpp
    RemoveNoOps.cpp
    SelectEntry.cpp
    VerifyImport.cpp
  LINK TosacFormats TosacTosa TosacSupport)

tosac_add_library(Import
  SOURCES
    ConvertToSignless.cpp
    EvaluateElementwise.cpp
    EvaluateLayout.cpp
    FoldConstants.cpp
    InferShapes.cpp
    RecordSignature.cpp
    RemoveNoOps.cpp
    SelectEntry.cpp
    Signature.cpp
    VerifyImport.cpp
  LINK TosacFormats TosacSpecification TosacSupport)

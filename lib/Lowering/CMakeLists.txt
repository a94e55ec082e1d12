tosac_add_library(Lowering
  SOURCES
    ApplyScale.cpp
    Contractions.cpp
    ControlFlow.cpp
    DataLayout.cpp
    Elementwise.cpp
    FoldLowered.cpp
    Fourier.cpp
    LowerOps.cpp
    Lowering.cpp
    Reductions.cpp
    Resize.cpp
    Scalars.cpp
    Shapes.cpp
    Tensors.cpp
    VerifyLowered.cpp
  LINK TosacSupport TosacTarget)

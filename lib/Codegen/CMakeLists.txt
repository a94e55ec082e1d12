tosac_add_library(Codegen
  SOURCES
    ArenaPacking.cpp
    Boundary.cpp
    Bufferize.cpp
    Buffers.cpp
    CarriedBuffers.cpp
    CheckCodegen.cpp
    CustomCalls.cpp
    Dialects.cpp
    EmulateNarrowFloats.cpp
    FitArena.cpp
    FlattenModel.cpp
    InPlaceVariables.cpp
    LegalizeMath.cpp
    LowerBuffers.cpp
    LowerToLLVM.cpp
    LowerToLoops.cpp
    PlanArena.cpp
    Statuses.cpp
    TimeSteps.cpp
    UpdateChains.cpp
  LINK
    TosacDialect TosacKernels TosacLowering TosacOffload TosacSupport
    TosacTarget TosacTosa)

tosac_add_library(Jit
  SOURCES
    CompiledModel.cpp
    Run.cpp
    Timing.cpp
  LINK
    TosacCodegen TosacKernels TosacOutput)

tosac_tablegen(KernelOps.td KernelDialect.h.inc -gen-dialect-decls)
tosac_tablegen(KernelOps.td KernelDialect.cpp.inc -gen-dialect-defs)
tosac_tablegen(KernelOps.td KernelOps.h.inc -gen-op-decls)
tosac_tablegen(KernelOps.td KernelOps.cpp.inc -gen-op-defs)

tosac_add_library(Kernels
  SOURCES
    Emit/ByteTable.cpp
    Emit/Emitter.cpp
    Emit/ExprEmitter.cpp
    Emit/FloatMath.cpp
    Emit/KernelBuilder.cpp
    Emit/Loops.cpp
    Expr/Evaluate.cpp
    Expr/ExpandScales.cpp
    Expr/ExprGraph.cpp
    Expr/FitByteFunctions.cpp
    Expr/Form.cpp
    Expr/PackArgMax.cpp
    Expr/Program.cpp
    Fusion/BodyReader.cpp
    Fusion/Contraction.cpp
    Fusion/FindContractions.cpp
    Fusion/Fuser.cpp
    Fusion/Nest.cpp
    GenerateKernels.cpp
    KernelOps.cpp
    Layers/Convolution.cpp
    Layers/Depthwise.cpp
    Layers/Dot.cpp
    Layers/Epilogue.cpp
    Layers/Stager.cpp
    Layers/Tile.cpp
    Layers/Winograd.cpp
    LowerLaunches.cpp
    Peak.cpp
  LINK TosacSupport TosacTarget)

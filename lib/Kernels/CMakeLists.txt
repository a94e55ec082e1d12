tosac_tablegen(KernelOps.td KernelDialect.h.inc -gen-dialect-decls)
tosac_tablegen(KernelOps.td KernelDialect.cpp.inc -gen-dialect-defs)
tosac_tablegen(KernelOps.td KernelOps.h.inc -gen-op-decls)
tosac_tablegen(KernelOps.td KernelOps.cpp.inc -gen-op-defs)

tosac_add_library(Kernels
  SOURCES
    Emit/ExprEmitter.cpp
    Emit/FloatMath.cpp
    Emit/KernelBuilder.cpp
    Emit/Loops.cpp
    Emit/VectorBuilder.cpp
    Expr/Evaluate.cpp
    Expr/ExpandScales.cpp
    Expr/ExprGraph.cpp
    Expr/FitByteFunctions.cpp
    Expr/Form.cpp
    Expr/PackArgMax.cpp
    Expr/Program.cpp
    Expr/ScaleInFloats.cpp
    Fusion/BodyReader.cpp
    Fusion/Contraction.cpp
    Fusion/FindContractions.cpp
    Fusion/Fuser.cpp
    Fusion/MatchFilters.cpp
    Fusion/Nest.cpp
    Fusion/SplitAlongConcats.cpp
    GenerateKernels.cpp
    Isa/ByteTable.cpp
    Isa/Bytes.cpp
    Isa/Dot.cpp
    Isa/HighProduct.cpp
    Isa/TileUnit.cpp
    KernelOps.cpp
    Layers/Convolution.cpp
    Layers/Depthwise.cpp
    Layers/Epilogue.cpp
    Layers/LayerEmitter.cpp
    Layers/MatrixVector.cpp
    Layers/PanelReader.cpp
    Layers/Stager.cpp
    Layers/Tile.cpp
    Layers/Winograd.cpp
    LowerLaunches.cpp
    Peak.cpp
    Plan/Chains.cpp
    Plan/InPlace.cpp
    Plan/LayerPlan.cpp
    Plan/LoopPlan.cpp
    Plan/PlanDepthwise.cpp
    Plan/PlanDirect.cpp
    Plan/PlanWeights.cpp
    Plan/PlanWinograd.cpp
    Plan/TileShape.cpp
    Rows/FindRowGroups.cpp
    Rows/Product.cpp
    Rows/Reducer.cpp
    Rows/RowGroup.cpp
    Rows/RowKernel.cpp
    Rows/RowPlan.cpp
    Weights/Coding.cpp
    Weights/Filters.cpp
    Weights/Formula.cpp
    Weights/Packing.cpp
    Weights/TiedTables.cpp
    Weights/WeightStore.cpp
  LINK TosacLowering TosacSupport TosacTarget)

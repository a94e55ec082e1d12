tosac_add_library(Tosa
  SOURCES
    DerivedWeights.cpp
    ElementwiseRules.cpp
    EvaluateElementwise.cpp
    EvaluateLayout.cpp
    EvaluateSums.cpp
    Layer.cpp
    LayoutRules.cpp
    Rule.cpp
    ShapeAnalysis.cpp
    ShapeValueRules.cpp
    TensorRules.cpp
    TosaBuilder.cpp
    TypeRules.cpp
    VerifyModel.cpp
    WindowRules.cpp
  LINK TosacSupport)
tosac_add_former_name(Specification TosacTosa)

tosac_add_library(Specification
  SOURCES
    ElementwiseRules.cpp
    LayoutRules.cpp
    Rule.cpp
    ShapeAnalysis.cpp
    ShapeValueRules.cpp
    TensorRules.cpp
    TypeRules.cpp
    VerifyModel.cpp
    WindowRules.cpp
  LINK TosacSupport)

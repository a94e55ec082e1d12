set(list ${PROJECT_SOURCE_DIR}/lib/Target/Rewrites.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
file(STRINGS ${list} rules REGEX "^TOSAC_REWRITE")
list(TRANSFORM rules REPLACE "^TOSAC_REWRITE.([A-Za-z0-9]+),.*" "Rules/\\1.cpp")

tosac_add_library(Rewrite
  SOURCES
    ApproximateRescales.cpp
    ClearRewriteMarks.cpp
    Decisions.cpp
    Draft.cpp
    OptionalRewrite.cpp
    Registry.cpp
    RemarkDecisions.cpp
    RewritePass.cpp
    ${rules}
    Rules/Qdq/Layers.cpp
    Rules/Qdq/Operands.cpp
    Rules/Qdq/Quantiser.cpp
    Search/Search.cpp
    Search/SearchRewrites.cpp
    Search/Workbench.cpp
    Shared/Convolutions.cpp
    Shared/LayoutRegion.cpp
    Shared/LayerRewrite.cpp
    Shared/Movement.cpp
    Shared/Padding.cpp
    Shared/Scaling.cpp
    Steering.cpp
    Trial.cpp
  LINK TosacPlacement TosacSupport TosacTarget TosacTosa)

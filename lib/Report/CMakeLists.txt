tosac_add_library(Report
  SOURCES
    Collect.cpp
    Figures.cpp
    Html.cpp
    Json.cpp
    Report.cpp
    Sections.cpp
    Text.cpp
    Tiles.cpp
  LINK TosacOffload TosacPlacement TosacRewrite TosacOutput TosacTarget)

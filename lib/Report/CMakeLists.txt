tosac_add_library(Report
  SOURCES
    Collect.cpp
    Csv.cpp
    Figures.cpp
    Html.cpp
    Json.cpp
    Plots.cpp
    Proposals.cpp
    Report.cpp
    Sections.cpp
    Sweep.cpp
    Text.cpp
    Tiles.cpp
  LINK TosacOffload TosacPlacement TosacRewrite TosacOutput TosacTarget)

tosac_add_library(Support
  SOURCES
    Constants.cpp
    Files.cpp
    Inline.cpp
    Json.cpp
    Limits.cpp
    Npy.cpp
    Resources.cpp
    UpstreamPolicy.cpp
  LINK_PRIVATE nlohmann_json::nlohmann_json)

set_property(SOURCE Files.cpp PROPERTY COMPILE_DEFINITIONS
  TOSAC_INSTALLED_DATA="${CMAKE_INSTALL_PREFIX}/share/tosa-compile")

# The build tree is laid out like an installed one, so one rule finds the data.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/tosa-compile)
foreach(folder configs targets)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder}
       ${PROJECT_BINARY_DIR}/share/tosa-compile/${folder} SYMBOLIC)
endforeach()

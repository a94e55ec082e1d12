tosac_add_library(Target
  SOURCES
    AttachTarget.cpp
    Cpu.cpp
    Operators.cpp
    ProfileLoader.cpp
    ProfileReader.cpp
    Properties.cpp
    Support.cpp
  LINK TosacSpecification TosacSupport)

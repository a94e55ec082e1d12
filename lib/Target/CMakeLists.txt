tosac_add_library(Target
  SOURCES
    Cost/Groups.cpp
    Cost/Roofline.cpp
    Cost/Sizes.cpp
    InstructionSet.cpp
    Legality/Goal.cpp
    Legality/Legality.cpp
    Legality/Operators.cpp
    Legality/Properties.cpp
    Profile/AttachTarget.cpp
    Profile/CodegenReader.cpp
    Profile/Cpu.cpp
    Profile/ProfileLoader.cpp
    Profile/ProfileReader.cpp
    Profile/RewriteNames.cpp
  LINK TosacDialect TosacTosa TosacSupport)

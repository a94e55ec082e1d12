add_library(TosacSupport INTERFACE)

add_library(TosacReport INTERFACE)

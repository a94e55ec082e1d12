add_library(TosacFormats INTERFACE)

tosac_tablegen(KernelOps.td KernelDialect.h.inc -gen-dialect-decls)
tosac_tablegen(KernelOps.td KernelDialect.cpp.inc -gen-dialect-defs)
tosac_tablegen(KernelOps.td KernelOps.h.inc -gen-op-decls)
tosac_tablegen(KernelOps.td KernelOps.cpp.inc -gen-op-defs)

tosac_add_library(Kernels
  SOURCES
    GenerateKernels.cpp
    KernelOps.cpp
    LowerLaunches.cpp
  LINK TosacSupport TosacTarget)

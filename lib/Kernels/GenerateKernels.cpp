#include "lib/Kernels/KernelOps.h"
#include "lib/Kernels/Passes.h"

namespace tosac {
#define GEN_PASS_DEF_GENERATEKERNELSPASS
#include "lib/Kernels/Passes.h.inc"
} // namespace tosac

namespace {
struct GenerateKernelsPass
    : tosac::impl::GenerateKernelsPassBase<GenerateKernelsPass> {
  using Base::Base;
  void runOnOperation() override {}
};
} // namespace

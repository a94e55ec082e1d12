// Runs Arm's Vela on one region, and reads what it wrote.

#ifndef TOSAC_LIB_OFFLOAD_VELA_H
#define TOSAC_LIB_OFFLOAD_VELA_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace tosac {

/// The NPU reaches memory through base addresses, which Vela calls regions.
enum class VelaBase { Weights, Scratch, FastScratch, Inputs, Outputs };
constexpr int velaBaseCount = 5;

struct VelaTensor {
  VelaBase base;
  int64_t offset = 0, bytes = 0;
};

struct VelaProgram {
  /// The command stream, in the wrapping that Arm's core driver takes.
  std::string payload;
  std::string weights;
  int64_t scratchBytes = 0, fastScratchBytes = 0;
  std::vector<VelaTensor> inputs, outputs;
};

/// Compiles a .tosa file's bytes with the program `vela` on PATH.
llvm::Expected<VelaProgram> runVela(llvm::StringRef flatbuffer,
                                    llvm::ArrayRef<std::string> flags);

} // namespace tosac

#endif // TOSAC_LIB_OFFLOAD_VELA_H

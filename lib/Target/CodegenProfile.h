// The "codegen" block of a profile.

#ifndef TOSAC_LIB_TARGET_CODEGENPROFILE_H
#define TOSAC_LIB_TARGET_CODEGENPROFILE_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <string>
#include <vector>

namespace tosac {

enum class DotPrimitive {
  Portable,
  Pmaddwd,
  Vpdpbusd,
  Sdot,
  Vmlava,
  Smlad,
  Smmla,
  Vwmacc,
  Tdpbssd
};

/// A kernel's register tile: output pixels by output channels.
struct Tile {
  int rows = 4;
  int columns = 8;
};

/// The thresholds by which kernels are planned. docs/kernels.md describes each.
struct KernelTuning {
  int64_t alignment = 64;
  int64_t chainedRowPixels = 24;
  int64_t floatLatency = 9;
  int64_t narrowWeightPixels = 3;
  int64_t taskMacs = 1 << 17;
  int64_t tileRows = 12;
  int64_t unrolledDots = 24;
  int64_t unrolledTail = 18;
  int64_t unrolledTaps = 25;
  int64_t wideParameters = 4096;
  int64_t wideWeights = 1 << 19;
  int64_t winogradChannels = 16;
  int64_t wrappingRows = 6;
};

/// The CPU that machine code is generated for.
struct CodegenProfile {
  std::string triple;
  std::string cpu = "generic";
  /// In LLVM's spelling: "+avx2", "-avx512f".
  std::vector<std::string> features;
  /// LLVM's name for the ABI, such as "lp64d"; empty for the triple's own.
  std::string abi;
  int vectorBits = 128;
  int vectorRegisters = 16;
  DotPrimitive dot = DotPrimitive::Portable;
  /// Keeps the primitive's packing but spells it in portable arithmetic.
  bool emulateDot = false;
  Tile i8Tile;
  Tile f32Tile;
  int64_t l1Bytes = 32 << 10;
  int64_t l2Bytes = 256 << 10;
  Tile depthwiseTile = {8, 16};
  KernelTuning tuning;
  /// The most that the arena may take; 0 for no limit.
  int64_t arenaBytes = 0;
};

/// As profiles spell it.
llvm::StringRef toString(DotPrimitive dot);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_CODEGENPROFILE_H

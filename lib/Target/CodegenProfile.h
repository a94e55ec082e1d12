// The "codegen" block of a profile.

#ifndef TOSAC_LIB_TARGET_CODEGENPROFILE_H
#define TOSAC_LIB_TARGET_CODEGENPROFILE_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <string>
#include <vector>

namespace tosac {

enum class DotPrimitive { Portable, Pmaddwd, Vpdpbusd, Sdot, Vmlava };

/// A kernel's register tile: output pixels by output channels.
struct Tile {
  int rows = 4;
  int columns = 8;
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
};

/// As profiles spell it.
llvm::StringRef toString(DotPrimitive dot);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_CODEGENPROFILE_H

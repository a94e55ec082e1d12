// What each CPU's instructions can do. InstructionSet.cpp holds the tables, and
// kernels ask nothing else about the CPU.

#ifndef TOSAC_LIB_TARGET_INSTRUCTIONSET_H
#define TOSAC_LIB_TARGET_INSTRUCTIONSET_H

#include "lib/Target/CodegenProfile.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <array>

namespace tosac {

/// Feature names mean something only within one of these.
enum class CpuFamily { X86, AArch64, Arm, RiscV, Other };

/// An instruction that adds products to 32-bit sums.
struct DotInstruction {
  enum class Form {
    /// Each lane of a register is a sum, of `depth` products.
    ByLane,
    /// The products of all lanes go into one scalar sum.
    AcrossLanes,
    /// A general register holds two words. Weights are stored as bytes, and
    /// widened two at a time: the even ones of four, and then the odd ones.
    PairsInScalars,
    /// A register holds the sums of two rows of inputs by two channels.
    TwoByTwo,
    /// Registers are matrices of up to 16 rows, and up to `depth` operands
    /// wide.
    Tiles,
    /// Each word of a register takes two products, and saturates. The dot for
    /// `Words` then adds up the two in each lane.
    InWords,
  };

  /// The instruction at one width of register.
  struct Encoding {
    int vectorBits;
    /// All of these are needed.
    llvm::StringRef features[2];
    /// Empty if LLVM selects the instruction from plain arithmetic.
    llvm::StringRef intrinsic;
  };

  llvm::StringRef name;
  CpuFamily family = CpuFamily::Other;
  Form form = Form::ByLane;
  unsigned operandBits = 16;
  int depth = 1;
  /// Added to each input, if the instruction takes them unsigned.
  int inputOffset = 0;
  /// Whether the intrinsic takes the sums too, or gives only the products.
  bool accumulates = true;
  /// None for plain arithmetic, which has every width.
  llvm::ArrayRef<Encoding> encodings;
};

/// The operands of a layer.
enum class DotOperands {
  Bytes,
  /// Bytes, of a layer too small to fill a step of several rows.
  FewBytes,
  /// Inputs or weights that take more than a byte.
  Words,
  /// Words, with weights that are packed at run time.
  RunTimeWords,
  /// bf16, summed in f32.
  BFloats,
  /// Bytes, with weights that are known to keep sums within a word.
  LightBytes,
};

inline constexpr size_t kKindsOfDotOperands =
    size_t(DotOperands::LightBytes) + 1;

/// What a CPU may have beside its dot products.
enum class Ability {
  /// Shuffles and saturating packs within each 16 bytes, on 32 at once.
  RowShuffles,
  /// The same on 64.
  WideRowShuffles,
  /// A lookup in a table of 64 bytes.
  TableLookups,
  /// The only 64-bit products are those of every other 32-bit lane.
  EvenLaneProducts,
  /// More units add vectors than multiply them, and a dot needs an add of its
  /// own.
  SpareAdders,
  /// The high halves of four 32-bit products at once.
  HighProducts,
  /// A store of the low byte or word of each 32-bit lane.
  TruncatingStores,
  /// Every CPU of this kind has floats, and multiplies and adds them at least
  /// as fast as 32-bit integers.
  FastFloats,
  /// Vectors of floats are multiplied and added with one rounding.
  FusedFloats,
  /// Floats in registers keep more bits than their type has.
  ExcessPrecision,
  /// Vectors convert between f16 and f32.
  HalfConversions,
};

/// The instructions of a CPU whose profile has been checked.
class InstructionSet {
public:
  explicit InstructionSet(const CodegenProfile &cpu);

  bool has(Ability ability) const { return abilities >> int(ability) & 1; }
  unsigned getPointerBits() const { return pointerBits; }
  /// Most CPUs have none for `BFloats` and `LightBytes`.
  const DotInstruction *getDot(DotOperands operands) const {
    return dots[int(operands)];
  }
  /// Empty if that dot is to be written in plain arithmetic.
  llvm::StringRef getIntrinsic(DotOperands operands) const {
    return intrinsics[int(operands)];
  }

private:
  std::array<const DotInstruction *, kKindsOfDotOperands> dots;
  std::array<llvm::StringRef, kKindsOfDotOperands> intrinsics;
  unsigned abilities = 0, pointerBits;
};

/// The values of "dot", in the order of `DotPrimitive`.
llvm::SmallVector<llvm::StringRef> getDotNames();

/// Fails, with a remedy, unless the CPU has its "dot" at its "vector_bits".
llvm::Error checkDot(const CodegenProfile &cpu);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_INSTRUCTIONSET_H

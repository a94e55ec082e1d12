// The scalar computation of a fused kernel, as a graph.
//
// An integer node is a mathematical integer with a proven range, carried in
// i32 where that holds it and in i64 otherwise. So extensions cost nothing,
// and a truncation is a node only where it can change a value.

#ifndef TOSAC_LIB_KERNELS_EXPR_EXPR_H
#define TOSAC_LIB_KERNELS_EXPR_EXPR_H

#include "lib/Kernels/Expr/Form.h"
#include "lib/Support/Scale.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

#include <bit>
#include <deque>
#include <vector>

namespace tosac::kernel {

/// The integers from `min` to `max`, both included.
struct Range {
  int64_t min = 0, max = 0;

  static Range ofBits(unsigned bits) {
    return {llvm::minIntN(bits), llvm::maxIntN(bits)};
  }
  bool contains(Wide low, Wide high) const { return min <= low && high <= max; }
  bool fits(unsigned bits) const { return ofBits(bits).contains(min, max); }
  Wide count() const { return Wide(max) - min + 1; }
  Range join(Range other) const {
    return {std::min(min, other.min), std::max(max, other.max)};
  }
};

/// Within 2^22 of this float, floats are whole numbers, and so are a constant
/// away from their bits.
inline constexpr float kWholeFloats = 0x1.8p23f;
inline constexpr int32_t kWholeFloatBits = 0x4b400000;

/// What a FloatScale's last step gives for a result of 0. The low word of its
/// bits is then a byte's result as unsigned, and the high word is negative, so
/// that one unsigned pack clamps the first and clears the second.
inline constexpr int kScaledOffset = 128;
inline constexpr float kScaledZero = -(kWholeFloats + kScaledOffset);
inline constexpr int32_t kScaledZeroBits = std::bit_cast<int32_t>(kScaledZero);

/// Memory that a kernel reads: a tensor, or integers known at compile time.
struct Buffer {
  mlir::Value tensor;
  std::vector<int64_t> values;
};

enum class Kind {
  Constant,    ///< `value`; for a float, its bits.
  Index,       ///< The value of `form`.
  Load,        ///< `buffer` at `form`, plus the operand if there is one.
  Accumulator, ///< The running value of output number `value`.
  Add,
  Sub,
  Mul,
  MulHigh,         ///< Bits 32 to 63 of a signed 32-bit product.
  MulHighUnsigned, ///< The same of an unsigned one.
  ShiftLeft,
  ShiftRight, ///< Arithmetic.
  And,
  Min,
  Max,
  Clamp, ///< The operand, limited to this node's range.
  Wrap,  ///< The operand's low `value` bits, sign-extended.
  Scale, ///< `tosa.apply_scale`; `value` is 1 for double rounding.
  /// The operand as a float, through a fused multiply-add for each further pair
  /// of operands, which hold bits of floats; then its bits less those of
  /// `kScaledZero`. If `value` is 1, the first operand is the bits of that
  /// float.
  FloatScale,
  Compare, ///< `value` is an `arith::CmpIPredicate`.
  Select,
  Opaque, ///< What the elementwise op `prototype` computes.
};

struct Expr {
  Kind kind;
  /// i1, i32, i64 or a float type.
  mlir::Type type;
  llvm::SmallVector<const Expr *, 3> operands;
  Range range;
  int64_t value = 0;
  Form form;
  const Buffer *buffer = nullptr;
  mlir::Operation *prototype = nullptr;
  /// If not empty, a tighter range for each value of `form`: each channel.
  std::vector<Range> channelRanges;

  bool isInteger() const { return type.isInteger(32) || type.isInteger(64); }
  bool is(int64_t constant) const {
    return kind == Kind::Constant && value == constant;
  }
  /// Whether this is a constant, or one constant for each value of `form`.
  bool isKnown() const {
    return isInteger() &&
           (kind == Kind::Constant ||
            (kind == Kind::Load && operands.empty() && !buffer->tensor));
  }
  /// How far a load or an index moves with one step of `loop`; 0 for others.
  int64_t strideAlong(int loop) const {
    return loop != kNoLoop && (kind == Kind::Load || kind == Kind::Index)
               ? form.strides[loop]
               : 0;
  }
  int64_t knownAt(size_t position) const {
    return kind == Kind::Constant ? value : buffer->values[position];
  }
};

/// The value of `node` for these values of its operands, where they decide it.
std::optional<int64_t> evaluate(const Expr &node,
                                llvm::ArrayRef<int64_t> operands);

/// Every node that `roots` need, operands before their users.
std::vector<const Expr *> postOrder(llvm::ArrayRef<const Expr *> roots);

bool dependsOnAccumulator(const Expr *node);

/// Where nodes that are known vary together, and in how many places.
struct KnownLayout {
  Form form;
  size_t size = 1;
};
std::optional<KnownLayout> commonLayout(llvm::ArrayRef<const Expr *> nodes);

/// Nothing unless the multiplier and shift of `scale` are known and valid.
std::optional<KnownLayout> findScaleLayout(const Expr *scale);
/// The range of `node` at one place of `layout`.
Range getChannelRange(const Expr *node, const KnownLayout &layout,
                      size_t channel);

/// What the clamp at the end of a rescale limits: `scale + zeroPoint`.
struct ClampedScale {
  const Expr *scale;
  int64_t zeroPoint;
};
std::optional<ClampedScale> matchClampedScale(const Expr *clamp);

/// Owns nodes, and simplifies each as it is made. `bits` is the width at which
/// the source operation wraps.
class ExprGraph {
public:
  explicit ExprGraph(mlir::MLIRContext *context) : context(context) {}
  ExprGraph(const ExprGraph &) = delete;

  const Expr *constant(int64_t value);
  const Expr *constant(mlir::Type type, int64_t bits);
  const Expr *index(const Form &form, llvm::ArrayRef<int64_t> extents);
  const Expr *load(mlir::Value tensor, const Form &form,
                   const Expr *offset = nullptr);
  const Expr *known(std::vector<int64_t> values, const Form &form,
                    const Expr *offset = nullptr);
  const Expr *accumulator(mlir::Type type, int64_t number);
  const Expr *accumulator(std::vector<Range> channelRanges,
                          const Form &channel);

  const Expr *binary(Kind kind, const Expr *a, const Expr *b,
                     unsigned bits = 32);
  const Expr *clamp(const Expr *x, int64_t low, int64_t high);
  const Expr *wrap(const Expr *x, unsigned bits);
  const Expr *zeroExtend(const Expr *x, unsigned fromBits);
  const Expr *scale(const Expr *x, const Expr *multiplier, const Expr *shift,
                    bool doubleRound);
  const Expr *floatScale(llvm::ArrayRef<const Expr *> operands, Range range,
                         bool takesBits);
  const Expr *compare(mlir::arith::CmpIPredicate predicate, const Expr *a,
                      const Expr *b);
  const Expr *select(const Expr *condition, const Expr *a, const Expr *b);
  const Expr *opaque(mlir::Operation *prototype,
                     llvm::ArrayRef<const Expr *> operands);

  /// `x`, which the caller has proven to lie in `range`.
  const Expr *withRange(const Expr *x, Range range);
  /// `node` on other operands that have the same values.
  const Expr *withOperands(const Expr *node,
                           llvm::ArrayRef<const Expr *> operands);

private:
  mlir::Type carrier(Range range) const;
  /// A node that may hold any value of `type`.
  Expr anyValueOf(Kind kind, mlir::Type type) const;
  const Expr *keep(Expr node);
  const Expr *foldOrKeep(Expr node);
  const Expr *addKnown(Expr sum);

  mlir::MLIRContext *context;
  std::deque<Expr> nodes;
  std::deque<Buffer> buffers;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_EXPR_EXPR_H

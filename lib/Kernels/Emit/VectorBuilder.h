// Loops, addresses and vectors, written so that what is known at compile time
// stays a constant.

#ifndef TOSAC_LIB_KERNELS_EMIT_VECTORBUILDER_H
#define TOSAC_LIB_KERNELS_EMIT_VECTORBUILDER_H

#include "lib/Kernels/Expr/Form.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace tosac::kernel {

class VectorBuilder;

/// An integer: a constant, plus perhaps a value computed at run time.
struct Index {
  Index(int64_t constant = 0) : constant(constant) {}
  Index(VectorBuilder &builder, mlir::Value dynamic)
      : builder(&builder), dynamic(dynamic) {}

  VectorBuilder *builder = nullptr;
  mlir::Value dynamic;
  int64_t constant = 0;
};

Index operator+(Index a, Index b);
Index operator-(Index a, Index b);
Index operator*(Index a, int64_t factor);
/// These two need `a` to be at least 0.
Index operator/(Index a, int64_t divisor);
Index operator%(Index a, int64_t divisor);
Index smaller(Index a, Index b);
Index larger(Index a, Index b);
Index evaluate(const Form &form, llvm::ArrayRef<Index> indices);

/// The address of an element.
struct Pointer {
  mlir::Value base;
  mlir::Type element;
  int64_t offset = 0;
};

Pointer operator+(Pointer pointer, Index elements);

inline int64_t bytesOf(mlir::Type element) {
  return element.getIntOrFloatBitWidth() / 8;
}

inline constexpr int64_t kCacheLineBytes = 64;

using Values = llvm::SmallVector<mlir::Value>;

class VectorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  VectorBuilder(mlir::Location loc, unsigned pointerBits);

  template <typename Op, typename... Arguments>
  mlir::Value make(Arguments &&...arguments) {
    return Op::create(*this, std::forward<Arguments>(arguments)...);
  }

  mlir::Value value(Index index);
  /// `value`, a signed integer of any width, as an Index.
  Index index(mlir::Value value);
  /// A scalar or splat. An integer is truncated to the type.
  mlir::Value integer(mlir::Type type, int64_t value);
  mlir::Value real(mlir::Type type, double value);
  mlir::Value number(mlir::Type type, int64_t value);
  /// Whether `0 <= index < size`.
  mlir::Value isInside(Index index, int64_t size);
  mlir::Value isEqual(Index a, Index b);

  /// `element`, or a vector of it if `like` is a vector.
  static mlir::Type shapedLike(mlir::Value like, mlir::Type element);
  static mlir::VectorType vectorOf(int64_t count, mlir::Type element) {
    return mlir::VectorType::get(count, element);
  }
  /// Converts a signed integer or a float to another width, or to a float.
  mlir::Value convert(mlir::Value value, mlir::Type element);
  /// Repeats a scalar; leaves a vector alone.
  mlir::Value broadcast(mlir::Value value, int64_t count);
  mlir::Value bitcast(mlir::Value value, mlir::Type element);
  mlir::Value slice(mlir::Value vector, int64_t first, int64_t count);
  mlir::Value concatenate(llvm::ArrayRef<mlir::Value> vectors);
  /// For integers or floats.
  mlir::Value add(mlir::Value a, mlir::Value b);
  mlir::Value subtract(mlir::Value a, mlir::Value b);
  mlir::Value multiplyAdd(mlir::Value a, mlir::Value b, mlir::Value sum);
  mlir::Value intrinsic(const llvm::Twine &name, mlir::Type result,
                        mlir::ValueRange arguments);

  mlir::Value address(Pointer pointer);
  /// The same address, for many loads in a loop to share one register.
  Pointer pin(Pointer pointer);
  mlir::Value load(Pointer pointer);
  /// Without an `alignment`, it is that of the pointer's element.
  mlir::Value load(Pointer pointer, mlir::Type type, int64_t alignment = 0);
  /// The lanes that are not valid repeat the first, so they are safe to use.
  mlir::Value load(Pointer pointer, Lanes lanes);
  void store(Pointer pointer, mlir::Value value);
  void store(Pointer pointer, mlir::Value vector, Lanes lanes);
  /// The two must not overlap.
  void copy(Pointer to, Pointer from, int64_t count);
  void prefetch(Pointer pointer);

  using LoopBody = llvm::function_ref<Values(Index, mlir::ValueRange)>;
  /// Runs `body` from `begin` up to `end`, which must be at least once.
  Values loop(Index begin, Index end, mlir::ValueRange carried, LoopBody body);
  void loop(Index begin, Index end, llvm::function_ref<void(Index)> body);
  void branch(mlir::Value condition, llvm::function_ref<void()> ifTrue,
              llvm::function_ref<void()> ifFalse = nullptr);

  const mlir::Type indexType, pointerType;
};

/// Where the `step`th run of `size` starts, when the last is moved back so that
/// it ends at `total`. Redoing a few elements is cheaper than code for a tail.
Index overlappingStart(Index step, int64_t size, Index total);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_EMIT_VECTORBUILDER_H

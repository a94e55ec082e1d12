// Builds TOSA from numbers that a file gave, so every method checks them. Small
// constant results are computed at once, which resolves shape arithmetic.

#ifndef TOSAC_LIB_FORMATS_TFLITE_BUILDER_H
#define TOSAC_LIB_FORMATS_TFLITE_BUILDER_H

#include "lib/Formats/Tflite/File.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace tosac::tflite {

using Values = llvm::SmallVector<mlir::Value>;

inline constexpr int64_t openExtent = mlir::ShapedType::kDynamic;

/// `extent`, which must not be open.
int64_t getFixed(int64_t extent);
/// `axis` of a tensor of `rank`, where a negative one counts from the end.
int64_t resolveAxis(int64_t axis, int64_t rank);
/// The product of `extents`, which need not be those of a valid tensor.
int64_t countElements(llvm::ArrayRef<int64_t> extents);
Extents broadcastShapes(llvm::ArrayRef<int64_t> a, llvm::ArrayRef<int64_t> b);
Extents joinShapes(llvm::ArrayRef<int64_t> a, llvm::ArrayRef<int64_t> b,
                   llvm::ArrayRef<int64_t> c = {});
/// The elements of an integer constant. `what` names it if it is not one.
Extents getKnownInts(mlir::Value value, llvm::StringRef what);

/// An operand of elementwise arithmetic. A number takes the other's type.
struct Term {
  Term(mlir::Value value) : value(value) {}
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  Term(Number number) : number(number) {}

  mlir::Value value;
  double number = 0;
};

class Builder : public TosaBuilder {
public:
  using Value = mlir::Value;
  using Type = mlir::Type;
  using Shape = llvm::ArrayRef<int64_t>;

  Builder(mlir::Location loc, Budget &budget)
      : TosaBuilder(loc, loc.getContext()), budget(budget) {}

  Budget &budget;
  /// Constant results of up to this many elements are computed.
  int64_t foldLimit = 4096;
  /// Whether an operator would have had a better form with fixed sizes.
  bool wantsShapes = false;

  mlir::RankedTensorType getCheckedType(Shape shape, Type elementType);

  template <typename Op, typename... Arguments>
  Value emit(Shape shape, Type elementType, Arguments... arguments) {
    Type type = getCheckedType(shape, elementType);
    return settle(Op::create(*this, type, arguments...));
  }

  //===--- Constants ------------------------------------------------------===//

  Value dense(mlir::DenseElementsAttr data);
  Value filled(Shape shape, Type elementType, double number);
  Value ints(Shape shape, Type elementType, Shape values);
  Value floats(Shape shape, llvm::ArrayRef<double> values);
  /// 0, 1, ... as i32.
  Value iota(int64_t count);

  //===--- Elementwise, with NumPy's broadcasting -------------------------===//

  template <typename Op, typename... Attributes>
  Value unary(Value x, Attributes... attributes) {
    return emit<Op>(getExtents(x), getScalarType(x), x, attributes...);
  }
  template <typename Op, typename... Attributes>
  Value binary(Term a, Term b, Attributes... attributes) {
    Extents shape = align(a, b);
    return emit<Op>(shape, getScalarType(a.value), a.value, b.value,
                    attributes...);
  }
  template <typename Op>
  Value compare(Term a, Term b) {
    Extents shape = align(a, b);
    return emit<Op>(shape, getI1Type(), a.value, b.value);
  }

  Value add(Term a, Term b);
  Value sub(Term a, Term b);
  /// Integers are then shifted right by `shift`, rounding halves up.
  Value mul(Term a, Term b, int shift = 0);
  /// Integers round toward zero.
  Value divide(Term a, Term b);
  Value min(Term a, Term b);
  Value max(Term a, Term b);
  Value shiftLeft(Term a, Term amount);
  /// Rounds halves up, which is the only way that Ethos-U55 shifts.
  Value shiftRight(Term a, Term amount);
  Value bitAnd(Term a, Term b);
  Value equal(Term a, Term b);
  Value greater(Term a, Term b);
  Value atLeast(Term a, Term b);
  Value both(Value a, Value b);
  Value either(Value a, Value b);
  Value invert(Value x);
  Value select(Value condition, Term a, Term b);
  Value negate(Value x);
  Value sqrt(Value x);
  Value clamp(Value x, double low, double high);
  Value cast(Value x, Type elementType);

  //===--- Moving data ----------------------------------------------------===//

  Value reshape(Value x, Shape shape);
  /// Adds leading axes of 1.
  Value expandTo(Value x, int64_t rank);
  Value broadcast(Value x, Shape shape);
  Value tile(Value x, Shape multiples);
  Value transpose(Value x, Shape permutation);
  Value reverse(Value x, int64_t axis);
  /// An open size keeps the whole of an open axis.
  Value slice(Value x, Shape start, Shape size);
  Value sliceAxis(Value x, int64_t axis, int64_t start, int64_t size);
  Value pad(Value x, Shape padding, Term fill);
  Value padAxis(Value x, int64_t axis, int64_t before, int64_t after,
                Term fill);
  Value concat(llvm::ArrayRef<Value> parts, int64_t axis);
  /// Replaces `axis` by the axes of `indices`, as `numpy.take` does. The first
  /// `batchAxes` are those of both.
  Value take(Value x, int64_t axis, Value indices, int64_t batchAxes = 0);
  /// Replaces the rows of the matrix `x` at `indices`.
  Value putRows(Value x, Value indices, Value rows);

  /// Keeps the axis, with an extent of 1.
  template <typename Op>
  Value reduce(Value x, int64_t axis) {
    Extents shape(getExtents(x));
    axis = resolveAxis(axis, shape.size());
    if (std::exchange(shape[axis], 1) == 1)
      return x;
    return emit<Op>(shape, getScalarType(x), x, static_cast<uint32_t>(axis));
  }

  //===--- Control flow ---------------------------------------------------===//

  using RegionBody = llvm::function_ref<Values(llvm::ArrayRef<Value>)>;
  /// Gives `region` a block with arguments like `like`, that yields `body`.
  Values fillRegion(mlir::Region &region, llvm::ArrayRef<Value> like,
                    RegionBody body);
  Values loop(llvm::ArrayRef<Value> initial, RegionBody condition,
              RegionBody body);
  /// Calls `step` with an index of shape [1] from 0 to `count` - 1.
  Values repeat(int64_t count, Values state,
                llvm::function_ref<void(Value, Values &)> step);

private:
  Value settle(mlir::Operation *op);
  Extents align(Term &a, Term &b);
};

} // namespace tosac::tflite

#endif // TOSAC_LIB_FORMATS_TFLITE_BUILDER_H

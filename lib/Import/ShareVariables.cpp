#include "lib/Import/ShareVariables.h"

#include "lib/Tosa/TosaBuilder.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tosac;

static bool fitsInside(RankedTensorType part, RankedTensorType whole) {
  return part.hasStaticShape() && whole.hasStaticShape() &&
         part.getElementType() == whole.getElementType() &&
         std::ranges::equal(part.getShape(), whole.getShape(),
                            std::less_equal());
}

static bool haveSameValue(Attribute first, Attribute second) {
  std::optional<Constant> a = Constant::get(first), b = Constant::get(second);
  return a && b && a->getBytes() == b->getBytes();
}

static LogicalResult refuseConflict(tosa::VariableOp own,
                                    tosa::VariableOp other, StringRef what) {
  InFlightDiagnostic error = emitError(own.getLoc())
                             << "the variable '" << own.getSymName() << "' "
                             << what
                             << "; entry points share the variables of one "
                                "name, so make them agree or rename one";
  error.attachNote(other.getLoc()) << "the other one is here";
  return error;
}

static void padWrite(tosa::VariableWriteOp write, RankedTensorType whole) {
  Value part = write.getInput1();
  Extents padding;
  for (auto [size, wholeSize] :
       llvm::zip_equal(getExtents(part), whole.getShape()))
    padding.append({0, wholeSize - size});
  TosaBuilder builder(write.getLoc(), write);
  write.getInput1Mutable().set(
      builder.pad(part, padding, builder.scalar(whole.getElementType(), 0)));
}

/// Makes `module` fit `shared`, which takes the initial values that it lacks.
static LogicalResult
adaptToVariables(ModuleOp module,
                 llvm::MapVector<StringRef, tosa::VariableOp> &shared) {
  llvm::StringSet<> read;
  llvm::StringMap<SmallVector<tosa::VariableWriteOp>> writes;
  module.walk([&](tosa::VariableReadOp op) { read.insert(op.getName()); });
  module.walk(
      [&](tosa::VariableWriteOp op) { writes[op.getName()].push_back(op); });
  for (auto own : module.getOps<tosa::VariableOp>()) {
    StringRef name = own.getSymName();
    tosa::VariableOp other = shared[name];
    RankedTensorType type = tosa::getVariableType(own),
                     whole = tosa::getVariableType(other);
    Attribute initial = own.getInitialValueAttr();
    if (type != whole) {
      auto hasOwnType = [&](tosa::VariableWriteOp write) {
        return write.getInput1().getType() == type;
      };
      if (initial || read.contains(name) || !fitsInside(type, whole) ||
          !llvm::all_of(writes[name], hasOwnType))
        return refuseConflict(own, other,
                              "is a " + describeType(type) + " here, and a " +
                                  describeType(whole) +
                                  " in another entry point");
      for (tosa::VariableWriteOp write : writes[name])
        padWrite(write, whole);
    } else if (!other.getInitialValueAttr() && initial) {
      other.setInitialValueAttr(initial);
    } else if (initial &&
               !haveSameValue(initial, other.getInitialValueAttr())) {
      return refuseConflict(own, other, "has two initial values");
    }
  }
  return success();
}

LogicalResult tosac::shareVariables(ArrayRef<ModuleOp> modules) {
  // The largest declaration of each name.
  llvm::MapVector<StringRef, tosa::VariableOp> shared;
  for (ModuleOp module : modules)
    for (auto variable : module.getOps<tosa::VariableOp>())
      if (tosa::VariableOp &largest = shared[variable.getSymName()];
          !largest || fitsInside(tosa::getVariableType(largest),
                                 tosa::getVariableType(variable)))
        largest = variable;
  for (ModuleOp module : modules)
    if (failed(adaptToVariables(module, shared)))
      return failure();

  SmallVector<tosa::VariableOp> replaced;
  for (ModuleOp module : modules) {
    llvm::append_range(replaced, module.getOps<tosa::VariableOp>());
    auto builder = OpBuilder::atBlockBegin(module.getBody());
    for (tosa::VariableOp variable : llvm::make_second_range(shared))
      builder.clone(*variable);
  }
  for (tosa::VariableOp variable : replaced)
    variable.erase();
  return success();
}

#include "lib/Target/Cost/Sizes.h"

#include "lib/Dialect/Attributes.h"
#include "lib/Support/Constants.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace tosac {

Sizes::Sizes(ModuleOp module) : shapes(module, Standard::Exported) {
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    if (function.isPrivate() || function.isExternal())
      continue;
    bool isOpen = false;
    for (Value input : function.getArguments()) {
      Extents extents = shapes.lookup(input).value_or(Extents());
      if (!llvm::is_contained(extents, ShapedType::kDynamic))
        continue;
      llvm::replace(extents, ShapedType::kDynamic, int64_t{1});
      shapes.assume(input, std::move(extents));
      isOpen = true;
    }
    if (isOpen)
      follow(function.front(), SymbolTable(module));
  }
}

void Sizes::pass(ValueRange from, ValueRange to) {
  for (auto [source, target] : llvm::zip_equal(from, to))
    if (std::optional<Extents> extents = shapes.lookup(source))
      shapes.assume(target, std::move(*extents));
}

/// An op that cannot take the assumed sizes keeps those that it declares.
void Sizes::follow(Block &block, const SymbolTable &symbols) {
  for (Operation &op : block) {
    auto call = dyn_cast<func::CallOp>(op);
    auto region =
        call ? symbols.lookup<func::FuncOp>(call.getCallee()) : nullptr;
    if (!region || region.isExternal() || !marks::unit.get(region)) {
      shapes.visit(&op);
      continue;
    }
    pass(call.getOperands(), region.getArguments());
    for (Operation &inner : region.front())
      shapes.visit(&inner);
    pass(region.front().back().getOperands(), call.getResults());
  }
}

SmallVector<double> Sizes::getExtents(Value value) const {
  SmallVector<double> extents;
  if (isa<TensorType>(value.getType()))
    for (int64_t extent : shapes.lookup(value).value_or(Extents()))
      extents.push_back(ShapedType::isDynamic(extent) ? 1 : extent);
  return extents;
}

int64_t Sizes::getBytes(Value value) const {
  auto type = dyn_cast<TensorType>(value.getType());
  if (!type)
    return 0;
  Type element = type.getElementType();
  return toCount(multiplyAll(getExtents(value)) *
                 (element.isIntOrFloat() ? getElementBytes(element) : 8));
}

int64_t Sizes::getBytes(ArrayRef<Value> values) const {
  int64_t bytes = 0;
  for (Value value : values)
    bytes += getBytes(value);
  return bytes;
}

double multiplyAll(ArrayRef<double> extents) {
  double product = 1;
  for (double extent : extents)
    product *= extent;
  return product;
}

} // namespace tosac

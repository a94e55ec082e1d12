// The walk over the staged ops, and the changes to their names and attributes.

#include "lib/Formats/Readers.h"
#include "lib/Formats/Upgrade/OpDraft.h"
#include "lib/Formats/Upgrade/Upgrade.h"
#include "lib/Tosa/TypeRules.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;

namespace tosac::upgrade {

static StringRef getCurrentOpName(StringRef name) {
  return llvm::StringSwitch<StringRef>(name)
      .Cases({"div", "int_div"}, "intdiv")
      .Case("reduce_prod", "reduce_product")
      .Case("variable.read", "variable_read")
      .Case("variable.write", "variable_write")
      .Default(name);
}

/// The data of a quantised constant was signless whatever its storage.
static void upgradeConstant(OpDraft &op) {
  op.renameAttribute("value", "values");
  auto data =
      dyn_cast_if_present<DenseIntElementsAttr>(op.attributes.get("values"));
  if (!data || !op.takes(0) || op.getResultElementType().isIntOrFloat())
    return;
  Type storage = getScalarStorageType(op.getResultElementType());
  if (getSignlessElementType(storage) ==
      getSignlessElementType(data.getElementType()))
    op.attributes.set("values", data.bitcast(storage));
}

/// The bound of the pair that applies to `type`, saturated or rounded to it.
static Attribute takeClampBound(OpDraft &op, StringRef side, Type type) {
  std::string integerName = (side + "_int").str();
  std::optional<int64_t> integer = op.getInt(integerName);
  op.attributes.erase(integerName);
  auto real =
      dyn_cast_if_present<FloatAttr>(op.attributes.erase((side + "_fp").str()));
  if (isa<FloatType>(type))
    return real ? FloatAttr::get(type, real.getValueAsDouble()) : nullptr;
  if (!integer)
    return nullptr;
  unsigned width = type.getIntOrFloatBitWidth();
  if (type.isUnsignedInteger())
    return IntegerAttr::get(
        type,
        std::clamp<int64_t>(*integer, 0, llvm::maxUIntN(std::min(width, 63U))));
  return IntegerAttr::get(
      type, std::clamp(*integer, llvm::minIntN(width), llvm::maxIntN(width)));
}

static void upgradeClamp(OpDraft &op) {
  if (!op.takes(1) || !isSupportedElementType(op.getResultElementType()))
    return;
  Type type = getScalarStorageType(op.getResultElementType());
  for (StringRef side : {"min", "max"})
    if (Attribute bound = takeClampBound(op, side, type))
      op.setDefault((side + "_val").str(), bound);
}

static void upgradeReluN(OpDraft &op) {
  op.name = "clamp";
  op.attributes.set("min_int", op.builder.getI64IntegerAttr(0));
  op.attributes.set("min_fp", op.builder.getF32FloatAttr(0));
  upgradeClamp(op);
}

static void upgradeRounding(OpDraft &op) {
  std::optional<int64_t> twice = op.getInt("double_round");
  if (!twice)
    return;
  op.attributes.erase("double_round");
  op.setDefault("rounding_mode", op.builder.getStringAttr(
                                     *twice ? "DOUBLE_ROUND" : "SINGLE_ROUND"));
}

static void upgradeCustom(OpDraft &op) {
  if (!op.attributes.get("identifier"))
    return;
  op.renameAttribute("identifier", "operator_name");
  op.renameAttribute("config", "domain_name");
  for (StringRef name : {"domain_name", "implementation_attrs"})
    op.setDefault(name, op.builder.getStringAttr(""));
}

/// A variable had a tensor type, and could be declared inside a function.
static void upgradeVariable(OpDraft &op) {
  op.renameAttribute("name", "sym_name");
  auto declared = dyn_cast_if_present<TypeAttr>(op.attributes.get("type"));
  if (auto tensor = declared ? dyn_cast<RankedTensorType>(declared.getValue())
                             : nullptr) {
    Extents shape(tensor.getShape());
    llvm::replace(shape, ShapedType::kDynamic, int64_t{-1});
    op.attributes.set("var_shape", op.builder.getIndexTensorAttr(shape));
    op.attributes.set("type", TypeAttr::get(tensor.getElementType()));
  }
  if (op.operands.empty() && op.resultTypes.empty())
    op.builder.setInsertionPoint(
        op.staged->getParentOfType<ModuleOp>().getBody()->findAncestorOpInBlock(
            *op.staged));
}

/// A branch with no results was printed without its yields.
static void upgradeCondIf(OpDraft &op) {
  if (!op.resultTypes.empty())
    return;
  for (Region &region : op.staged->getRegions()) {
    Block &block = region.empty() ? region.emplaceBlock() : region.back();
    if (!block.empty() && isa<tosa::YieldOp>(block.back()))
      continue;
    auto builder = OpBuilder::atBlockEnd(&block);
    tosa::YieldOp::create(builder, op.staged->getLoc(), ValueRange());
  }
}

static void upgradeAttributesOfOp(OpDraft &op) {
  llvm::StringSwitch<void (*)(OpDraft &)>(op.name)
      .Cases({"const", "const_shape"}, upgradeConstant)
      .Case("clamp", upgradeClamp)
      .Case("reluN", upgradeReluN)
      .Cases({"rescale", "apply_scale"}, upgradeRounding)
      .Case("custom", upgradeCustom)
      .Case("variable", upgradeVariable)
      .Case("cond_if", upgradeCondIf)
      .Default([](OpDraft &) {})(op);
}

template <typename ModeAttr>
static void respellMode(OpDraft &op, StringRef name) {
  auto word = dyn_cast_if_present<StringAttr>(op.attributes.get(name));
  if (!word)
    return;
  if (auto mode = tosa::symbolizeEnum<decltype(ModeAttr().getValue())>(word))
    op.attributes.set(name, ModeAttr::get(word.getContext(), *mode));
  else
    op.refuse() << "has the " << name << " '" << getExcerpt(word)
                << "', which TOSA 1.0 lacks; export it as TOSA 1.0";
}

/// Gives attributes the kinds and widths that MLIR 22 has for them. What does
/// not fit stays as it is, to be refused.
static void respellAttributes(OpDraft &op) {
  if (!RegisteredOperationName::lookup(("tosa." + op.name).str(),
                                       op.builder.getContext()))
    return;
  for (StringRef name : {"dilation", "kernel", "out_pad", "pad", "stride"})
    if (std::optional<Extents> values = op.getInts(name))
      op.attributes.set(name, op.builder.getDenseI64ArrayAttr(*values));
  if (std::optional<Extents> order = op.getInts("perms");
      order && llvm::all_of(*order, llvm::isInt<32>))
    op.attributes.set("perms", op.builder.getDenseI32ArrayAttr(
                                   llvm::to_vector_of<int32_t>(*order)));
  if (std::optional<int64_t> axis = op.getInt("axis");
      axis && llvm::isInt<32>(*axis))
    op.attributes.set(
        "axis", op.builder.getI32IntegerAttr(static_cast<int32_t>(*axis)));
  respellMode<tosa::NanPropagationModeAttr>(op, "nan_mode");
  respellMode<tosa::RoundingModeAttr>(op, "rounding_mode");
  respellMode<tosa::BlockSizeAttr>(op, "block_size");
  if (op.name == "resize")
    respellMode<tosa::ResizeModeAttr>(op, "mode");
}

LogicalResult upgradeStagedOps(ModuleOp module) {
  SmallVector<Operation *> staged;
  // MLIR renamed a constant's data after it had begun to check ranks and
  // windows, so a model with the new name is held to them.
  bool isChecked = false;
  module.walk([&](Operation *op) {
    if (op->getName().getDialectNamespace() != stagingDialectName)
      return;
    staged.push_back(op);
    isChecked |= static_cast<bool>(OpDraft(op).attributes.get("values"));
  });
  for (Operation *original : staged) {
    OpDraft op(original);
    op.name = getCurrentOpName(op.name);
    upgradeAttributesOfOp(op);
    if (!isChecked)
      tightenLooseOp(op);
    upgradeOperands(op);
    respellAttributes(op);
    if (failed(op.replace()))
      return failure();
  }
  return success();
}

} // namespace tosac::upgrade

#include "lib/Dialect/Dialect.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tosac;

template <typename Element>
static FailureOr<SmallVector<Element>> parseList(AsmParser &parser) {
  SmallVector<Element> elements;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parser.parseAttribute(elements.emplace_back());
      }))
    return failure();
  return elements;
}

template <typename Element>
static void printList(AsmPrinter &printer, ArrayRef<Element> elements) {
  printer << "[";
  llvm::interleaveComma(elements, printer,
                        [&](Attribute element) { printer << element; });
  printer << "]";
}

#include "lib/Dialect/Dialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "lib/Dialect/Records.cpp.inc"

void TosacDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "lib/Dialect/Records.cpp.inc"
      >();
}

std::shared_ptr<void>
TosacDialect::remember(Attribute record,
                       function_ref<std::shared_ptr<void>()> derive) {
  std::scoped_lock lock(mutex);
  std::shared_ptr<void> &kept = derived[record];
  if (!kept)
    kept = derive();
  return kept;
}

using EmitError = function_ref<InFlightDiagnostic()>;

LogicalResult DecisionAttr::verify(EmitError emitError, LocationAttr, StringRef,
                                   StringRef, StringRef, StringRef,
                                   StringRef outcome,
                                   ArrayRef<ReasonAttr> reasons) {
  if (outcome != "fired" && outcome != "kept" && outcome != "declined")
    return emitError() << "the outcome '" << outcome
                       << "' is not 'fired', 'kept' or 'declined'";
  if (reasons.empty())
    return emitError() << "a decision needs a reason";
  return success();
}

LogicalResult PortAttr::verify(EmitError emitError, StringRef,
                               RankedTensorType tensor, Type,
                               std::optional<int64_t>) {
  if (!tensor || !tensor.hasStaticShape() ||
      !tensor.getElementType().isIntOrIndexOrFloat())
    return emitError() << "a port needs a tensor of numbers with known sizes";
  return success();
}

LogicalResult InterfaceAttr::verify(EmitError emitError, StringRef name,
                                    ArrayRef<PortAttr>, ArrayRef<PortAttr>,
                                    int64_t arenaBytes, ArrayRef<StringAttr>,
                                    ArrayRef<CustomFunctionAttr>, bool,
                                    ArrayRef<StepAttr>, int64_t stateBytes,
                                    int64_t, ArrayRef<Attribute> entries) {
  if (!llvm::all_of(entries, llvm::IsaPred<InterfaceAttr>))
    return emitError() << "an entry point must be an interface";
  if (name.empty() || stateBytes < 0 || arenaBytes < stateBytes)
    return emitError() << "an interface needs a name and its arena's size";
  return success();
}

static LogicalResult refuseAttribute(Operation *op, NamedAttribute attribute,
                                     StringRef expected) {
  return emitError(op->getLoc())
         << "the attribute '" << attribute.getName().strref() << "' must be "
         << expected << "; remove it, or make the dump again with --compile-to";
}

namespace {

/// Checks an attribute against each of the dialect's, one call for each.
struct AttributeCheck {
  Operation *op;
  NamedAttribute attribute;
  LogicalResult result = success();

  template <typename AttrT>
  AttributeCheck &mark(Mark<AttrT> known, bool isInPlace, StringRef expected) {
    if (attribute.getName() == known.name &&
        !(isInPlace && isa<AttrT>(attribute.getValue())))
      result = refuseAttribute(op, attribute, expected);
    return *this;
  }

  template <typename AttrT>
  AttributeCheck &record() {
    if (attribute.getName() == AttrT::name &&
        !(isa<ModuleOp>(op) && getRecord<AttrT>(op)))
      result = refuseAttribute(
          op, attribute, ("a valid #" + AttrT::name + " on a module").str());
    return *this;
  }
};

} // namespace

LogicalResult TosacDialect::verifyOperationAttribute(Operation *op,
                                                     NamedAttribute attribute) {
  bool onFunction = isa<FunctionOpInterface>(op);
  return AttributeCheck{op, attribute}
      .record<ProfileAttr>()
      .record<DecisionsAttr>()
      .record<InterfaceAttr>()
      .mark(marks::madeBy, true, "a rewrite's name")
      .mark(marks::keptOnCpu, true, "a reason in quotes")
      .mark(marks::localBound, true, "without a value")
      .mark(marks::unit, onFunction, "a unit's name on a function")
      .mark(marks::kernel, onFunction, "without a value, on a function")
      .mark(marks::vectorize, onFunction, "without a value, on a function")
      .result;
}

LogicalResult TosacDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                     unsigned,
                                                     NamedAttribute attribute) {
  return AttributeCheck{op, attribute}
      .mark(marks::portName, true, "a name in quotes")
      .mark(marks::portType, true, "an element type")
      .result;
}

LogicalResult TosacDialect::verifyRegionResultAttribute(
    Operation *op, unsigned region, unsigned result, NamedAttribute attribute) {
  return verifyRegionArgAttribute(op, region, result, attribute);
}

#include "lib/Offload/DriverCheck.h"

#include "lib/Offload/Routine.h"
#include "lib/Support/Json.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tosac;

static constexpr StringLiteral checkHookName = "tosac_check_layer";

static thread_local DriverCheck *currentCheck = nullptr;

static void checkLayerHook(const char *label, const CallTensor *tensor,
                           const char *actual, const char *expected) {
  if (currentCheck)
    currentCheck->compare(label, *tensor, actual, expected);
}

Operation *tosac::emitLayerCheck(const PlacedCall &placed, Value fromDriver,
                                 SymbolTable &symbols) {
  const CallLayer &layer = placed.call.layer;
  Location loc = placed.group.head->getLoc();
  std::string place;
  if (auto name = loc->findInstanceOf<NameLoc>())
    place = " " + quote(name.getName());
  else if (auto file = loc->findInstanceOf<FileLineColLoc>();
           file && file.getLine() != 0)
    place = " of line " + std::to_string(file.getLine());
  std::string label = llvm::formatv("{0} differs at layer {1}, the {2}{3}",
                                    placed.call.rule->call->function,
                                    layer.index, placed.call.rule->op, place);

  Operation *anchor = fromDriver.getDefiningOp()->getNextNode();
  Routine routine(symbols, anchor, loc, "check." + Twine(layer.index));
  routine.call(checkHookName, {},
               {routine.readBytes({label.c_str(), label.size() + 1}),
                routine.readBytes(viewBytes(layer.output)),
                routine.read(fromDriver), routine.read(placed.call.result)});
  routine.finish();
  return anchor->getPrevNode();
}

void tosac::connectLayerChecks(llvm::Module &ir) {
  llvm::Function *hook = ir.getFunction(checkHookName);
  if (!hook)
    return;
  hook->replaceAllUsesWith(llvm::ConstantExpr::getIntToPtr(
      llvm::ConstantInt::get(llvm::Type::getInt64Ty(ir.getContext()),
                             reinterpret_cast<uintptr_t>(checkLayerHook)),
      hook->getType()));
  hook->eraseFromParent();
}

DriverCheck::DriverCheck(double relative, double absolute)
    : relative(relative), absolute(absolute) {
  currentCheck = this;
}

DriverCheck::~DriverCheck() { currentCheck = nullptr; }

llvm::Error DriverCheck::loadLibrary(StringRef path, const Profile &profile) {
  SmallVector<StringRef> functions = getDriverFunctions(profile);
  if (functions.empty())
    return llvm::createStringError(
        "--driver: no rule of " + quote(profile.name) +
        " has a \"call\"; choose a target with calls, or remove the flag");
  // Without a slash, the loader would search the system's folders.
  std::string file = (path.contains('/') ? path : "./" + path).str(), reason;
  auto library =
      llvm::sys::DynamicLibrary::getPermanentLibrary(file.c_str(), &reason);
  if (!library.isValid())
    return llvm::createStringError(
        path + ": cannot load it (" + reason +
        "); build it for this machine, with 'cc -shared -fPIC'");
  for (StringRef name : functions)
    if (!library.getAddressOfSymbol(name.str().c_str()))
      return llvm::createStringError(
          path + ": it does not define " + quote(name) +
          "; --print-driver writes a version of every function");
  return llvm::Error::success();
}

static double readCallElement(const CallTensor &tensor, const char *data,
                              int64_t index) {
  auto read = [&]<typename Element>(Element) -> double {
    return llvm::support::endian::read<Element>(data + index * sizeof(Element),
                                                llvm::endianness::native);
  };
  switch (tensor.type) {
  case CallType::U8:
    return read(uint8_t());
  case CallType::I16:
    return read(int16_t());
  case CallType::U16:
    return read(uint16_t());
  case CallType::I32:
    return read(int32_t());
  case CallType::F32:
    return read(float());
  default:
    return read(int8_t());
  }
}

void DriverCheck::compare(StringRef label, const CallTensor &tensor,
                          const char *actual, const char *expected) {
  ++comparisons;
  if (!firstDifference.empty())
    return;
  int64_t count = 0, first = 0;
  for (int64_t index = tensor.getElements(); index-- > 0;) {
    double got = readCallElement(tensor, actual, index),
           wanted = readCallElement(tensor, expected, index);
    bool isClose =
        tensor.type == CallType::F32 && std::isfinite(wanted) &&
        std::abs(got - wanted) <= absolute + relative * std::abs(wanted);
    if (got == wanted || isClose || (std::isnan(got) && std::isnan(wanted)))
      continue;
    ++count;
    first = index;
  }
  if (count == 0)
    return;
  std::array<int64_t, 4> at;
  for (int64_t axis = ChannelAxis, rest = first; axis >= 0; --axis) {
    at[axis] = rest % tensor.shape[axis];
    rest /= tensor.shape[axis];
  }
  llvm::raw_string_ostream(firstDifference)
      << label
      << llvm::formatv(": {0} of {1} elements; [{2}] is ", count,
                       tensor.getElements(),
                       llvm::make_range(at.begin(), at.end()))
      << llvm::format("%.10g, and should be %.10g",
                      readCallElement(tensor, actual, first),
                      readCallElement(tensor, expected, first));
}

#include "lib/Codegen/Buffers.h"
#include "lib/Codegen/Passes.h"
#include "lib/Jit/Run.h"
#include "lib/Kernels/Peak.h"
#include "lib/Target/Profile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tosac;
using llvm::formatv;

static constexpr unsigned peakCalls = 50;

void tosac::printTiming(const RunResult &result, raw_ostream &os) {
  os << formatv("{0:f4} ms a call: median of {1}, fastest {2:f4} ms, slowest "
                "{3:f4} ms\n",
                1e3 * getMedian(result.seconds), result.seconds.size(),
                1e3 * *llvm::min_element(result.seconds),
                1e3 * *llvm::max_element(result.seconds));
}

/// Multiply-adds per second in a bare loop, which is run as a model whose arena
/// is the loop's memory.
static FailureOr<double> measurePeak(ModuleOp model, bool isFloat) {
  const Profile *profile = getTargetProfile(model);
  if (!profile)
    return failure();
  Location loc = model.getLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  (*module)->setAttrs(model->getAttrDictionary());
  ModelInterface interface{"peak"};
  interface.arenaBytes = 4096;
  setModelInterface(*module, interface);
  int64_t macs = buildPeakKernel(*module, interface.getRunSymbol(),
                                 profile->codegen, isFloat);
  func::FuncOp init = appendFunction(
      *module, loc, interface.getInitSymbol(),
      LLVM::LLVMPointerType::get(model.getContext()), {}, /*define=*/true);
  auto builder = OpBuilder::atBlockEnd(&init.front());
  func::ReturnOp::create(builder, loc);

  PassManager passes(model.getContext());
  passes.addPass(createLowerToLLVMPass());
  if (failed(passes.run(*module)))
    return failure();
  FailureOr<RunResult> result = runModel(*module, {}, {.repeat = peakCalls});
  if (failed(result))
    return failure();
  return macs / *llvm::min_element(result->seconds);
}

LogicalResult tosac::printProfile(ModuleOp module, const RunResult &result,
                                  raw_ostream &os) {
  FailureOr<ModelInterface> interface = getModelInterface(module);
  if (failed(interface))
    return failure();
  // For integers and for floats, where a step needs it.
  double peaks[2] = {};
  for (const TimedStep &step : interface->steps) {
    if (step.macs == 0 || peaks[step.isFloat] > 0)
      continue;
    FailureOr<double> peak = measurePeak(module, step.isFloat);
    if (failed(peak))
      return failure();
    peaks[step.isFloat] = *peak;
  }

  static constexpr char row[] = "{0,5} {1,11} {2,7} {3,8} {4,8}  {5}\n";
  os << formatv(row, "step", "time, us", "share", "GMAC/s", "of peak",
                "kernel");
  double total = llvm::sum_of(result.stepSeconds);
  for (auto [index, step, seconds, count] : llvm::enumerate(
           interface->steps, result.stepSeconds, result.stepCounts)) {
    std::string rate = "-", ofPeak = "-";
    if (step.macs > 0 && seconds > 0) {
      double perSecond = step.macs * count / seconds;
      rate = formatv("{0:f1}", perSecond / 1e9);
      ofPeak = formatv("{0:P0}", perSecond / peaks[step.isFloat]);
    }
    os << formatv(row, index, formatv("{0:f2}", 1e6 * seconds).str(),
                  formatv("{0:P1}", total > 0 ? seconds / total : 0).str(),
                  rate, ofPeak, step.description);
  }
  os << formatv("{0,5} {1,11:f2}\n", "all", 1e6 * total);
  for (bool isFloat : {false, true})
    if (peaks[isFloat] > 0)
      os << formatv("measured peak of one core, {0}: {1:f1} GMAC/s\n",
                    isFloat ? "f32" : "i8", peaks[isFloat] / 1e9);
  return success();
}

#include "lib/Codegen/Buffers.h"
#include "lib/Codegen/Passes.h"
#include "lib/Jit/Run.h"
#include "lib/Kernels/Peak.h"
#include "lib/Support/Json.h"
#include "lib/Target/Profile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace mlir;
using namespace tosac;
using llvm::formatv;

void tosac::printTiming(const RunResult &result, raw_ostream &os) {
  os << formatv("{0:f4} ms a call: median of {1}, fastest {2:f4} ms, slowest "
                "{3:f4} ms\n",
                1e3 * getMedian(result.seconds), result.seconds.size(),
                1e3 * *llvm::min_element(result.seconds),
                1e3 * *llvm::max_element(result.seconds));
}

/// Adds a function of that name to the module, and gives its work in one call.
using BareLoop =
    function_ref<int64_t(ModuleOp, StringRef, const CodegenProfile &)>;

/// The work per second in the fastest of `calls` of a bare loop, which is run
/// as a model whose arena is the loop's memory.
static FailureOr<double> measureRate(ModuleOp model, int64_t arenaBytes,
                                     unsigned calls, BareLoop build) {
  const Profile *profile = getTargetProfile(model);
  if (!profile)
    return failure();
  Location loc = model.getLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  (*module)->setAttrs(model->getAttrDictionary());
  ModelInterface interface{"peak"};
  interface.arenaBytes = arenaBytes;
  setModelInterface(*module, interface);
  int64_t work = build(*module, interface.getRunSymbol(), profile->codegen);
  func::FuncOp init = appendFunction(
      *module, loc, interface.getInitSymbol(),
      LLVM::LLVMPointerType::get(model.getContext()), {}, /*define=*/true);
  auto builder = OpBuilder::atBlockEnd(&init.front());
  func::ReturnOp::create(builder, loc);

  PassManager passes(model.getContext());
  passes.addPass(createLowerToLLVMPass());
  if (failed(passes.run(*module)))
    return failure();
  FailureOr<RunResult> result = runModel(*module, {}, {.repeat = calls});
  if (failed(result))
    return failure();
  return work / *llvm::min_element(result->seconds);
}

namespace {

/// What one core can do in a second. 0 where no step needs it.
struct CoreRates {
  /// For integers, and for floats.
  double macs[2] = {};
  double bytes = 0;
  /// The memory over which `bytes` was measured.
  int64_t span = 0;
};

/// Steps that do the same work.
struct ProfileRow {
  const TimedStep *first;
  int64_t steps = 0, executions = 0;
  double seconds = 0;
};

} // namespace

static FailureOr<CoreRates> measureCore(ModuleOp module,
                                        ArrayRef<TimedStep> steps) {
  CoreRates rates;
  for (const TimedStep &step : steps) {
    rates.span += step.bytes;
    if (step.macs == 0 || rates.macs[step.isFloat] > 0)
      continue;
    FailureOr<double> peak = measureRate(
        module, 4096, /*calls=*/1000,
        [&](ModuleOp bare, StringRef name, const CodegenProfile &cpu) {
          return buildPeakKernel(bare, name, cpu, step.isFloat);
        });
    if (failed(peak))
      return failure();
    rates.macs[step.isFloat] = *peak;
  }
  // As much as one call moves, so that it comes from the same cache. The lower
  // bound outlasts the clock's grain, and the upper any cache.
  rates.span = std::clamp<int64_t>(rates.span, 1 << 16, 1 << 29);
  FailureOr<double> bandwidth = measureRate(
      module, rates.span, /*calls=*/5,
      [&](ModuleOp bare, StringRef name, const CodegenProfile &cpu) {
        return buildReadingKernel(bare, name, cpu, rates.span);
      });
  if (failed(bandwidth))
    return failure();
  rates.bytes = *bandwidth;
  return rates;
}

/// The slowest first.
static std::vector<ProfileRow> groupSteps(ArrayRef<TimedStep> steps,
                                          const RunResult &result) {
  std::vector<ProfileRow> rows;
  std::map<std::tuple<StringRef, int64_t, int64_t>, size_t> numbers;
  for (auto [step, seconds, count] :
       llvm::zip_equal(steps, result.stepSeconds, result.stepCounts)) {
    auto [entry, isNew] = numbers.try_emplace(
        {step.description, step.macs, step.bytes}, rows.size());
    ProfileRow &row = isNew ? rows.emplace_back(&step) : rows[entry->second];
    ++row.steps;
    row.executions += count;
    row.seconds += seconds;
  }
  llvm::sort(rows, [](const ProfileRow &a, const ProfileRow &b) {
    return std::tie(b.seconds, a.first) < std::tie(a.seconds, b.first);
  });
  return rows;
}

/// The rate of whichever would take longer on its own, the arithmetic or the
/// bytes, and its share of the core's.
static std::pair<std::string, std::string> describeRate(const ProfileRow &row,
                                                        const CoreRates &core) {
  const TimedStep &step = *row.first;
  if (row.seconds <= 0 || (step.macs == 0 && step.bytes == 0))
    return {"-", "-"};
  double peak = core.macs[step.isFloat];
  bool isArithmetic = step.macs > 0 && double(step.macs) / peak >=
                                           double(step.bytes) / core.bytes;
  double rate = double(isArithmetic ? step.macs : step.bytes) *
                double(row.executions) / row.seconds;
  return {
      formatv("{0:f1} {1,-6}", rate / 1e9, isArithmetic ? "GMAC/s" : "GB/s"),
      formatv("{0:P0}", rate / (isArithmetic ? peak : core.bytes))};
}

LogicalResult tosac::printProfile(ModuleOp module, const RunResult &result,
                                  raw_ostream &os) {
  FailureOr<ModelInterface> interface = getModelInterface(module);
  if (failed(interface))
    return failure();
  FailureOr<CoreRates> core = measureCore(module, interface->steps);
  if (failed(core))
    return failure();

  static constexpr char line[] = "{0,11} {1,6} {2,5} {3,13} {4,8}  {5}";
  os << formatv(line, "time, us", "share", "runs", "rate", "of peak",
                "kernel\n");
  double total = llvm::sum_of(result.stepSeconds);
  for (const ProfileRow &row : groupSteps(interface->steps, result)) {
    auto [rate, ofPeak] = describeRate(row, *core);
    os << formatv(line, formatv("{0:f2}", 1e6 * row.seconds).str(),
                  formatv("{0:P1}", total > 0 ? row.seconds / total : 0).str(),
                  row.executions, rate, ofPeak, row.first->description);
    if (!row.first->layer.empty())
      os << " at " << quote(row.first->layer)
         << (row.steps > 1 ? formatv(" and {0} more", row.steps - 1).str()
                           : "");
    os << "\n";
  }
  os << formatv("{0,11:f2} in all\n", 1e6 * total);
  for (bool isFloat : {false, true})
    if (core->macs[isFloat] > 0)
      os << formatv("measured peak of one core, {0}: {1:f1} GMAC/s\n",
                    isFloat ? "f32" : "i8", core->macs[isFloat] / 1e9);
  os << formatv("measured peak of one core, reading {0:f1} MB: {1:f1} GB/s\n",
                double(core->span) / 1e6, core->bytes / 1e9);
  return success();
}

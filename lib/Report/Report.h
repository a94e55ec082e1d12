// What was rewritten and placed, why, and what it is estimated to cost.
// docs/reports.md describes the output.

#ifndef TOSAC_LIB_REPORT_REPORT_H
#define TOSAC_LIB_REPORT_REPORT_H

#include "lib/Offload/Timeline.h"
#include "lib/Output/Emit.h"
#include "lib/Placement/Cost.h"
#include "lib/Rewrite/Decisions.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tosac {

/// Plain data, which outlives the module. Its strings may come from the model
/// or the profile, so they may hold any byte.
struct Report {
  struct Candidate {
    std::string location, op, rewrite, policy;
    RewriteOutcome outcome;
    std::vector<DecisionReason> reasons;
  };

  struct Op {
    std::string name, location;
    /// Of its results, such as "1x8x8x3xi8".
    std::string type;
    /// Indices into `units`, `regions` and `ops`.
    size_t unit = 0;
    std::optional<size_t> region, fusedInto;
    std::vector<size_t> inputs;
    /// Why it runs there, and each limit that keeps it off a unit.
    std::string reason;
    std::vector<DecisionReason> violations;
  };

  struct Region {
    size_t unit = 0;
    /// Its ops are `ops[begin, end)`.
    size_t begin = 0, end = 0;
  };

  struct Unit {
    std::string name;
    bool isCpu = false;
    int64_t ops = 0, regions = 0, macs = 0;
    /// Estimated.
    double cycles = 0;
  };

  /// A change to the chip, with which the model was compiled again.
  struct Improvement {
    std::string description;
    /// Each as POINTER=VALUE, for --set.
    std::vector<std::string> settings;
    /// The estimate for the whole model.
    double cycles = 0;
  };

  std::string model, target, description;
  std::vector<Candidate> candidates;
  /// The accelerator's units, and then the CPU if there is one.
  std::vector<Unit> units;
  /// In execution order, as are `cost.ops` and `cost.regions`.
  std::vector<Op> ops;
  std::vector<Region> regions;
  Cost cost;
  /// For the caller to set, where machine code was made.
  std::optional<Footprint> footprint;
  /// In execution order.
  std::vector<TiledLayer> tiledLayers;
  /// The model's inputs and outputs, as --emit=signature describes them.
  llvm::json::Array inputs, outputs;
  /// For the caller to set: how many changes it tried, and those that save
  /// cycles, the best first.
  size_t trials = 0;
  std::vector<Improvement> improvements;

  bool hasAccelerator() const { return !units.empty() && !units[0].isCpu; }
};

/// Describes a module as the place stage left it. It must carry a profile.
Report collectReport(mlir::ModuleOp module, llvm::StringRef modelName);

enum class ReportFormat { Text, Json, Html, Csv };

/// The format that the extension of `path` asks for; text if it has none.
llvm::Expected<ReportFormat> getReportFormat(llvm::StringRef path);

void printReport(const Report &report, ReportFormat format,
                 llvm::raw_ostream &os);

/// One target's row in a comparison.
struct Comparison {
  std::string target;
  /// If there is none, `refusal` says why.
  std::optional<Report> report;
  std::string refusal;
};

void printComparison(llvm::ArrayRef<Comparison> rows, ReportFormat format,
                     llvm::raw_ostream &os);

} // namespace tosac

#endif // TOSAC_LIB_REPORT_REPORT_H

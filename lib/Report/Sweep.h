// One table over models, targets and values of their profiles. docs/sweeps.md
// describes the output.

#ifndef TOSAC_LIB_REPORT_SWEEP_H
#define TOSAC_LIB_REPORT_SWEEP_H

#include "lib/Report/Report.h"
#include "lib/Target/Profile/Settings.h"

namespace tosac {

/// What a table shows of one compilation. Unlike a report, it does not grow
/// with the model, but for `json`.
struct PointSummary {
  /// Empty if it compiled.
  std::string refusal;
  std::vector<std::string> warnings;

  double cycles = 0, seconds = 0;
  int64_t macs = 0, unitMacs = 0, regions = 0;
  int64_t trafficBytes = 0, weightBytes = 0, peakBytes = 0;
  /// In words: who does the work, what fired, and why no unit got anything.
  std::string shares, fired, idle;
  std::vector<std::string> assumptions;
  /// The point's entry in a JSON table.
  std::string json;

  /// Text that carries it to another process.
  std::string encode() const;
  /// Nothing if `text` was cut short.
  static std::optional<PointSummary> decode(llvm::StringRef text);
};

struct Sweep {
  struct Point {
    /// Indices into `models`, `targets`, and each axis's values.
    size_t model = 0, target = 0;
    std::vector<size_t> values;
    PointSummary summary;
  };

  std::vector<std::string> models, targets;
  std::vector<SweepAxis> axes;
  std::vector<Point> points;

  std::vector<Setting> getSettings(const Point &point) const;
  /// Whether only the target differs between the points.
  bool hasOnlyTargets() const;
  /// Adds to the summary of `point` what `format` will show of `report`.
  void summarize(Point &point, const Report &report, ReportFormat format) const;
};

void printSweep(const Sweep &sweep, ReportFormat format, llvm::raw_ostream &os);

} // namespace tosac

#endif // TOSAC_LIB_REPORT_SWEEP_H

#include "lib/Report/Plots.h"

#include "lib/Report/Figures.h"
#include "lib/Report/Sections.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <map>

using llvm::formatv;

namespace tosac::reporting {
namespace {

constexpr double plotLeft = 52, plotTop = 26, plotWidth = 310, plotHeight = 170;
/// As many as the page has colours for.
constexpr size_t plotColours = 8;

/// "1.5M".
std::string abbreviateCount(double count) {
  llvm::StringRef suffixes[] = {"", "k", "M", "G", "T"};
  size_t step = 0;
  for (; count >= 1000 && step + 1 < std::size(suffixes); ++step)
    count /= 1000;
  std::string digits = formatv("{0:f2}", count);
  return (llvm::StringRef(digits).rtrim('0').rtrim('.') + suffixes[step]).str();
}

/// Keeps the end, where paths differ.
std::string shortenLabel(llvm::StringRef text, size_t length) {
  return escapeHtml(text.size() > length
                        ? "..." + text.take_back(length - 3).str()
                        : text.str());
}

/// Where the values of an axis lie: numbers to scale, and others in order.
struct ValueScale {
  explicit ValueScale(const SweepAxis &axis) {
    for (const std::string &value : axis.values)
      if (Json number = readSettingValue(value);
          number.kind() == Json::Kind::Number)
        xs.push_back(number.number());
    if (xs.size() != axis.values.size())
      xs = llvm::to_vector_of<double>(llvm::seq(axis.values.size()));
    else if (double low = *llvm::min_element(xs); low > 0)
      isLogarithmic = *llvm::max_element(xs) >= 8 * low;
    for (double &x : xs)
      x = isLogarithmic ? std::log(x) : x;
    constexpr double margin = 14;
    double low = *llvm::min_element(xs), span = *llvm::max_element(xs) - low;
    for (double &x : xs)
      x = plotLeft + margin +
          (plotWidth - 2 * margin) * (span > 0 ? (x - low) / span : 0.5);
  }

  llvm::SmallVector<double> xs;
  bool isLogarithmic = false;
};

/// From zero, unless the fastest lines would then lie on top of each other.
struct CycleScale {
  CycleScale(double low, double high) : isLogarithmic(high > 30 * low) {
    auto powerBelow = [](double x) {
      return std::pow(10, std::floor(std::log10(x)));
    };
    double step = powerBelow(high);
    step /= high <= 1.2 * step ? 5
            : high <= 3 * step ? 2
            : high <= 6 * step ? 1
                               : 0.5;
    ticks = {isLogarithmic ? powerBelow(low) : 0};
    while (ticks.back() < high)
      ticks.push_back(isLogarithmic ? ticks.back() * 10 : ticks.back() + step);
  }

  double y(double cycles) const {
    double share = isLogarithmic
                       ? std::log(std::max(cycles, 1.0) / ticks.front()) /
                             std::log(ticks.back() / ticks.front())
                       : cycles / ticks.back();
    return plotTop + plotHeight * (1 - share);
  }

  bool isLogarithmic;
  std::vector<double> ticks;
};

class Plotter {
public:
  Plotter(const Sweep &sweep, size_t axis, llvm::raw_ostream &os)
      : sweep(sweep), axis(axis), os(os), valueScale(sweep.axes[axis]),
        byModel(sweep.models.size()) {
    // Axes that would make more lines than there are colours keep one value.
    size_t lineCount = sweep.targets.size();
    for (auto [index, other] : llvm::enumerate(sweep.axes)) {
      if (index == axis)
        continue;
      bool fits = other.values.size() > 1 &&
                  lineCount * other.values.size() <= plotColours;
      (fits ? varied : held).push_back(index);
      lineCount *= fits ? other.values.size() : 1;
    }
    for (const Sweep::Point &point : sweep.points)
      addPoint(point);
  }

  void draw() {
    os << "<p class='legend'>";
    for (auto [line, name] : llvm::enumerate(names))
      os << formatv("<span class='s{0}'>{1}</span> ", line % plotColours,
                    escapeHtml(name));
    os << "</p>\n<p>";
    for (size_t index : held)
      os << escapeHtml(sweep.axes[index].pointer) << " is "
         << escapeHtml(sweep.axes[index].values.back()) << ". ";
    os << (valueScale.isLogarithmic ? "The x axis is logarithmic. " : "")
       << (hasRefusal ? "A cross is a refused point." : "")
       << "</p>\n<div class='plots'>\n";
    for (auto [model, lines] : llvm::zip_equal(sweep.models, byModel))
      drawModel(model, lines);
    os << "</div>\n";
  }

private:
  using Line = std::vector<const Sweep::Point *>;
  using Lines = std::map<size_t, Line>;

  double x(const Sweep::Point *point) const {
    return valueScale.xs[point->values[axis]];
  }

  void addPoint(const Sweep::Point &point) {
    for (size_t index : held)
      if (point.values[index] + 1 != sweep.axes[index].values.size())
        return;
    size_t line = point.target;
    std::string name = sweep.targets[point.target];
    for (size_t index : varied) {
      const SweepAxis &other = sweep.axes[index];
      line = line * other.values.size() + point.values[index];
      name += ", " + other.pointer + "=" + other.values[point.values[index]];
    }
    names.resize(std::max(names.size(), line + 1));
    names[line] = name;
    byModel[point.model][line].push_back(&point);
    hasRefusal |= !point.summary.refusal.empty();
  }

  void drawValueLabels() {
    constexpr size_t longest = 16;
    constexpr double letterWidth = 6.5;
    std::multimap<double, llvm::StringRef> labels;
    for (auto [x, value] :
         llvm::zip_equal(valueScale.xs, sweep.axes[axis].values))
      labels.emplace(x, value);
    double free = 0;
    for (auto [x, value] : labels) {
      double half = std::min(value.size(), longest) * letterWidth / 2;
      double middle = std::min(x, plotLeft + plotWidth + 18 - half);
      if (middle - half < free)
        continue;
      os << formatv("<text x='{0}' y='{1}' text-anchor='middle'>{2}</text>\n",
                    middle, plotTop + plotHeight + 17,
                    shortenLabel(value, longest));
      free = middle + half + 4;
    }
  }

  void drawLine(size_t index, const Line &line, const CycleScale &cycleScale) {
    std::multimap<double, const Sweep::Point *> ordered;
    for (const Sweep::Point *point : line)
      ordered.emplace(x(point), point);
    std::string path, marks;
    bool isJoined = false;
    for (auto [x, point] : ordered) {
      const PointSummary &summary = point->summary;
      std::string tip = escapeHtml(
          names[index] + ", at " +
          sweep.axes[axis].values[point->values[axis]] + ": " +
          (summary.refusal.empty() ? formatCount(summary.cycles) + " cycles"
                                   : summary.refusal));
      if (summary.refusal.empty()) {
        double y = cycleScale.y(summary.cycles);
        path += formatv("{0}{1} {2}", isJoined ? "L" : "M", x, y);
        marks += formatv(
            "<circle cx='{0}' cy='{1}' r='3'><title>{2}</title></circle>\n", x,
            y, tip);
      } else {
        marks += formatv("<path class='edge' d='M{0} {1}m-4-4l8 8m0-8l-8 8'>"
                         "<title>{2}</title></path>\n",
                         x, plotTop + plotHeight, tip);
      }
      isJoined = summary.refusal.empty();
    }
    os << formatv("<g class='s{0}'><path class='edge' d='{1}'/>\n{2}</g>\n",
                  index % plotColours, path, marks);
  }

  void drawModel(llvm::StringRef model, const Lines &lines) {
    double low = HUGE_VAL, high = 1;
    for (const auto &[index, line] : lines)
      for (const Sweep::Point *point : line)
        if (point->summary.refusal.empty()) {
          low = std::min(low, std::max(point->summary.cycles, 1.0));
          high = std::max(high, point->summary.cycles);
        }
    CycleScale cycleScale(low, high);

    os << formatv("<svg width='{0}' height='{1}' role='img' aria-label='The "
                  "cycles of {2}'>\n<text class='name' x='{3}' y='14'>{4}{5}"
                  "</text>\n",
                  plotLeft + plotWidth + 20, plotTop + plotHeight + 30,
                  escapeHtml(model), plotLeft, shortenLabel(model, 36),
                  cycleScale.isLogarithmic ? " (log scale)" : "");
    for (double tick : cycleScale.ticks)
      os << formatv("<path class='grid' d='M{0} {1}h{2}'/><text x='{3}' "
                    "y='{4}' text-anchor='end'>{5}</text>\n",
                    plotLeft, cycleScale.y(tick), plotWidth, plotLeft - 6,
                    cycleScale.y(tick) + 4, abbreviateCount(tick));
    drawValueLabels();
    for (const auto &[index, line] : lines)
      drawLine(index, line, cycleScale);
    os << "</svg>\n";
  }

  const Sweep &sweep;
  size_t axis;
  llvm::raw_ostream &os;
  ValueScale valueScale;
  /// The other axes: those with a line for each value, and those that stay at
  /// their last.
  std::vector<size_t> varied, held;
  std::vector<std::string> names;
  std::vector<Lines> byModel;
  bool hasRefusal = false;
};

} // namespace

void drawPlots(const Sweep &sweep, size_t axis, llvm::raw_ostream &os) {
  Plotter(sweep, axis, os).draw();
}

} // namespace tosac::reporting

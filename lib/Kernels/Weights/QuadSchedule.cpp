#include "lib/Kernels/Weights/QuadSchedule.h"

#include "lib/Kernels/Weights/Packing.h"

using namespace mlir;

namespace tosac::kernel {

/// Sums are bounded in multiples of the largest input.
static constexpr int kUnit = UINT8_MAX;
/// A word holds this many of them on either side of 0. Within a step a sum must
/// keep to that, since the instruction saturates.
static constexpr int kMostOfOneSign = 128;
/// Adding words wraps, so from the right start only the width of their range
/// counts: this many make 2^16 - 1.
static constexpr int kMostOfBothSigns = 257;

namespace {

/// The steps of one panel. Each multiplies four unsigned inputs in a row.
class PanelSchedule {
public:
  /// For `panel.valid` integer filters from `first` on.
  PanelSchedule(const Filters &filters, ArrayRef<uint8_t> limits, int64_t first,
                Lanes panel);

  /// Deals the steps out to groups, and says how many that takes.
  int64_t formGroups(QuadGroup wanted);
  void write(int64_t panel, std::vector<char> &bytes) const;

private:
  struct Step {
    int32_t firstInput = 0;
    std::vector<int8_t> weights;
    /// In units: how far each word can reach in all, and to either side.
    std::vector<int16_t> byWord, bySign;
  };

  void dealOut(ArrayRef<const Step *> part);

  MLIRContext *context;
  int64_t lanes;
  QuadGroup shape;
  /// The last has only zeros, and fills up groups.
  std::vector<Step> steps;
  std::vector<SmallVector<const Step *, 6>> groups;
};

} // namespace

/// Moves as much as one step can take from `left`, which is [input][lane], to
/// `weights`. The four inputs are at most `limits`.
static void takeQuad(MutableArrayRef<int16_t> left, ArrayRef<uint8_t> limits,
                     MutableArrayRef<int8_t> weights) {
  size_t lanes = left.size() / 4;
  for (size_t pair = 0; pair < 4; pair += 2) {
    for (size_t lane = 0; lane < lanes; ++lane) {
      int16_t &a = left[pair * lanes + lane],
              &b = left[(pair + 1) * lanes + lane];
      int first = std::clamp<int>(a, INT8_MIN, INT8_MAX),
          second = std::clamp<int>(b, INT8_MIN, INT8_MAX),
          room = kMostOfOneSign * kUnit - std::abs(first) * limits[pair];
      if (first * second > 0 && std::abs(second) * limits[pair + 1] > room)
        second = (second < 0 ? -room : room) / limits[pair + 1];
      a -= first;
      b -= second;
      weights[4 * lane + pair] = int8_t(first);
      weights[4 * lane + pair + 1] = int8_t(second);
    }
  }
}

/// How many inputs at the start of `left` have no weight in any lane.
static int64_t countDone(ArrayRef<int16_t> left, int64_t lanes) {
  return (llvm::find_if(left, [](int16_t weight) { return weight; }) -
          left.begin()) /
         lanes;
}

PanelSchedule::PanelSchedule(const Filters &filters, ArrayRef<uint8_t> limits,
                             int64_t first, Lanes panel)
    : context(filters.formula.codes.constant.getType().getContext()),
      lanes(panel.count) {
  int64_t size = filters.size();
  std::vector<int16_t> all((size + 3) * lanes);
  for (int64_t lane = 0; lane < panel.valid; ++lane)
    for (auto [at, weight] :
         llvm::enumerate(filters.read<int16_t>(first + lane)))
      all[at * lanes + lane] = weight;
  MutableArrayRef<int16_t> left(all);
  auto quadAt = [&](int64_t input) {
    return left.slice(input * lanes, 4 * lanes);
  };
  Step empty{0, std::vector<int8_t>(4 * lanes), std::vector<int16_t>(2 * lanes),
             std::vector<int16_t>(4 * lanes)};
  for (int64_t next = 0;
       (next += countDone(left.drop_front(next * lanes), lanes)) < size;) {
    Step &step = steps.emplace_back(empty);
    auto reachFrom = [&](int64_t input) {
      SmallVector<int16_t, 128> trial(quadAt(input));
      takeQuad(trial, limits.slice(input, 4), step.weights);
      return input + countDone(trial, lanes);
    };
    // A step that starts one input early pairs the others differently.
    int64_t reach = reachFrom(next);
    bool startsEarly =
        next > 0 && reach < next + 3 && reachFrom(next - 1) > reach;
    step.firstInput = int32_t(next - startsEarly);
    ArrayRef<uint8_t> own = limits.slice(step.firstInput, 4);
    takeQuad(quadAt(step.firstInput), own, step.weights);
    for (auto [at, weight] : llvm::enumerate(step.weights))
      step.bySign[at / 2 * 2 + (weight < 0)] += std::abs(weight) * own[at % 4];
    for (auto [at, extent] : llvm::enumerate(step.bySign)) {
      extent = int16_t(ceilDiv(extent, kUnit));
      step.byWord[at / 2] += extent;
    }
  }
  steps.push_back(empty);
}

/// The heaviest step first, each into the group that it leaves lightest.
void PanelSchedule::dealOut(ArrayRef<const Step *> part) {
  auto loadsOf = shape.hasStarts ? &Step::byWord : &Step::bySign;
  SmallVector<std::pair<int, const Step *>> order;
  for (const Step *step : part)
    order.emplace_back(-*llvm::max_element(step->*loadsOf), step);
  llvm::sort(order);
  size_t first = groups.size(), count = (part.front()->*loadsOf).size();
  groups.resize(first + ceilDiv(part.size(), shape.steps));
  std::vector<int16_t> totals(part.size() * count);
  for (const Step *step : llvm::make_second_range(order)) {
    const int16_t *loads = (step->*loadsOf).data();
    size_t best = groups.size();
    int16_t least = (shape.hasStarts ? kMostOfBothSigns : kMostOfOneSign) + 1;
    for (size_t group = first; group < groups.size(); ++group) {
      if (int64_t(groups[group].size()) == shape.steps)
        continue;
      const int16_t *before = &totals[(group - first) * count];
      int16_t heaviest = 0;
      for (size_t at = 0; at < count; ++at)
        heaviest = std::max(heaviest, int16_t(before[at] + loads[at]));
      if (heaviest < least)
        std::tie(least, best) = std::pair(heaviest, group);
    }
    groups.resize(std::max(groups.size(), best + 1));
    groups[best].push_back(step);
    for (size_t at = 0; at < count; ++at)
      totals[(best - first) * count + at] += loads[at];
  }
}

int64_t PanelSchedule::formGroups(QuadGroup wanted) {
  // The time to deal out a part grows with the square of its steps.
  constexpr int64_t kGroupsInPart = 96;
  shape = wanted;
  groups.clear();
  std::vector<const Step *> all;
  for (const Step &step : ArrayRef(steps).drop_back())
    all.push_back(&step);
  size_t part = kGroupsInPart * shape.steps;
  for (size_t at = 0; at < all.size(); at += part)
    dealOut(ArrayRef(all).drop_front(at).take_front(part));
  // A kernel's loops run at least once.
  groups.resize(std::max<size_t>(groups.size(), 1));
  for (auto &group : groups)
    group.resize(shape.steps, &steps.back());
  return int64_t(groups.size());
}

void PanelSchedule::write(int64_t panel, std::vector<char> &bytes) const {
  Type word = IntegerType::get(context, 16),
       number = IntegerType::get(context, 32);
  std::vector<int64_t> inputs, lacks(lanes);
  std::vector<char> weights(4 * lanes);
  for (const auto &group : groups) {
    if (shape.hasStarts) {
      // A word's least sum is moved to the least that it can hold.
      std::vector<int64_t> starts(2 * lanes, INT16_MIN);
      for (auto [at, start] : llvm::enumerate(starts)) {
        for (const Step *step : group)
          start += int64_t(kUnit) * step->bySign[2 * at + 1];
        lacks[at / 2] -= start;
      }
      weights.resize(weights.size() + 4 * lanes);
      encodeNumbers<int64_t>(starts, word,
                             &weights[weights.size() - 4 * lanes]);
    }
    for (const Step *step : group) {
      inputs.push_back(step->firstInput);
      llvm::append_range(weights, step->weights);
    }
  }
  encodeNumbers<int64_t>(lacks, number, weights.data());

  int64_t fields[PanelFields];
  fields[GroupCount] = int64_t(groups.size());
  fields[InputsStart] = int64_t(bytes.size());
  fields[WeightsStart] = roundUp(bytes.size() + 2 * inputs.size(), 64);
  bytes.resize(fields[WeightsStart]);
  encodeNumbers<int64_t>(fields, number, &bytes[4 * panel * PanelFields]);
  encodeNumbers<int64_t>(inputs, word, &bytes[fields[InputsStart]]);
  llvm::append_range(bytes, weights);
}

std::optional<QuadSchedule>
scheduleQuads(const Filters &filters, std::vector<uint8_t> limits,
              const Panels &panels, function_ref<double(QuadGroup)> timeOfGroup,
              double deadline) {
  limits.resize(filters.size(), UINT8_MAX);
  limits.resize(filters.size() + 3);
  int64_t whole = panels.wholePanels(),
          count = whole + (panels.restLanes().count > 0);
  auto schedulePanel = [&](int64_t number) {
    return number < whole
               ? PanelSchedule(filters, limits, number * panels.width,
                               {panels.width, panels.width})
               : PanelSchedule(filters, limits, panels.restStart(),
                               panels.restLanes());
  };
  // A few panels stand for all.
  constexpr int64_t kMaxSamples = 4, kMaxStepsInGroup = 8;
  int64_t sampled = std::clamp<int64_t>(whole, 1, kMaxSamples);
  std::vector<PanelSchedule> samples;
  for (int64_t number = 0; number < sampled; ++number)
    samples.push_back(schedulePanel(number * whole / sampled));
  std::optional<QuadGroup> best;
  for (bool hasStarts : {false, true}) {
    int64_t before = INT64_MAX;
    for (QuadGroup shape{2, hasStarts}; shape.steps <= kMaxStepsInGroup;
         ++shape.steps) {
      int64_t groups = 0;
      for (PanelSchedule &sample : samples)
        groups += sample.formGroups(shape);
      if (double time = double(groups) * timeOfGroup(shape) / double(sampled);
          time < deadline)
        std::tie(deadline, best) = std::pair(time, shape);
      // Full words take no more steps.
      if (std::exchange(before, groups) <= groups && groups > 4 * sampled)
        break;
    }
  }
  if (!best)
    return std::nullopt;

  QuadSchedule schedule{*best, std::vector<char>(4 * count * PanelFields)};
  for (int64_t number = 0; number < count; ++number) {
    PanelSchedule panel = schedulePanel(number);
    panel.formGroups(*best);
    panel.write(number, schedule.bytes);
  }
  return schedule;
}

} // namespace tosac::kernel

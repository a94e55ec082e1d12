#include "lib/Target/Legality/Goal.h"

#include "lib/Support/Sort.h"
#include "lib/Target/Legality/Operators.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;

namespace tosac {

void Allowed::add(const Allowed &other, int64_t factor) {
  for (auto [limit, own] : other.limits)
    limits.emplace_back(limit, own * factor);
}

bool Allowed::contains(int64_t value) const {
  return llvm::all_of(limits, [&](auto scaled) {
    const Limit &limit = *scaled.first;
    int64_t number = value * scaled.second;
    return number >= limit.min.value_or(number) &&
           number <= limit.max.value_or(number) &&
           number % limit.multipleOf.value_or(1) == 0 &&
           (limit.oneOf.empty() || llvm::is_contained(limit.oneOf, number));
  });
}

/// The first that is allowed on the way from `from` to `to`, which `sign` leads
/// along.
std::optional<int64_t> Allowed::findNearest(int64_t from, int64_t to,
                                            int sign) const {
  // Multiplied by the sign, the answer is the least of those not below `start`.
  int64_t start = sign * from, step = 1;
  SmallVector<int64_t> candidates;
  for (auto [limit, factor] : limits) {
    if (std::optional<int64_t> edge = sign > 0 ? limit->min : limit->max)
      start = std::max(start, llvm::divideCeilSigned(sign * *edge, factor));
    int64_t multiple =
        std::min<int64_t>(limit->multipleOf.value_or(1), 1 << 30);
    step = std::min<int64_t>(
        std::lcm(step, multiple / std::gcd(multiple, factor)), 1 << 30);
    for (int64_t listed : limit->oneOf)
      candidates.push_back(sign * listed / factor);
  }
  candidates.push_back(llvm::divideCeilSigned(start, step) * step);
  llvm::sort(candidates);
  for (int64_t candidate : candidates)
    if (candidate >= start && candidate <= sign * to &&
        contains(sign * candidate))
      return sign * candidate;
  return std::nullopt;
}

std::optional<int64_t> Allowed::atMost(int64_t value, int64_t lowest) const {
  return findNearest(value, lowest, -1);
}

std::optional<int64_t> Allowed::atLeast(int64_t value, int64_t highest) const {
  return findNearest(value, highest, 1);
}

int64_t Allowed::getLargestDivisor(int64_t value) const {
  int64_t best = 1;
  for (int64_t small = 1; small * small <= value; ++small) {
    if (value % small != 0)
      continue;
    if (contains(value / small))
      return value / small;
    if (contains(small))
      best = small;
  }
  return best;
}

Allowed Goal::allow(ArrayRef<StringRef> properties) const {
  Allowed allowed;
  if (rule)
    for (const Limit &limit :
         llvm::concat<const Limit>(rule->limits, unit->limits))
      if (llvm::is_contained(properties, limit.property))
        allowed.add(limit);
  return allowed;
}

bool Goal::relates(ArrayRef<StringRef> properties) const {
  return rule &&
         llvm::any_of(llvm::concat<const Limit>(rule->limits, unit->limits),
                      [&](const Limit &limit) {
                        return llvm::is_contained(properties, limit.property) &&
                               !(limit.equals.empty() && limit.below.empty());
                      });
}

/// Mending a limit may break one that comes later here, and seldom an earlier.
static size_t getMendingRank(const FailedLimit &limit) {
  constexpr StringRef order =
      "bias bias_bits input_zp weight_zp op depth_multiplier dilation stride "
      "stride_h stride_w kernel kernel_h kernel_w kernel_area dilated_kernel_h "
      "dilated_kernel_area input_channels output_channels pad rank batch "
      "input_h input_w output_h output_w extent elements weight_sum";
  auto names = llvm::split(order, ' ');
  return std::distance(names.begin(), llvm::find(names, limit.property));
}

std::vector<FailedLimit> Goal::findObstacles(Operation *op) const {
  std::vector<FailedLimit> obstacles =
      checkAgainstRule(*profile, *unit, *rule, op);
  sortFewStably(obstacles, [](const FailedLimit &a, const FailedLimit &b) {
    return getMendingRank(a) < getMendingRank(b);
  });
  return obstacles;
}

std::vector<Goal> getGoals(const Profile &profile) {
  std::vector<Goal> goals;
  for (const Unit &unit : profile.units)
    for (const auto &[name, rules] : unit.ops)
      for (const OpRule &rule : rules)
        if (!rule.onlyFused)
          goals.push_back({&profile, &unit, &rule});
  return goals;
}

} // namespace tosac

#include "lib/Target/Legality/Legality.h"

#include "lib/Support/Constants.h"
#include "lib/Target/Driver/Call.h"
#include "lib/Target/Legality/Operators.h"
#include "lib/Target/Legality/Properties.h"
#include "lib/Target/Legality/UnitRescale.h"
#include "lib/Tosa/TypeRules.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tosac {
namespace {

using Kind = FailedLimit::Kind;

std::string joinAlternatives(ArrayRef<std::string> words) {
  return (words.size() > 1 ? "one of " : "") + llvm::join(words, ", ");
}

/// Collects what keeps one op off one unit.
class Findings {
public:
  Findings(const Unit &unit, Operation *op) : unit(unit), op(op) {}

  void checkSubset(const TosaSubset &subset);
  void checkLimits(ArrayRef<Limit> limits);
  void checkTypes(const OpRule &rule);
  void checkRule(const OpRule &rule);
  void checkFusion(const Profile &profile, const OpRule &rule);

  void add(Kind kind, StringRef property, const Twine &value,
           const Twine &bound, const Twine &pointer) {
    violations.push_back({kind, unit.name, property.str(), value.str(),
                          bound.str(), pointer.str()});
  }

  std::vector<FailedLimit> violations;

private:
  void checkLevel8k();
  void checkScaling();

  const Unit &unit;
  Operation *op;
};

void addExtensionForType(Type type, SetVector<StringRef> &extensions) {
  constexpr std::pair<StringRef, StringRef> needs[] = {{"i4", "int4"},
                                                       {"i48", "int16"},
                                                       {"bf16", "bf16"},
                                                       {"fp8e4m3", "fp8e4m3"},
                                                       {"fp8e5m2", "fp8e5m2"}};
  std::string name = getElementTypeName(type);
  for (auto [element, extension] : needs)
    if (name == element)
      extensions.insert(extension);
}

void addExtensionsForOp(Operation *op, SetVector<StringRef> &extensions) {
  if (isa<tosa::FFT2dOp, tosa::RFFT2dOp>(op))
    extensions.insert("fft");
  if (isa<tosa::TableOp, tosa::AvgPool2dOp, tosa::MaxPool2dOp, tosa::ClampOp,
          tosa::ArgMaxOp, tosa::ResizeOp>(op) &&
      getElementTypeOrSelf(op->getOperand(0)).isInteger(16))
    extensions.insert("int16");
  if (auto rescale = dyn_cast<tosa::RescaleOp>(op)) {
    if (rescale.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND)
      extensions.insert("doubleround");
    if (rescale.getRoundingMode() == tosa::RoundingMode::INEXACT_ROUND)
      extensions.insert("inexactround");
  }
  for (auto [name, value] :
       llvm::zip(getOperandNames(getOperatorName(op)), op->getOperands())) {
    bool isParameter =
        name.ends_with("_zp") ||
        llvm::is_contained({"multiplier", "shift", "table", "pad_const"}, name);
    if (isParameter && !getConstant(value))
      extensions.insert("dynamic");
  }
}

void Findings::checkSubset(const TosaSubset &subset) {
  SetVector<Type> types;
  for (TypeRange range :
       {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())})
    for (Type type : range)
      if (auto tensor = dyn_cast<TensorType>(type))
        types.insert(tensor.getElementType());

  // MLIR has types and ranks that no .tosa file can hold.
  constexpr int64_t maxRank = 6;
  int64_t rank = 0;
  for (int64_t tensorRank : measure(op, "rank"))
    rank = std::max(rank, tensorRank);
  if (rank > maxRank)
    add(Kind::Subset, "rank", Twine(rank), "at most " + Twine(maxRank),
        "/tosa/version");
  else if (findTypeViolation(op, Standard::Tosa10))
    add(Kind::Subset, "type signature", "(" + getTypeSignature(op) + ")",
        "one that TOSA " + subset.version + " has", "/tosa/version");

  SetVector<StringRef> extensions;
  for (Type type : types)
    addExtensionForType(type, extensions);
  addExtensionsForOp(op, extensions);
  for (StringRef extension : extensions)
    if (!llvm::is_contained(subset.extensions, extension))
      add(Kind::Subset, "extension", extension, "one that the target declares",
          "/tosa/extensions");

  // A region's inputs are tensors, so no shape can be handed to it.
  for (auto [name, value] :
       llvm::zip(getOperandNames(getOperatorName(op)), op->getOperands()))
    if (isa<tosa::shapeType>(value.getType()) && !getConstant(value))
      add(Kind::Subset, name, "computed at run time", "a constant",
          "/tosa/version");

  // Both profiles have the ops on i1 and i32 that indexing needs.
  bool isFloat = llvm::any_of(types, llvm::IsaPred<FloatType>);
  bool isShared = llvm::all_of(
      types, [](Type type) { return type.isInteger(1) || type.isInteger(32); });
  StringRef profile = isFloat ? "pro_fp" : "pro_int";
  if (!isShared && !llvm::is_contained(subset.profiles, profile))
    add(Kind::Subset, "TOSA profile", profile,
        joinAlternatives(subset.profiles), "/tosa/profiles");

  if (subset.level == "8k")
    checkLevel8k();
  checkScaling();
}

void Findings::checkScaling() {
  auto rescale = dyn_cast<tosa::RescaleOp>(op);
  if (!rescale || !unit.scaling)
    return;
  std::optional<UnitRescale> own = UnitRescale::get(*unit.scaling, rescale);
  std::optional<UnitRescale::Error> error =
      own ? own->measureError(/*stopsAtFirst=*/true) : std::nullopt;
  if (!error)
    add(Kind::Subset, "scaling", "unsigned, variable or 32-bit throughout",
        "one that can be compared with the unit's", unit.pointer + "/scaling");
  else if (error->steps != 0 && !unit.scaling->approximate)
    add(Kind::Subset, "scaling", "not the unit's for some input",
        "the same, or allowed by \"approximate\"", unit.pointer + "/scaling");
}

void Findings::checkLevel8k() {
  constexpr std::pair<StringRef, int64_t> maxima[] = {{"kernel", 8192},
                                                      {"stride", 8192},
                                                      {"pad", 8192},
                                                      {"upscale", 256},
                                                      {"inputs", 64}};
  for (auto [property, max] : maxima) {
    SmallVector<int64_t> values = measure(op, property);
    if (!values.empty() && *llvm::max_element(values) > max)
      add(Kind::Subset, property, Twine(*llvm::max_element(values)),
          "at most " + Twine(max), "/tosa/level");
  }
}

void Findings::checkLimits(ArrayRef<Limit> limits) {
  for (const Limit &limit : limits) {
    SmallVector<int64_t> values = measure(op, limit.property);
    // Worst first, so that a message shows the value that is furthest out.
    llvm::sort(values, std::greater<>());
    auto check = [&](StringRef key, const Twine &bound, auto holds) {
      for (int64_t value : values) {
        bool known = ShapedType::isStatic(value);
        if (known && holds(value))
          continue;
        return add(Kind::Bound, limit.property,
                   known ? std::to_string(value) : "not known until run time",
                   bound,
                   StringRef(limit.pointer).ends_with(limit.property)
                       ? limit.pointer + "/" + key.str()
                       : limit.pointer);
      }
    };
    if (limit.max)
      check("max", "at most " + Twine(*limit.max),
            [&](int64_t value) { return value <= *limit.max; });
    if (limit.multipleOf)
      check("multiple_of", "a multiple of " + Twine(*limit.multipleOf),
            [&](int64_t value) { return value % *limit.multipleOf == 0; });
    if (!limit.oneOf.empty())
      check("one_of",
            joinAlternatives(llvm::to_vector(llvm::map_range(
                limit.oneOf,
                [](int64_t value) { return std::to_string(value); }))),
            [&](int64_t value) {
              return llvm::is_contained(limit.oneOf, value);
            });
    auto compare = [&](StringRef key, StringRef words, StringRef other,
                       auto holds) {
      SmallVector<int64_t> others =
          other.empty() ? SmallVector<int64_t>() : measure(op, other);
      if (!others.empty())
        check(key,
              words + (other == limit.property ? "its other values" : other),
              [&](int64_t value) {
                return llvm::all_of(
                    others, [&](int64_t bound) { return holds(value, bound); });
              });
    };
    compare("equals", "equal to ", limit.equals, std::equal_to<>());
    compare("below", "below ", limit.below, std::less<>());
    std::reverse(values.begin(), values.end());
    if (limit.min)
      check("min", "at least " + Twine(*limit.min),
            [&](int64_t value) { return value >= *limit.min; });
  }
}

Operation *getOnlyUser(Operation *op) {
  if (op->getNumResults() != 1 || !op->hasOneUse())
    return nullptr;
  Operation *user = *op->user_begin();
  return user->getBlock() == op->getBlock() ? user : nullptr;
}

bool allowsTypes(const OpRule &rule, Operation *op) {
  return rule.types.empty() ||
         llvm::is_contained(rule.types, getTypeSignature(op));
}

void Findings::checkTypes(const OpRule &rule) {
  if (!allowsTypes(rule, op))
    add(Kind::Types, "type signature", "(" + getTypeSignature(op) + ")",
        (rule.types.size() > 1 ? "one of (" : "(") +
            llvm::join(rule.types, "), (") + ")",
        rule.pointer + "/types");
}

void Findings::checkFusion(const Profile &profile, const OpRule &rule) {
  Operation *refused = findRefusedFusion(profile, unit, rule, op);
  if (!refused)
    return;
  FailedLimit cause = evaluate(profile, unit, refused).violations.front();
  add(Kind::Neighbour, "fused_op",
      "a " + getOperatorName(refused) + " whose " + cause.property + " is " +
          cause.value,
      "one where that is " + cause.bound, cause.pointer);
}

void Findings::checkRule(const OpRule &rule) {
  checkTypes(rule);
  for (auto [index, operand] : llvm::enumerate(rule.constant))
    if (!getConstant(getNamedOperand(op, operand)))
      add(Kind::Constant, operand, "computed at run time", "a constant",
          rule.pointer + "/constant/" + Twine(index));
  checkLimits(rule.limits);
  Operation *user = getOnlyUser(op);
  if (!rule.followedBy.empty() &&
      (!user || !llvm::is_contained(rule.followedBy, getOperatorName(user))))
    add(Kind::Neighbour, "the next op",
        user ? getOperatorName(user) : "not a single op",
        joinAlternatives(rule.followedBy), rule.pointer + "/followed_by");
  if (rule.call && violations.empty())
    if (std::optional<FailedLimit> obstacle = findCallObstacle(unit, rule, op))
      violations.push_back(std::move(*obstacle));
}

/// Judges `op` by the unit's rules for its own name, which must exist. `host`
/// is the rule of the neighbour that fuses `op`, if there is one.
Verdict evaluateByRules(const Profile &profile, const Unit &unit, Operation *op,
                        const OpRule *host = nullptr) {
  Findings common(unit, op);
  common.checkSubset(profile.tosa);
  common.checkLimits(unit.limits);

  // The closest alternative is for these types, and then fails least.
  std::optional<std::pair<bool, size_t>> bestDistance;
  Verdict verdict;
  for (const OpRule &rule : unit.ops.find(getOperatorName(op))->second) {
    Findings findings = common;
    findings.checkRule(rule);
    if (rule.onlyFused && !host)
      findings.add(Kind::Neighbour, "the op", "on its own",
                   "fused into another", rule.pointer + "/only_fused");
    if (findings.violations.empty())
      return {&unit, rule.onlyFused ? host : &rule, {}};
    std::pair distance(!allowsTypes(rule, op), findings.violations.size());
    if (!bestDistance || distance < *bestDistance) {
      bestDistance = distance;
      verdict.violations = std::move(findings.violations);
    }
  }
  return verdict;
}

/// The rule of an op next to `op` that the unit takes, and that fuses `op`.
const OpRule *findFusingRule(const Profile &profile, const Unit &unit,
                             Operation *op) {
  if (Operation *user = getOnlyUser(op);
      user && unit.ops.contains(getOperatorName(user))) {
    const OpRule *rule = evaluateByRules(profile, unit, user).rule;
    if (rule && llvm::is_contained(getFusedInputs(*rule, user), op))
      return rule;
  }

  size_t longestChain = 0;
  for (const auto &[name, rules] : unit.ops)
    for (const OpRule &rule : rules)
      longestChain = std::max(longestChain, rule.fuses.size());

  SmallVector<std::pair<Operation *, size_t>> pending = {{op, 0}};
  while (!pending.empty()) {
    auto [current, distance] = pending.pop_back_val();
    if (unit.ops.contains(getOperatorName(current))) {
      const OpRule *rule = evaluateByRules(profile, unit, current).rule;
      if (rule && llvm::is_contained(getFusedOps(*rule, current), op))
        return rule;
    }
    for (Value operand : current->getOperands())
      if (Operation *source = operand.getDefiningOp();
          source && distance < longestChain && getOnlyUser(source))
        pending.push_back({source, distance + 1});
  }
  return nullptr;
}

} // namespace

std::string FailedLimit::str() const {
  return describe("") + " (" + pointer + ")";
}

std::string FailedLimit::describe(StringRef op) const {
  if (kind == Kind::Op)
    return unit + " has no " + value;
  return unit + (op.empty() ? "" : " rejects the " + op.str()) + ": " +
         property + " is " + value + ", must be " + bound;
}

bool isCompileTimeOp(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>();
}

bool onlyMovesData(Operation *op) {
  return isa<tosa::ConcatOp, tosa::IdentityOp, tosa::PadOp, tosa::ReshapeOp,
             tosa::ReverseOp, tosa::SliceOp, tosa::TileOp, tosa::TransposeOp>(
      op);
}

Verdict evaluate(const Profile &profile, const Unit &unit, Operation *op) {
  StringRef name = getOperatorName(op);
  if (auto rules = unit.ops.find(name); rules != unit.ops.end()) {
    Verdict verdict = evaluateByRules(profile, unit, op);
    if (verdict.accepted() ||
        llvm::none_of(rules->second, std::mem_fn(&OpRule::onlyFused)))
      return verdict;
    return evaluateByRules(profile, unit, op,
                           findFusingRule(profile, unit, op));
  }

  Findings findings(unit, op);
  const OpRule *rule = findFusingRule(profile, unit, op);
  if (!rule)
    findings.add(Kind::Op, "op", name, "one that the unit declares",
                 unit.pointer + "/ops");
  if (llvm::is_contained(getOperatorNames(), name)) {
    findings.checkSubset(profile.tosa);
    findings.checkLimits(unit.limits);
  }
  if (findings.violations.empty())
    return {&unit, rule, {}};
  return {nullptr, nullptr, std::move(findings.violations)};
}

Verdict evaluate(const Profile &profile, Operation *op) {
  Verdict refusal;
  for (const Unit &unit : profile.units) {
    Verdict verdict = evaluate(profile, unit, op);
    if (verdict.accepted())
      return verdict;
    llvm::append_range(refusal.violations, verdict.violations);
  }
  return refusal;
}

Verdict evaluateWithFusion(const Profile &profile, Operation *op) {
  Verdict verdict = evaluate(profile, op);
  if (!verdict.rule || verdict.rule->op != getOperatorName(op))
    return verdict;
  Findings findings(*verdict.unit, op);
  findings.checkFusion(profile, *verdict.rule);
  return findings.violations.empty()
             ? verdict
             : Verdict{nullptr, nullptr, std::move(findings.violations)};
}

Operation *findRefusedFusion(const Profile &profile, const Unit &unit,
                             const OpRule &rule, Operation *op) {
  auto getBits = [](Value value) {
    Type type = getElementTypeOrSelf(value);
    return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
  };
  Operation *last = op;
  for (Operation *next : getFusedOps(rule, op)) {
    if (!evaluate(profile, unit, next).accepted()) {
      bool isNeeded = last == op && !rule.followedBy.empty();
      bool isWide = getBits(last->getResult(0)) > getBits(getMainInput(op));
      return isNeeded || isWide ? next : nullptr;
    }
    last = next;
  }
  return nullptr;
}

std::vector<FailedLimit> checkAgainstRule(const Profile &profile,
                                          const Unit &unit, const OpRule &rule,
                                          Operation *op) {
  Findings findings(unit, op);
  StringRef name = getOperatorName(op);
  if (name == rule.op) {
    findings.checkSubset(profile.tosa);
    findings.checkLimits(unit.limits);
    findings.checkRule(rule);
    if (findings.violations.empty())
      findings.checkFusion(profile, rule);
    return std::move(findings.violations);
  }

  findings.add(Kind::Op, "op", name, "a " + rule.op, rule.pointer);
  // These stay as they are when one kind of layer becomes another.
  if (multipliesAndAccumulates(name) && multipliesAndAccumulates(rule.op)) {
    findings.checkTypes(rule);
    for (const Limit &limit :
         llvm::concat<const Limit>(rule.limits, unit.limits))
      if (limit.property == "input_zp" || limit.property == "weight_zp")
        findings.checkLimits(limit);
  }
  return std::move(findings.violations);
}

SmallVector<Operation *> getFusedOps(const OpRule &rule, Operation *op) {
  SmallVector<Operation *> chain;
  Operation *next = getOnlyUser(op);
  for (const std::string &name : rule.fuses) {
    if (!next || getOperatorName(next) != name)
      continue;
    chain.push_back(next);
    next = getOnlyUser(next);
  }
  if (rule.call)
    chain.truncate(countCallable(rule, op, chain));
  return chain;
}

SmallVector<Operation *> getFusedInputs(const OpRule &rule, Operation *op) {
  SmallVector<Operation *> inputs;
  for (Value operand : op->getOperands())
    if (Operation *source = operand.getDefiningOp();
        source && getOnlyUser(source) &&
        llvm::is_contained(rule.fusesInputs, getOperatorName(source)) &&
        (!rule.call || isCallableInput(rule, op, source)))
      inputs.push_back(source);
  return inputs;
}

} // namespace tosac

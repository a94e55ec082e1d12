#include "lib/Target/Profile/ProfileReader.h"

#include "lib/Target/Driver/Driver.h"
#include "lib/Target/Legality/Operators.h"
#include "lib/Target/Legality/Properties.h"
#include "lib/Target/Profile/CodegenReader.h"
#include "lib/Target/Profile/Patch.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

#include <cmath>

using namespace mlir;

namespace tosac {
namespace {

constexpr int64_t newestProfileSchema = 1;
constexpr int64_t largestBound = int64_t{1} << 53;
constexpr double smallestRate = 1e-6, largestRate = 1e12;

// In the order of their enumerations.
constexpr StringRef policyNames[] = {"never", "always", "if-unsupported",
                                     "if-faster"};

constexpr StringRef tosaProfileNames[] = {"pro_int", "pro_fp"};
constexpr StringRef tosaExtensionNames[] = {
    "int16",       "int4",     "bf16",        "fp8e4m3",      "fp8e5m2", "fft",
    "controlflow", "variable", "doubleround", "inexactround", "dynamic"};

/// `keys` and those of the rates, which a unit and an op hold directly.
SmallVector<StringRef> withRateKeys(SmallVector<StringRef> keys) {
  keys.append({"macs_per_cycle", "float_macs_per_cycle", "elements_per_cycle",
               "block", "input_block", "sum_block", "op_cycles"});
  return keys;
}

class ProfileReader : public JsonReader {
public:
  Profile read(const Json &document);

private:
  std::string readName(const Json *value);
  std::vector<std::string>
  readChoices(const Json *value, ArrayRef<StringRef> choices, StringRef what);
  ArrayRef<Json> readNonEmptyArray(const Json *value);

  TosaSubset readSubset(const Json *value);
  void readRewrites(const Json *value, Profile &profile);
  ApplyScale readApplyScale(const Json *value);
  Rates readRates(const Json &object, Rates rates, bool takesShares = false);
  std::optional<ScalingFormat> readScaling(const Json *value);
  Limit readLimit(const Json &value, const std::string &pointer);
  std::vector<Limit> readLimits(const Json *value, const std::string &pointer,
                                StringRef op);
  std::string readTypes(const Json &value, StringRef op);
  OpRule readRule(const Json &value, StringRef op, const Unit &unit,
                  const std::string &pointer);
  Unit readUnit(const Json &value, size_t index);
  Memory readMemory(const Json &value, ArrayRef<Unit> units);
  void readCpu(const Json &document, Profile &profile);
  void checkNamesDiffer(ArrayRef<Json> objects, StringRef taken = "");
};

/// Names go into symbols, file names and tables, so they are kept plain.
std::string ProfileReader::readName(const Json *value) {
  std::string name = string(value, "unnamed");
  bool plain = llvm::all_of(name, [](char c) {
    return llvm::isAlnum(c) || !llvm::isASCII(c) ||
           StringRef("-_.+ ").contains(c);
  });
  if (name.empty() || name.size() > 64 || !plain)
    fail(*value, quote(name) + " cannot be a name; use up to 64 letters, "
                               "digits, spaces and - _ . +");
  return name;
}

std::vector<std::string> ProfileReader::readChoices(const Json *value,
                                                    ArrayRef<StringRef> choices,
                                                    StringRef what) {
  std::vector<std::string> chosen;
  for (const Json &element : array(value))
    chosen.push_back(choices[choice(&element, choices, what)].str());
  return chosen;
}

ArrayRef<Json> ProfileReader::readNonEmptyArray(const Json *value) {
  ArrayRef<Json> elements = array(value);
  if (value && elements.empty())
    fail(*value, "an empty list allows nothing; fill it, or leave it out");
  return elements;
}

TosaSubset ProfileReader::readSubset(const Json *value) {
  TosaSubset subset;
  subset.profiles.assign(std::begin(tosaProfileNames),
                         std::end(tosaProfileNames));
  subset.extensions.assign(std::begin(tosaExtensionNames),
                           std::end(tosaExtensionNames));
  if (!object(value, {"version", "level", "profiles", "extensions"}))
    return subset;
  choice(value->find("version"), {"1.0"}, "TOSA version");
  if (choice(value->find("level"), {"none", "8k"}, "level") == 1)
    subset.level = "8k";
  if (const Json *profiles = value->find("profiles");
      !readNonEmptyArray(profiles).empty())
    subset.profiles = readChoices(profiles, tosaProfileNames, "TOSA profile");
  subset.extensions =
      readChoices(value->find("extensions"), tosaExtensionNames, "extension");
  return subset;
}

void ProfileReader::readRewrites(const Json *value, Profile &profile) {
  SmallVector<StringRef> names(getRewriteNames());
  names.push_back("*");
  if (!object(value, names, "rewrite"))
    return;
  for (const Json &member : value->children())
    profile.rewrites[member.key().str()] =
        static_cast<Policy>(choice(&member, policyNames, "policy"));
  auto isNamedAlways = [&](StringRef name) {
    return value->find(name) && profile.policy(name) == Policy::Always;
  };
  if (isNamedAlways("conv1x1-to-matmul") && isNamedAlways("matmul-to-conv1x1"))
    fail(*value, "'conv1x1-to-matmul' and 'matmul-to-conv1x1' undo each other "
                 "and cannot both be 'always'; set one to 'never' or "
                 "'if-unsupported'");
}

ApplyScale ProfileReader::readApplyScale(const Json *value) {
  ApplyScale result;
  if (!object(value, {"lower", "width"}))
    return result;
  result.lower = static_cast<ApplyScale::Lower>(
      choice(value->find("lower"), {"backend", "early"}, "stage"));
  if (const Json *width = value->find("width")) {
    int64_t bits = width->integer().value_or(0);
    if (bits != 32 && bits != 64)
      fail(*width,
           "expected the number 32 or 64, found " + quote(width->str()));
    result.width = bits == 32 ? 32 : 64;
  }
  return result;
}

/// With `takesShares`, a rate may be a percentage of the one in `rates`.
Rates ProfileReader::readRates(const Json &object, Rates rates,
                               bool takesShares) {
  auto read = [&](StringRef key, double &rate) {
    const Json *value = object.find(key);
    if (!takesShares || !value || !value->isString()) {
      rate = number(value, smallestRate, largestRate, rate);
      return;
    }
    StringRef text = value->string();
    double percent = 0;
    if (!text.consume_back("%") || !llvm::to_float(text, percent) ||
        std::isnan(percent) || percent < 1e-3 || percent > 1e6)
      return fail(*value, "expected a number, or a share of the unit's rate "
                          "such as \"12.5%\", found " +
                              quote(value->string()));
    rate *= percent / 100;
  };
  read("macs_per_cycle", rates.macsPerCycle);
  if (object.find("macs_per_cycle") && !object.find("float_macs_per_cycle"))
    rates.floatMacsPerCycle = rates.macsPerCycle;
  read("float_macs_per_cycle", rates.floatMacsPerCycle);
  read("elements_per_cycle", rates.elementsPerCycle);
  if (const Json *block = object.find("block"))
    llvm::copy(tuple(block, 3, 4096, "height, width, channels"),
               rates.block.begin());
  rates.inputBlock =
      integer(object.find("input_block"), 1, 4096, rates.inputBlock);
  rates.sumBlock = integer(object.find("sum_block"), 1, 4096, rates.sumBlock);
  rates.opCycles =
      number(object.find("op_cycles"), 0, largestRate, rates.opCycles);
  return rates;
}

std::optional<ScalingFormat> ProfileReader::readScaling(const Json *value) {
  if (!object(value, {"multiplier", "shift", "rounding", "approximate"}))
    return std::nullopt;
  ScalingFormat format;
  constexpr int bits[] = {31, 15, 7, 32, 16, 8, 24};
  size_t type =
      choice(value->find("multiplier"),
             {"i32", "i16", "i8", "u32", "u16", "u8", "f32"}, "multiplier");
  format.multiplierBits = bits[type];
  format.isFloat = type + 1 == std::size(bits);
  format.sharesShift =
      choice(value->find("shift"), {"per-channel", "per-layer"}, "shift") == 1;
  using enum ScalingFormat::Rounding;
  format.rounding = static_cast<ScalingFormat::Rounding>(choice(
      value->find("rounding"), {"half-up", "half-away", "half-even", "down"},
      "rounding", static_cast<size_t>(format.isFloat ? HalfEven : HalfUp)));
  if (format.isFloat && (format.sharesShift || format.rounding != HalfEven))
    fail(*value, "an f32 multiplier has no shift, and rounds 'half-even'; "
                 "remove the other keys");
  format.approximate = boolean(value->find("approximate"));
  return format;
}

Limit ProfileReader::readLimit(const Json &value, const std::string &pointer) {
  Limit limit;
  limit.property = value.key();
  limit.pointer = pointer + "/" + limit.property;
  if (!object(&value,
              {"min", "max", "one_of", "multiple_of", "equals", "below"},
              "bound"))
    return limit;
  if (value.children().empty())
    fail(value, "a limit needs a bound; add 'min', 'max', 'one_of', "
                "'multiple_of', 'equals' or 'below'");
  if (const Json *min = value.find("min"))
    limit.min = integer(min, -largestBound, largestBound);
  if (const Json *max = value.find("max"))
    limit.max = integer(max, -largestBound, largestBound);
  if (const Json *multiple = value.find("multiple_of"))
    limit.multipleOf = integer(multiple, 1, largestBound, 1);
  for (const Json &element : readNonEmptyArray(value.find("one_of")))
    limit.oneOf.push_back(integer(&element, -largestBound, largestBound));
  for (auto [key, other] :
       {std::pair("equals", &limit.equals), std::pair("below", &limit.below)})
    if (const Json *name = value.find(key))
      *other = getPropertyNames()[choice(name, getPropertyNames(), "property")];
  if (limit.min && limit.max && *limit.min > *limit.max)
    fail(value, "'min' is above 'max', so nothing fits; swap them");
  return limit;
}

/// `op` is empty for the limits of a whole unit.
std::vector<Limit> ProfileReader::readLimits(const Json *value,
                                             const std::string &pointer,
                                             StringRef op) {
  std::vector<Limit> limits;
  if (!object(value, getPropertyNames(), "property"))
    return limits;
  for (const Json &member : value->children()) {
    if (!op.empty() && !hasProperty(op, member.key())) {
      auto own =
          llvm::make_filter_range(getPropertyNames(), [&](StringRef property) {
            return hasProperty(op, property);
          });
      fail(member, quote(op) + " has no property " + quote(member.key()) +
                       "; it has: " + llvm::join(llvm::to_vector(own), ", "));
    }
    limits.push_back(readLimit(member, pointer + "/limits"));
    for (const std::string &other : {limits.back().equals, limits.back().below})
      if (!op.empty() && !other.empty() && !hasProperty(op, other))
        fail(member, quote(op) + " has no property " + quote(other) +
                         " to compare with; name another");
  }
  return limits;
}

std::string ProfileReader::readTypes(const Json &value, StringRef op) {
  ArrayRef<StringRef> names = getElementTypeNames();
  size_t size = multipliesAndAccumulates(op) ? 3 : 2;
  if (value.isString())
    return llvm::join(SmallVector<StringRef>(
                          size, names[choice(&value, names, "element type")]),
                      ",");
  std::vector<std::string> types = readChoices(&value, names, "element type");
  if (types.size() != size)
    fail(value, quote(op) + " has " + Twine(size) + " types; write [input, " +
                    (size == 3 ? "weight, " : "") +
                    "output], or one name for all");
  return llvm::join(types, ",");
}

OpRule ProfileReader::readRule(const Json &value, StringRef op,
                               const Unit &unit, const std::string &pointer) {
  OpRule rule;
  rule.op = op;
  rule.pointer = pointer;
  if (!object(&value,
              withRateKeys({"types", "constant", "limits", "followed_by",
                            "fuses", "fuses_inputs", "unsigned_input",
                            "only_fused", "call", "weight_layout", "scratch"})))
    return rule;
  for (const Json &types : readNonEmptyArray(value.find("types")))
    rule.types.push_back(readTypes(types, op));
  rule.constant =
      readChoices(value.find("constant"), getOperandNames(op), "operand");
  rule.limits = readLimits(value.find("limits"), pointer, op);
  // An unsigned byte with no zero point is an i8 whose zero point is -128.
  if (const Json *isUnsigned = value.find("unsigned_input");
      boolean(isUnsigned)) {
    if (!multipliesAndAccumulates(op))
      fail(*isUnsigned,
           "only a convolution or a matmul has this key; remove it");
    rule.limits.push_back({.property = "input_zp",
                           .oneOf = {INT8_MIN},
                           .pointer = pointer + "/unsigned_input"});
  }
  rule.followedBy =
      readChoices(value.find("followed_by"), getOperatorNames(), "op");
  rule.fuses = readChoices(value.find("fuses"), getOperatorNames(), "op");
  constexpr size_t mostFused = 16;
  if (rule.fuses.size() > mostFused)
    fail(*value.find("fuses"),
         "too many fused ops; the limit is " + Twine(mostFused));
  for (const std::string &next : rule.followedBy)
    if (!llvm::is_contained(rule.fuses, next))
      fail(*value.find("followed_by"),
           "an op that must follow must also be fused; add " + quote(next) +
               " to \"fuses\"");
  rule.fusesInputs =
      readChoices(value.find("fuses_inputs"), getOperatorNames(), "op");
  rule.onlyFused = boolean(value.find("only_fused"));
  rule.rates = readRates(value, unit.rates, /*takesShares=*/true);
  return rule;
}

Unit ProfileReader::readUnit(const Json &value, size_t index) {
  Unit unit;
  unit.pointer = "/units/" + std::to_string(index);
  if (!object(&value,
              withRateKeys({"name", "ops", "limits", "launch_cycles", "scaling",
                            "compresses_weights", "alignment", "scratchpad"})))
    return unit;
  unit.name = readName(require(value, "name"));
  unit.limits = readLimits(value.find("limits"), unit.pointer, "");
  unit.launchCycles = number(value.find("launch_cycles"), 0, largestRate);
  unit.compressesWeights = boolean(value.find("compresses_weights"));
  unit.scaling = readScaling(value.find("scaling"));
  unit.hasRates =
      value.find("macs_per_cycle") || value.find("elements_per_cycle");
  // A unit that gives only its MACs gets a vector lane for every 8 of them.
  unit.rates.elementsPerCycle = std::max(
      1.0, number(value.find("macs_per_cycle"), smallestRate, largestRate) / 8);
  unit.rates = readRates(value, unit.rates);

  const Json *ops = require(value, "ops");
  if (!object(ops, getOperatorNames(), "op"))
    return unit;
  for (const Json &op : ops->children()) {
    std::string pointer = unit.pointer + "/ops/" + op.key().str();
    std::vector<OpRule> &rules = unit.ops[op.key().str()];
    if (!op.isArray()) {
      rules.push_back(readRule(op, op.key(), unit, pointer));
      continue;
    }
    for (auto [alternative, rule] : llvm::enumerate(readNonEmptyArray(&op)))
      rules.push_back(readRule(rule, op.key(), unit,
                               pointer + "/" + std::to_string(alternative)));
  }
  return unit;
}

Memory ProfileReader::readMemory(const Json &value, ArrayRef<Unit> units) {
  Memory memory;
  if (!object(&value, {"name", "bytes", "bytes_per_cycle", "holds_weights",
                       "read_only", "unit"}))
    return memory;
  memory.name = readName(require(value, "name"));
  memory.bytes = integer(require(value, "bytes"), 1, int64_t{1} << 48);
  memory.bytesPerCycle =
      number(require(value, "bytes_per_cycle"), smallestRate, largestRate, 1);
  memory.holdsWeights = boolean(value.find("holds_weights"));
  memory.readOnly = boolean(value.find("read_only"));
  auto names = llvm::map_to_vector(
      units, [](const Unit &unit) { return StringRef(unit.name); });
  if (const Json *owner = value.find("unit"); owner && names.empty())
    fail(*owner, "the profile has no unit to own a memory; remove this");
  else if (owner)
    memory.unit = names[choice(owner, names, "unit")];
  return memory;
}

/// Reads what describes the CPU: the fallback, and the profile's own changes.
void ProfileReader::readCpu(const Json &document, Profile &profile) {
  const Json *fallback = document.find("fallback");
  profile.cpuClockHz = profile.clockHz;
  if (!fallback) {
    profile.fallback = profile.units.empty() ? profile.name : "cpu";
  } else if (fallback->isObject()) {
    Profile cpu = read(*fallback);
    profile.fallback = cpu.name;
    profile.cpuRates = cpu.cpuRates;
    profile.cpuClockHz = cpu.clockHz ? cpu.clockHz : profile.clockHz;
  } else {
    if (profile.units.empty())
      fail(*fallback, "with no unit and no fallback, nothing can run an op; "
                      "add \"units\", or remove \"fallback\"");
  }
  if (const Json *rates = document.find("cpu_rates");
      object(rates, withRateKeys({})))
    profile.cpuRates = readRates(*rates, profile.cpuRates);
  profile.codegen = readCodegen(getEffectiveCodegen(document), *this);
}

void ProfileReader::checkNamesDiffer(ArrayRef<Json> objects, StringRef taken) {
  llvm::StringSet<> names = {taken};
  for (const Json &object : objects)
    if (const Json *name = object.find("name");
        name && !names.insert(name->string()).second)
      fail(*name, "the name " + quote(name->string()) +
                      " is already in use; choose another");
}

Profile ProfileReader::read(const Json &document) {
  Profile profile;
  profile.name = readName(require(document, "name"));
  profile.description = string(document.find("description"));
  profile.sources = strings(document.find("sources"));
  profile.tosa = readSubset(document.find("tosa"));
  for (auto [index, unit] : llvm::enumerate(array(document.find("units"))))
    profile.units.push_back(readUnit(unit, index));
  readRewrites(document.find("rewrites"), profile);
  profile.applyScale = readApplyScale(document.find("apply_scale"));
  profile.pipeline = string(document.find("pipeline"), profile.pipeline);
  if (looksLikePath(profile.pipeline))
    profile.pipeline = resolvePath(*document.find("pipeline"));
  profile.clockHz = number(document.find("clock_hz"), 1, largestRate);
  for (const Json &memory : array(document.find("memories")))
    profile.memories.push_back(readMemory(memory, profile.units));
  if (!profile.memories.empty() &&
      llvm::none_of(profile.memories, [](const Memory &memory) {
        return memory.holdsTensorsOf(nullptr);
      }))
    fail(*document.find("memories"),
         "no memory can hold the model's inputs; add one that is not read-only "
         "and belongs to no unit");
  readDrivers(document, *this, profile);
  readCpu(document, profile);
  checkNamesDiffer(array(document.find("units")), profile.fallback);
  checkNamesDiffer(array(document.find("memories")));
  return profile;
}

/// The changes of the mode that the profile chooses, if it does.
const Json *findMode(const Json &document, JsonReader &reader) {
  SmallVector<StringRef> names;
  const Json *modes = document.find("modes"), *mode = document.find("mode");
  if (modes && !modes->isObject())
    reader.object(modes, {});
  else if (modes)
    for (const Json &changes : modes->children())
      if (reader.object(&changes,
                        {"units", "memories", "rewrites", "clock_hz", "vela"}))
        names.push_back(changes.key());
  if (mode && names.empty())
    reader.fail(*mode,
                "the profile has no \"modes\" to choose from; remove this");
  if (!mode || reader.failed())
    return nullptr;
  return modes->find(names[reader.choice(mode, names, "mode")]);
}

} // namespace

llvm::Error checkProfileOutline(const Json &document) {
  JsonReader reader;
  reader.version(document, newestProfileSchema);
  reader.object(&document,
                {"$schema",  "schema",   "name",        "description",
                 "sources",  "extends",  "detect",      "tosa",
                 "units",    "rewrites", "apply_scale", "clock_hz",
                 "memories", "fallback", "pipeline",    "codegen",
                 "mode",     "modes",    "cpu_rates",   "vela"});
  reader.string(document.find("$schema"));
  return reader.takeError();
}

llvm::Expected<Profile> readResolvedProfile(const Json &given) {
  Json document = given;
  resolveVelaConfig(document);
  ProfileReader reader;
  Json inMode = document;
  if (const Json *changes = findMode(document, reader))
    if (llvm::Error error = applyPatch(inMode, *changes))
      return error;
  Profile profile = reader.read(inMode);
  if (llvm::Error error = reader.takeError())
    return error;
  profile.json = document.str() + "\n";
  if (profile.json.size() > Json::maxBytes)
    return document.error(
        "with what it extends, the profile is too large; the limit is " +
        Twine(Json::maxBytes >> 20) + " MiB of JSON");
  return profile;
}

std::optional<Json> getEffectiveCodegen(const Json &document) {
  std::optional<Json> block;
  if (const Json *fallback = document.find("fallback"))
    if (const Json *inherited = fallback->find("codegen"))
      block = *inherited;
  if (const Json *own = document.find("codegen")) {
    if (!block)
      return *own;
    block->merge(*own);
  }
  return block;
}

bool looksLikePath(StringRef name) {
  return name.ends_with_insensitive(".json") || name.contains('/');
}

std::string resolvePath(const Json &value) {
  if (llvm::sys::path::is_absolute(value.string()))
    return value.string().str();
  SmallString<128> path = llvm::sys::path::parent_path(value.file());
  llvm::sys::path::append(path, value.string());
  return path.str().str();
}

/// The key of "rewrites" that decides about `rewrite`.
static StringRef getPolicyKey(const Profile &profile, StringRef rewrite) {
  bool byStar = !profile.rewrites.contains(rewrite) &&
                profile.rewrites.contains("*") &&
                getRewriteKind(rewrite) == RewriteKind::Exact;
  return byStar ? "*" : rewrite;
}

Policy Profile::policy(StringRef rewrite) const {
  auto found = rewrites.find(getPolicyKey(*this, rewrite));
  return found == rewrites.end() ? Policy::Never : found->second;
}

std::string Profile::getPolicyPointer(StringRef rewrite) const {
  return ("/rewrites/" + getPolicyKey(*this, rewrite)).str();
}

const Unit *Profile::findUnit(StringRef unitName) const {
  for (const Unit &unit : units)
    if (unit.name == unitName)
      return &unit;
  return nullptr;
}

StringRef toString(Policy policy) {
  return policyNames[static_cast<int>(policy)];
}

} // namespace tosac

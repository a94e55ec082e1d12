#include "lib/Target/Driver/Driver.h"

#include "lib/Dialect/Interface.h"
#include "lib/Support/Json.h"
#include "lib/Target/Driver/Call.h"
#include "lib/Target/Profile/ProfileReader.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace tosac;

/// Empty for an op without weights.
static StringRef getTosaLayout(StringRef op) {
  return op == "conv2d"             ? "ohwi"
         : op == "depthwise_conv2d" ? "hwo"
         : op == "matmul"           ? "io"
                                    : "";
}

/// Nothing unless `text` has each of `axes` once, and then at most one block of
/// each.
static std::optional<std::vector<LayoutStep>> parseLayout(StringRef text,
                                                          StringRef axes) {
  constexpr int64_t largestBlock = 1024;
  std::vector<LayoutStep> steps;
  std::array<size_t, 4> seen = {};
  while (!text.empty()) {
    LayoutStep step;
    bool isBlock = llvm::isDigit(text.front());
    if (isBlock && (text.consumeInteger(10, step.block) || step.block < 1 ||
                    step.block > largestBlock))
      return std::nullopt;
    if (text.empty() || !axes.contains(text.front()))
      return std::nullopt;
    step.axis = weightAxisNames.find(text.front());
    if (seen[step.axis]++ != isBlock)
      return std::nullopt;
    steps.push_back(step);
    text = text.drop_front();
  }
  if (seen.size() - llvm::count(seen, 0) != axes.size())
    return std::nullopt;
  return steps;
}

/// Whether a header for C and C++ cannot declare it, or generated code may call
/// something else by that name.
static bool isReservedInC(StringRef name) {
  constexpr StringLiteral keywords =
      "NULL alignas alignof and and_eq asm auto bitand bitor bool break case "
      "catch char class co_await co_return co_yield compl concept const "
      "const_cast consteval constexpr constinit continue decltype default "
      "delete do double dynamic_cast else enum explicit export extern false "
      "float for friend goto if inline int long main mutable namespace new "
      "noexcept not not_eq nullptr offsetof operator or or_eq private "
      "protected "
      "public register reinterpret_cast requires restrict return short signed "
      "sizeof static static_assert static_cast struct switch template this "
      "thread_local throw true try typedef typeid typename typeof union "
      "unsigned using virtual void volatile while xor xor_eq";
  llvm::LibFunc known;
  return llvm::is_contained(llvm::split(keywords, ' '), name) ||
         name.starts_with("_") || name.starts_with("GOMP_") ||
         name.starts_with_insensitive("tosa_compile_") ||
         name.ends_with("_t") ||
         llvm::TargetLibraryInfoImpl(llvm::Triple()).getLibFunc(name, known);
}

/// Vela looks among its own files for a path such as "Arm/vela.ini".
static bool isVelasOwn(StringRef config) {
  return config.count('/') == 1 && !config.starts_with("/") &&
         !config.starts_with(".");
}

static void resolveOwnVelaConfig(Json &holder) {
  Json *flags = holder.find("vela");
  const Json *config = flags ? flags->find("config") : nullptr;
  if (!config || !config->isString())
    return;
  SmallString<128> path(resolvePath(*config));
  if (isVelasOwn(config->string()) && !llvm::sys::fs::exists(path))
    return;
  (void)llvm::sys::fs::make_absolute(path);
  flags->set("config", Json::makeString(path));
}

void tosac::resolveVelaConfig(Json &document) {
  resolveOwnVelaConfig(document);
  if (Json *modes = document.find("modes"); modes && modes->isObject())
    for (const Json &mode : modes->children())
      resolveOwnVelaConfig(*modes->find(mode.key()));
}

namespace {

class DriverReader {
public:
  DriverReader(JsonReader &json, const Profile &profile)
      : json(json), profile(profile) {}

  void readVelaFlags(const Json &value);
  void readUnit(const Json &value, Unit &unit);

private:
  std::string readFunction(const Json *value, StringRef role);
  void readLayout(const Json &value, StringRef op, CallRule &call);
  void checkFusion(const Json &value, const OpRule &rule);
  void readRule(const Json &value, OpRule &rule, StringRef role);
  Scratchpad readScratchpad(const Json &value);

  JsonReader &json;
  const Profile &profile;
  std::vector<std::string> velaFlags;
  /// What each function is for, which decides its parameters.
  llvm::StringMap<StringRef> roles;
  /// By function and op, which is all that a function can tell layouts by.
  std::map<std::pair<std::string, std::string>, std::vector<LayoutStep>>
      layouts;
};

} // namespace

std::string DriverReader::readFunction(const Json *value, StringRef role) {
  std::string name = json.string(value);
  if (!value)
    return name;
  auto isPlain = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  if (name.empty() || name.size() > 64 || llvm::isDigit(name.front()) ||
      !llvm::all_of(name, isPlain) ||
      StringRef(name).starts_with_insensitive("tosac_"))
    json.fail(*value, quote(name) +
                          " cannot name a C function; use up to 64 letters, "
                          "digits and underscores, and begin with neither a "
                          "digit nor 'tosac_'");
  if (isReservedInC(name))
    json.fail(*value, quote(name) +
                          " belongs to C, its library or tosa-compile; "
                          "choose another name");
  if (StringRef known = roles.try_emplace(name, role).first->second;
      known != role)
    json.fail(*value, quote(name) + " already " + known +
                          ", with other parameters; choose another name");
  return name;
}

void DriverReader::readLayout(const Json &value, StringRef op, CallRule &call) {
  StringRef own = getTosaLayout(op);
  call.layout = *parseLayout(own, own);
  if (const Json *given = value.find("weight_layout")) {
    auto layout = parseLayout(json.string(given), own);
    if (own.empty())
      return json.fail(*given, quote(op) + " has no weights; remove this key");
    if (!layout)
      return json.fail(*given, quote(given->string()) +
                                   " is not a layout; write each letter of " +
                                   quote(own) +
                                   " once, outermost first, and then any "
                                   "blocks of up to 1024, as in " +
                                   quote((own + "16o").str()));
    call.repacks = *layout != call.layout;
    call.layout = std::move(*layout);
  }
  if (layouts.try_emplace({call.function, op.str()}, call.layout)
          .first->second != call.layout)
    json.fail(value, "another rule gives " + quote(call.function) + " a " + op +
                         " with another layout; name a function for each");
}

void DriverReader::checkFusion(const Json &value, const OpRule &rule) {
  for (const std::string &op : rule.fuses)
    if (!llvm::is_contained<StringRef>({"reshape", "add", "rescale", "clamp"},
                                       op))
      json.fail(*value.find("fuses"),
                "a call cannot describe a fused " + quote(op) +
                    "; keep to reshape, add, rescale and clamp");
  for (const std::string &op : rule.fusesInputs)
    if (op != "rescale")
      json.fail(*value.find("fuses_inputs"),
                "a call cannot describe a fused " + quote(op) +
                    " of an input; keep to rescale");
}

void DriverReader::readRule(const Json &value, OpRule &rule, StringRef role) {
  const Json *function = value.find("call");
  if (!function) {
    for (StringRef key : {"weight_layout", "scratch"})
      if (const Json *stray = value.find(key))
        json.fail(*stray, "this has no effect without \"call\"; add that, or "
                          "remove this key");
    return;
  }
  if (!llvm::is_contained(getCallOpNames(), rule.op))
    json.fail(*function, "no call describes " + quote(rule.op) +
                             "; remove the rule, or keep to: " +
                             llvm::join(getCallOpNames(), ", "));
  checkFusion(value, rule);

  CallRule call{readFunction(function, role)};
  readLayout(value, rule.op, call);
  if (const Json *scratch = value.find("scratch");
      json.object(scratch, {"bytes", "per_input", "per_output"})) {
    call.scratchBytes = json.integer(scratch->find("bytes"), 0, 1 << 30);
    call.scratchPerInput = json.integer(scratch->find("per_input"), 0, 1024);
    call.scratchPerOutput = json.integer(scratch->find("per_output"), 0, 1024);
  }
  rule.call = std::make_shared<CallRule>(std::move(call));
}

Scratchpad DriverReader::readScratchpad(const Json &value) {
  Scratchpad pad;
  if (!json.object(&value, {"memory", "load", "store", "wait",
                            "transfer_cycles", "row_cycles"}))
    return pad;
  pad.load = readFunction(json.require(value, "load"), "loads");
  pad.store = readFunction(json.require(value, "store"), "stores");
  pad.wait = readFunction(json.require(value, "wait"), "waits");
  pad.transferCycles = json.number(value.find("transfer_cycles"), 0, 1e12);
  pad.rowCycles = json.number(value.find("row_cycles"), 0, 1e12);

  ArrayRef<Memory> memories = profile.memories;
  if (memories.size() < 2) {
    json.fail(value, "transfers need two memories; list the scratchpad and the "
                     "CPU's memory under \"memories\"");
    return pad;
  }
  pad.memory = json.choice(json.require(value, "memory"),
                           llvm::map_to_vector(memories,
                                               [](const Memory &memory) {
                                                 return StringRef(memory.name);
                                               }),
                           "memory");
  const Memory &own = memories[pad.memory];
  const Memory *tensors = llvm::find_if(memories, [&](const Memory &memory) {
    return &memory != &own && memory.holdsTensorsOf(nullptr);
  });
  if (tensors == memories.end()) {
    json.fail(value, "no other memory can hold the CPU's tensors; add one to "
                     "\"memories\"");
    return pad;
  }
  const Memory *weights =
      llvm::find_if(memories, std::mem_fn(&Memory::holdsWeights));
  if (weights == memories.end())
    weights = &memories.back();
  // Addresses are 32-bit.
  pad.bytes = std::min<int64_t>(own.bytes, INT32_MAX);
  pad.tensorBytesPerCycle = std::min(own.bytesPerCycle, tensors->bytesPerCycle);
  pad.weightBytesPerCycle = std::min(own.bytesPerCycle, weights->bytesPerCycle);
  return pad;
}

/// An object, so that a profile that extends another can change one flag.
void DriverReader::readVelaFlags(const Json &value) {
  if (!value.isObject())
    return json.fail(value, "expected an object, such as "
                            "{\"accelerator-config\": \"ethos-u55-128\"}");
  json.require(value, "accelerator-config");
  for (const Json &flag : value.children()) {
    StringRef name = flag.key();
    auto isPlain = [](char c) { return llvm::isAlnum(c) || c == '-'; };
    if (name.empty() || name.front() == '-' || !llvm::all_of(name, isPlain))
      json.fail(flag, quote(name) + " is not the name of a flag; write it "
                                    "without the dashes in front");
    std::string text = ("--" + name).str();
    if (flag.kind() == Json::Kind::Boolean) {
      if (flag.boolean())
        velaFlags.push_back(text);
    } else if (std::optional<int64_t> number = flag.integer()) {
      velaFlags.push_back(text + "=" + std::to_string(*number));
    } else {
      velaFlags.push_back(text + "=" + json.string(&flag));
    }
  }
}

void DriverReader::readUnit(const Json &value, Unit &unit) {
  const Json *scratchpad = value.find("scratchpad"),
             *alignment = value.find("alignment");
  const Json *withoutCall = nullptr;
  for (auto &[op, rules] : unit.ops) {
    const Json &given = *value.find("ops")->find(op);
    for (auto [text, rule] :
         llvm::zip(given.isArray() ? given.children() : given, rules)) {
      readRule(text, rule, scratchpad ? "runs tiles" : "runs layers");
      if (!rule.call && !rule.onlyFused && op != "reshape")
        withoutCall = &text;
    }
  }

  UnitDriver driver;
  if (getCallRules(unit).empty()) {
    for (const Json *stray : {scratchpad, alignment})
      if (stray)
        json.fail(*stray, "this has no effect unless the unit's rules have a "
                          "\"call\"; add those, or remove this key");
    if (velaFlags.empty())
      return;
    driver.velaFlags = velaFlags;
  } else if (withoutCall) {
    json.fail(*withoutCall,
              "the unit's other rules have a \"call\", so nothing "
              "would run this op; give it one, or remove the "
              "rule to leave the op to the CPU");
  }
  driver.alignment = json.integer(alignment, 1, bufferAlignment, 1);
  if (!llvm::isPowerOf2_64(driver.alignment))
    json.fail(*alignment, "this is no power of two; use 1, 2, 4 and so on");
  if (scratchpad)
    driver.scratchpad = readScratchpad(*scratchpad);
  unit.driver = std::make_shared<UnitDriver>(std::move(driver));
}

void tosac::readDrivers(const Json &document, JsonReader &reader,
                        Profile &profile) {
  DriverReader drivers(reader, profile);
  if (const Json *vela = document.find("vela")) {
    drivers.readVelaFlags(*vela);
    if (const Json *config = vela->find("config");
        config && !isVelasOwn(config->string()) &&
        llvm::sys::fs::exists(config->string()))
      profile.files.push_back(config->string().str());
  }
  for (auto [value, unit] :
       llvm::zip(reader.array(document.find("units")), profile.units))
    if (!reader.failed())
      drivers.readUnit(value, unit);
}

SmallVector<const OpRule *> tosac::getCallRules(const Unit &unit) {
  SmallVector<const OpRule *> found;
  for (const auto &[op, rules] : unit.ops)
    for (const OpRule &rule : rules)
      if (rule.call)
        found.push_back(&rule);
  return found;
}

SmallVector<StringRef> tosac::getDriverFunctions(const Profile &profile) {
  SetVector<StringRef> names;
  for (const Unit &unit : profile.units) {
    for (const OpRule *rule : getCallRules(unit))
      names.insert(rule->call->function);
    if (unit.driver && unit.driver->scratchpad) {
      const Scratchpad &pad = *unit.driver->scratchpad;
      names.insert_range(ArrayRef<StringRef>{pad.load, pad.store, pad.wait});
    }
  }
  return llvm::to_vector(names);
}

ArrayRef<std::string> tosac::getVelaFlags(const Unit &unit) {
  if (!unit.driver)
    return {};
  return unit.driver->velaFlags;
}

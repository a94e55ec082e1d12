#include "driver/Flags.h"

#include "driver/Console.h"
#include "lib/Support/Files.h"
#include "lib/Support/Json.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/VirtualFileSystem.h"

#include <cmath>
#include <set>

using namespace mlir;
using namespace tosac;
using llvm::createStringError;
using llvm::Expected;
namespace cl = llvm::cl;

//===----------------------------------------------------------------------===//
// The flags
//===----------------------------------------------------------------------===//

/// libLLVM registers flags of its own as it loads, such as --threads.
static StringRef claimFlagName(StringRef name) {
  if (cl::Option *namesake = cl::getRegisteredOptions().lookup(name))
    namesake->removeArgument();
  return name;
}

namespace {

/// A heading of --help, or a flag under it.
struct HelpEntry {
  StringRef heading;
  const cl::Option *flag;
};

/// Values stay strings here, so that their errors can name a remedy.
struct Flags {
  /// In the order of the members below.
  std::vector<HelpEntry> help;

  struct Heading {
    Heading(Flags *flags, StringRef text) {
      flags->help.push_back({text, nullptr});
    }
  };
  template <typename Base>
  struct Flag : Base {
    template <typename... Modifiers>
    Flag(Flags *flags, StringRef name, StringRef value, StringRef description,
         const Modifiers &...modifiers)
        : Base(claimFlagName(name), cl::value_desc(value),
               cl::desc(description), modifiers...) {
      flags->help.push_back({"", this});
    }
    bool isGiven() const { return this->getNumOccurrences() > 0; }
  };
  using Switch = Flag<cl::opt<bool>>;
  using Text = Flag<cl::opt<std::string>>;
  struct List : Flag<cl::list<std::string>> {
    using Flag::Flag;
    std::vector<std::string> values() const { return {begin(), end()}; }
    /// That of cl::list gives the address of its values.
    const List *operator&() const { return this; }
  };

  cl::list<std::string> models{cl::Positional};

  // clang-format off
  Heading modelHeading{this, "The model and its target"};
  Text target{this, "target", "NAME|FILE", "the target's profile (default: host)"};
  List settings{this, "set", "POINTER=VALUE", "change a value of the profile; with --compare,\n"
                "a list of values is an axis"};
  Text config{this, "config", "NAME|FILE", "the pipeline config (default: the profile's)"};
  List inputShapes{this, "input-shape", "1x8x8x3", "pin an input's shape; repeat in argument order"};
  List entry{this, "entry", "NAME", "the function to compile, if there are several"};
  List cut{this, "cut", "NAME,...", "stop at these tensors, which become the outputs"};
  List state{this, "state", "OUTPUTS=INPUTS", "keep outputs in the arena, as the next call's\n"
             "inputs: numbers, ranges as in 1-60, or names", cl::CommaSeparated};
  List exports{this, "export", "NAME", "begin one of several entry points: the model\n"
               "and the four flags above are then its own"};
  Switch runnable{this, "runnable", "", "machine code for this machine, as --run makes"};
  Text threads{this, "threads", "N", "threads for the generated code (default: 1)"};

  Heading outputHeading{this, "Output"};
  Text output{this, "o", "FILE", "where to write (default: standard output)"};
  Text emit{this, "emit", "KIND", "tosa, flatbuffer, linalg, llvm, asm, header,\n"
            "object, shared, bundle or signature (default:\nfrom the extension of -o, else linalg)"};
  Text name{this, "name", "PREFIX", "the prefix of the C functions (default: model)"};
  Text weights{this, "weights", "FILE", "put the weights in this file, not in the code"};
  Switch vela{this, "vela", "", "compile an Ethos-U's regions with Arm's Vela"};
  Text depfile{this, "depfile", "FILE", "list the files that were read, for Make or Ninja"};

  Heading runHeading{this, "Running"};
  Switch run{this, "run", "", "compile for this machine and run"};
  List inputs{this, "input", "FILE.npy", "an input; repeat in argument order"};
  List outputs{this, "output", "FILE.npy", "save a result; repeat in result order"};
  List expected{this, "expect", "FILE.npy", "compare a result; repeat in result order"};
  Text driver{this, "driver", "FILE.so", "call this library for the profile's C\n"
              "functions, and compare each layer"};
  Text rtol{this, "rtol", "X", "relative tolerance of --expect (default: 0)"};
  Text atol{this, "atol", "X", "absolute tolerance of --expect (default: 0)"};
  Text repeat{this, "repeat", "N", "time N more calls"};
  Switch profile{this, "profile", "", "print each kernel's time"};
  Switch guardPages{this, "guard-pages", "", "put each tensor against an unmapped page"};

  Heading explainHeading{this, "Explaining"};
  Text report{this, "report", "FILE", "what was rewritten and placed, and why: text on\n"
              "standard output, or a .txt, .json, .csv or\n.html file", cl::ValueOptional};
  Text trials{this, "trials", "N", "changes to the chip that the report tries\n(default: 8)"};
  List compare{this, "compare", "A,B,C", "one table across targets and models", cl::CommaSeparated};
  Switch listTargets{this, "list-targets", "", "print one target a line"};
  Switch listConfigs{this, "list-configs", "", "print one shipped config a line"};
  Switch printTarget{this, "print-target", "", "print the resolved profile as JSON"};
  Switch printDriver{this, "print-driver", "", "print the profile's C functions in plain C"};
  Switch printPipeline{this, "print-pipeline", "", "print the passes, for tosa-compile-opt"};
  Switch printKernels{this, "print-kernels", "", "print each kernel's plan to standard error"};

  Heading pipelineHeading{this, "Working on a pipeline"};
  Text compileTo{this, "compile-to", "STAGE", "stop after import, rewrite, place, lower or\n"
                 "codegen, and write a dump"};
  Text compileFrom{this, "compile-from", "STAGE", "start at STAGE (a dump knows its own)"};
  List plugins{this, "load-pass-plugin", "FILE", "load passes that a config may name"};
  Switch allowUnregistered{this, "allow-unregistered-dialect", "", "accept ops of unknown dialects"};
  Switch splitInputFile{this, "split-input-file", "", "compile each part between '// -----' lines"};
  Switch verifyDiagnostics{this, "verify-diagnostics", "", "check messages against expected-* comments"};
  Switch verifyEach{this, "verify-each", "false", "do not verify the IR after each pass", cl::init(true)};
  // clang-format on
};

} // namespace

static Flags &getFlags() {
  static Flags flags;
  return flags;
}

static std::string spell(const cl::Option &flag) {
  return ((flag.ArgStr.size() == 1 ? "-" : "--") + flag.ArgStr).str();
}

//===----------------------------------------------------------------------===//
// Help
//===----------------------------------------------------------------------===//

static constexpr StringLiteral helpIntroduction =
    R"(Usage: tosa-compile MODEL [flags]

Compiles a TOSA model for a CPU or an NPU. MODEL is MLIR text or bytecode, a
.tosa flatbuffer or a .tflite file; - is standard input.
)";

static constexpr StringLiteral helpConclusion = R"(
  MLIR's --mlir-print-ir-after-all, --mlir-timing and the like work too.

Examples:
  tosa-compile model.mlir --target=npu-x
  tosa-compile model.mlir --target=npu-x --report
  tosa-compile model.tosa --run --input=x.npy --output=y.npy
  tosa-compile model.mlir --target=cortex-m55 --input-shape=1x49x10x1 -o kws.o
  tosa-compile model.mlir --compare=npu-x,gemm-x,host

Also: --help, --version.
Exit status: 0 done, 1 refused, 2 --expect or --driver found a difference.
)";

std::string tosac::getHelp() {
  constexpr size_t column = 32;
  std::string text = helpIntroduction.str();
  for (auto [heading, flag] : getFlags().help) {
    if (!flag) {
      text += ("\n" + heading + ":\n").str();
      continue;
    }
    std::string usage = "  " + spell(*flag);
    if (flag == &getFlags().report)
      usage += ("[=" + flag->ValueStr + "]").str();
    else if (!flag->ValueStr.empty())
      usage += ((flag->ArgStr.size() == 1 ? " " : "=") + flag->ValueStr).str();
    for (StringRef line : llvm::split(flag->HelpStr, '\n')) {
      usage.resize(column, ' ');
      text += std::exchange(usage, "") + line.str() + "\n";
    }
  }
  return text + helpConclusion.str();
}

//===----------------------------------------------------------------------===//
// From flags to a request
//===----------------------------------------------------------------------===//

namespace {

/// Reads straight through, and keeps the first error.
class RequestBuilder {
public:
  Expected<Request> build() {
    readAction();
    readModelFlags();
    readEntries();
    readSettings();
    readRun();
    readOutput();
    readReport();
    request.compileFrom = flags.compileFrom;
    request.plugins = flags.plugins.values();
    request.allowUnregisteredDialects = flags.allowUnregistered;
    request.splitInputFile = flags.splitInputFile;
    request.verifyDiagnostics = flags.verifyDiagnostics;
    request.verifyEach = flags.verifyEach;
    checkCombinations();
    if (!firstError.empty())
      return createStringError(firstError);
    warnOfMisleadingNames();
    return request;
  }

private:
  using FlagList = std::initializer_list<const cl::Option *>;

  void fail(const Twine &message) {
    if (firstError.empty())
      firstError = message.str();
  }

  void exclude(const cl::Option &flag, FlagList others, StringRef remedy) {
    for (const cl::Option *other : others)
      if (flag.getNumOccurrences() && other->getNumOccurrences() &&
          other != &flag)
        fail(spell(flag) + " cannot go with " + spell(*other) + "; " + remedy);
  }

  void require(const cl::Option &needed, FlagList users) {
    for (const cl::Option *user : users)
      if (user->getNumOccurrences() && !needed.getNumOccurrences())
        fail(spell(*user) + " has no effect without " + spell(needed) +
             "; add that, or remove " + spell(*user));
  }

  unsigned readCount(const Flags::Text &flag, unsigned max, unsigned fallback,
                     unsigned min = 1) {
    unsigned count = fallback;
    if (flag.isGiven() &&
        (StringRef(flag).getAsInteger(10, count) || count < min || count > max))
      fail(spell(flag) + ": " + quote(flag) +
           " is not a count; give a whole number from " + Twine(min) + " to " +
           Twine(max));
    return count;
  }

  double readTolerance(const Flags::Text &flag) {
    double value = 0;
    if (flag.isGiven() && (StringRef(flag).getAsDouble(value) ||
                           !std::isfinite(value) || value < 0))
      fail(spell(flag) + ": " + quote(flag) +
           " is not a tolerance; give a number such as 0.001 or 1e-5");
    return value;
  }

  std::vector<int64_t> readShape(StringRef text) {
    std::vector<int64_t> shape;
    if (text.empty() || text == "scalar")
      return shape;
    for (StringRef size : llvm::split(text, 'x'))
      if (size == "?")
        shape.push_back(ShapedType::kDynamic);
      else if (size.getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
        fail("--input-shape: " + quote(text) +
             " is not a shape; write sizes as in 1x224x224x3, or 'scalar' for "
             "rank 0, with one flag for each input");
    return shape;
  }

  /// MLIR has no way to escape these inside a pass option.
  std::string readOptionText(const cl::Option &flag, StringRef text) {
    if (text.find_first_of("{}\"") != StringRef::npos)
      fail(spell(flag) + ": " + quote(text) +
           " holds a brace or a double quote; choose a plainer name");
    return text.str();
  }

  /// The values that stand after `group` --export flags and before the next.
  std::vector<std::string> getGroup(const cl::list<std::string> &flag,
                                    size_t group) const {
    std::vector<std::string> values;
    for (size_t index : llvm::seq(flag.size())) {
      size_t before =
          llvm::count_if(llvm::seq(flags.exports.size()), [&](size_t other) {
            return flags.exports.getPosition(other) < flag.getPosition(index);
          });
      if (before == group)
        values.push_back(flag[index]);
    }
    return values;
  }

  /// Replaces those of `options` that the group gives.
  void readEntryFlags(size_t group, CompileOptions &options) {
    for (const std::string &name : getGroup(flags.entry, group))
      options.entry = readOptionText(flags.entry, name);
    if (auto shapes = getGroup(flags.inputShapes, group); !shapes.empty()) {
      options.inputShapes.clear();
      for (const std::string &text : shapes)
        options.inputShapes.push_back(readShape(text));
    }
    if (auto tensors = getGroup(flags.cut, group); !tensors.empty())
      options.cut = tensors;
    if (auto ties = getGroup(flags.state, group); !ties.empty()) {
      options.state.clear();
      for (const std::string &tie : ties)
        options.state.push_back(readOptionText(flags.state, tie));
    }
  }

  void readEntries() {
    std::vector<std::string> common = getGroup(flags.models, 0);
    std::set<std::string> macros;
    for (auto [index, name] : llvm::enumerate(flags.exports.values())) {
      if (!llvm::all_of(name,
                        [](char c) { return llvm::isAlnum(c) || c == '_'; }))
        fail(
            "--export: " + quote(name) +
            " cannot be part of a C name; use letters, digits and underscores");
      if (!macros.insert(StringRef(name).upper()).second)
        fail("--export: " + quote(name) +
             " is given twice; choose names that differ in more than case");
      std::vector<std::string> own = getGroup(flags.models, index + 1);
      const std::vector<std::string> &models = own.empty() ? common : own;
      if (models.size() != 1 || common.size() > 1)
        return fail("--export=" + name +
                    " needs one model; name it after that flag, or before the "
                    "first --export for all");
      request.entries.push_back({name, models.front(), request.options});
      readEntryFlags(index + 1, request.entries.back().options);
    }
  }

  void readAction() {
    using enum Request::Action;
    const std::pair<const cl::Option *, Request::Action> actions[] = {
        {&flags.compare, Compare},
        {&flags.listConfigs, ListConfigs},
        {&flags.listTargets, ListTargets},
        {&flags.printDriver, PrintDriver},
        {&flags.printPipeline, PrintPipeline},
        {&flags.printTarget, PrintTarget}};
    for (auto [flag, action] : actions) {
      if (flag->getNumOccurrences())
        request.action = action;
      exclude(*flag,
              {&flags.compare, &flags.listConfigs, &flags.listTargets,
               &flags.printDriver, &flags.printPipeline, &flags.printTarget,
               &flags.run},
              "run tosa-compile once for each");
    }
    request.compare = flags.compare.values();
    request.models.assign(flags.models.begin(), flags.models.end());
    bool hasStrayReport =
        flags.report.isGiven() && flags.report.empty() &&
        flags.models.size() > 1 &&
        llvm::expectedToOptional(getReportFormat(request.models.back()))
                .value_or(ReportFormat::Text) != ReportFormat::Text;
    if (flags.models.size() > 1 && !flags.exports.isGiven() &&
        (request.action != Compare || hasStrayReport))
      fail("there are two models, " + quote(flags.models[0]) + " and " +
           quote(flags.models[1]) + "; give one" +
           (flags.report.isGiven()
                ? ", and write a report's file after '=', "
                  "as in --report=FILE"
                : ", and repeat a flag for each of its values"));
    if (!flags.models.empty())
      request.model = flags.models[0];
    else if (request.action == Compile || request.action == Compare)
      fail("there is no model to compile; name a file, or - for standard "
           "input (see --help)");
  }

  void readModelFlags() {
    request.target = flags.target;
    request.config = flags.config;
    request.options.name = readOptionText(flags.name, flags.name);
    request.options.threads = readCount(flags.threads, 1024, 1);
    request.options.profile = flags.profile;
    request.runnable = flags.runnable || flags.run;
    request.options.offload = flags.vela               ? "vela"
                              : flags.driver.isGiven() ? "check"
                              : request.runnable       ? "cpu"
                                                       : "";
    request.options.printKernels = flags.printKernels;
    readEntryFlags(0, request.options);
  }

  void readSettings() {
    constexpr double mostPoints = 10'000;
    double points = request.models.size() * request.compare.size();
    for (const std::string &text : flags.settings) {
      Expected<SweepAxis> axis = parseSweepAxis(text);
      if (!axis)
        return fail("--set: " + llvm::toString(axis.takeError()));
      if (!flags.compare.isGiven()) {
        if (axis->values.size() > 1)
          fail(
              "--set: " + quote(text) +
              " has several values; sweep them with --compare=TARGET, or "
              "write one list as [1,2] and text with a comma in double quotes");
        request.settings.push_back({axis->pointer, axis->values.front()});
        continue;
      }
      for (const SweepAxis &other : request.axes)
        if (other.pointer == axis->pointer &&
            !StringRef(other.pointer).ends_with("/-"))
          fail("--set: " + quote(other.pointer) +
               " is set twice; list all its values in one flag");
      points *= axis->values.size();
      request.axes.push_back(std::move(*axis));
    }
    if (points > mostPoints)
      fail(
          llvm::formatv("--compare: the models, targets and values make {0:f0} "
                        "points, and the limit is {1:f0}; give fewer",
                        points, mostPoints));
  }

  void readRun() {
    constexpr unsigned callsToProfile = 20;
    if (flags.run)
      request.run = RunRequest{
          .inputs = flags.inputs.values(),
          .outputs = flags.outputs.values(),
          .expected = flags.expected.values(),
          .tolerance = {readTolerance(flags.rtol), readTolerance(flags.atol)},
          .repeat = readCount(flags.repeat, 10'000'000,
                              flags.profile ? callsToProfile : 0),
          .guardPages = flags.guardPages,
          .driver = flags.driver};
  }

  const EmitInfo *findEmitKind(StringRef name) {
    std::vector<StringRef> names;
    for (const EmitInfo &info : getEmitKinds()) {
      if (info.name == name)
        return &info;
      names.push_back(info.name);
    }
    fail("--emit: unknown kind " + quote(name) + "; " + suggest(name, names));
    return nullptr;
  }

  const EmitInfo *inferEmitKind() {
    const EmitInfo *named = findEmitKindForPath(request.output);
    return named ? named : findEmitKind("linalg");
  }

  /// --emit is taken at its word, but for a bundle, which is no archive.
  void warnOfMisleadingNames() const {
    bool isCompiling = request.action == Request::Action::Compile;
    if (isCompiling && request.emit && request.emit->kind == EmitKind::Bundle)
      warnIfMisnamed(request.output, "",
                     "this will be a folder; choose another name");
    else if (isCompiling && !request.compileTo.empty())
      warnIfMisnamed(
          request.output, ".mlir",
          "this will hold a dump, which is MLIR text; choose another name");
    else if (isCompiling && !flags.emit.isGiven() &&
             !findEmitKindForPath(request.output))
      warnIfMisnamed(request.output, ".mlir",
                     "this will hold MLIR text; choose with --emit, or write a "
                     "report with --report=FILE");
    for (const std::string &path : flags.outputs)
      warnIfMisnamed(path, ".npy",
                     "this will hold a .npy array; choose another name");
  }

  void readOutput() {
    if (flags.output.isGiven())
      request.output = flags.output;
    request.depfile = flags.depfile;
    request.weights = flags.weights;
    request.compileTo = flags.compileTo;

    bool hasOtherOutput = flags.run || flags.compileTo.isGiven() ||
                          flags.compare.isGiven() ||
                          (flags.report.isGiven() && !flags.output.isGiven());
    if (flags.emit.isGiven())
      request.emit = findEmitKind(flags.emit);
    else if (!hasOtherOutput)
      request.emit = inferEmitKind();
  }

  void readReport() {
    if (flags.report.isGiven())
      request.report = flags.report.empty() ? "-" : flags.report.getValue();
    else if (flags.compare.isGiven())
      request.report = std::exchange(request.output, "-");
    if (flags.trials.isGiven())
      request.trials = readCount(flags.trials, 64, 0, /*min=*/0);
    Expected<ReportFormat> format =
        getReportFormat(isStream(request.report) ? "" : request.report);
    if (format)
      request.reportFormat = *format;
    else
      fail(llvm::toString(format.takeError()));
  }

  void checkCombinations() {
    for (const Flags::Text *flag :
         {&flags.target, &flags.config, &flags.weights, &flags.output,
          &flags.name, &flags.depfile, &flags.driver, &flags.compileTo,
          &flags.compileFrom})
      if (flag->isGiven() && flag->empty())
        fail(spell(*flag) + " is empty; give it a value, or remove it");
    for (const Flags::List *flag :
         {&flags.inputs, &flags.outputs, &flags.expected, &flags.compare,
          &flags.plugins, &flags.entry, &flags.state, &flags.exports})
      if (llvm::is_contained(*flag, ""))
        fail(spell(*flag) + " is empty; give it a value, or remove it");

    require(flags.run,
            {&flags.inputs, &flags.outputs, &flags.expected, &flags.repeat,
             &flags.profile, &flags.guardPages, &flags.driver});
    if (!flags.driver.isGiven())
      require(flags.expected, {&flags.rtol, &flags.atol});
    require(flags.output, {&flags.depfile});
    require(flags.report, {&flags.trials});
    exclude(flags.run, {&flags.output},
            "save results with --output=FILE.npy, and code in another run");
    exclude(flags.run, {&flags.emit, &flags.compileTo, &flags.splitInputFile},
            "run tosa-compile once for each");
    exclude(flags.compileTo, {&flags.emit},
            "a dump is always MLIR, so remove one of them");
    exclude(flags.driver, {&flags.repeat, &flags.profile},
            "each layer is computed twice, so a time would mean nothing");
    exclude(flags.vela, {&flags.run, &flags.runnable, &flags.compare},
            "only firmware for the chip can use it, so remove one of them");
    if (flags.vela && request.emit && request.emit->stage < Stage::Lower)
      fail("--vela has no effect on --emit=" + request.emit->name +
           "; use --emit=object, or remove --vela");
    exclude(flags.compare, {&flags.target}, "add that target to the list");
    exclude(flags.compare,
            {&flags.emit, &flags.compileTo, &flags.compileFrom, &flags.depfile,
             &flags.trials},
            "it writes only a table, so run tosa-compile once for each");
    if (flags.compare.isGiven())
      exclude(flags.report, {&flags.output},
              "--compare writes one table, so name its file once");
    exclude(flags.exports,
            {&flags.run, &flags.report, &flags.compare, &flags.compileTo,
             &flags.compileFrom, &flags.printPipeline, &flags.printTarget,
             &flags.printDriver, &flags.listTargets, &flags.listConfigs,
             &flags.splitInputFile, &flags.verifyDiagnostics},
            "leave out --export, and give one entry point's model and flags");
    bool emitsCode = request.emit && request.emit->stage == Stage::Codegen;
    bool emitsSignature =
        request.emit && request.emit->kind == EmitKind::Signature;
    if (flags.exports.isGiven() && !emitsCode && !emitsSignature)
      fail("--export joins machine code; add -o with a .o or .so file");
    if (flags.weights.isGiven() && !emitsCode)
      fail("--weights goes with machine code; add -o with a .o or .so file");
    if (flags.weights.isGiven() && isStandardOutput(request.weights))
      fail("--weights would write binary data to standard output; name a file");
    exclude(flags.weights, {&flags.vela},
            "the NPU reads its own weights, so remove one of them");
    exclude(flags.weights, {&flags.splitInputFile},
            "run tosa-compile once for each part");
    if (flags.splitInputFile && flags.models.size() > 1)
      fail("--split-input-file cannot go with several models; give one");
    bool isBinary = request.emit && !request.emit->isText;
    if (flags.splitInputFile && isBinary)
      fail("--split-input-file cannot join binary outputs; emit text");
  }

  const Flags &flags = getFlags();
  Request request;
  std::string firstError;
};

} // namespace

/// Finds the flags among the arguments. LLVM's parser would also take, and
/// suggest, thousands of its own.
static Expected<std::vector<StringRef>>
getFlagNames(ArrayRef<const char *> words) {
  std::vector<std::string> known = {"--help", "--version"};
  for (const HelpEntry &entry : getFlags().help)
    if (entry.flag)
      known.push_back(spell(*entry.flag));

  std::vector<StringRef> names;
  for (size_t i = 0; i < words.size() && StringRef(words[i]) != "--"; ++i) {
    StringRef word = StringRef(words[i]) == "-h" ? "--help" : words[i];
    if (!word.starts_with("-") || word == "-")
      continue;
    StringRef name = word.ltrim('-').split('=').first;
    const cl::Option *flag = cl::getRegisteredOptions().lookup(name);
    bool isOurs = flag && (name.starts_with("mlir-") ||
                           llvm::is_contained(known, spell(*flag)));
    if (!isOurs) {
      std::string remedy =
          suggest(("--" + name).str(), llvm::to_vector_of<StringRef>(known));
      return createStringError(
          "unknown flag " + quote(word.split('=').first) + "; " +
          (StringRef(remedy).ends_with("?") ? remedy : "see --help"));
    }
    names.push_back(name);
    if (flag->getValueExpectedFlag() == cl::ValueRequired &&
        !word.contains('=') && ++i == words.size())
      return createStringError(spell(*flag) + " has no value; write " +
                               spell(*flag) + "=" + flag->ValueStr);
  }
  return names;
}

/// Replaces each @FILE by its words, as LLVM's parser would, and lists it.
static llvm::Error expandFlagFiles(SmallVector<const char *> &words,
                                   llvm::BumpPtrAllocator &allocator,
                                   std::vector<std::string> &read) {
  struct Recorder : llvm::vfs::ProxyFileSystem {
    explicit Recorder(std::vector<std::string> &read)
        : ProxyFileSystem(llvm::vfs::getRealFileSystem()), read(read) {}
    llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
    openFileForRead(const Twine &path) override {
      read.push_back(path.str());
      return ProxyFileSystem::openFileForRead(path);
    }
    std::vector<std::string> &read;
  } recorder(read);
  return cl::ExpansionContext(allocator, cl::TokenizeGNUCommandLine, &recorder)
      .expandResponseFiles(words);
}

Expected<Request> tosac::parseCommandLine(int argc, char **argv) {
  getFlags();
  registerAsmPrinterCLOptions();
  registerMLIRContextCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();

  llvm::BumpPtrAllocator allocator;
  std::vector<std::string> flagFiles;
  SmallVector<const char *> words(argv, argv + argc);
  if (llvm::Error error = expandFlagFiles(words, allocator, flagFiles))
    return error;
  auto names = getFlagNames(ArrayRef(words).drop_front());
  if (!names)
    return names.takeError();
  if (llvm::is_contained(*names, "help"))
    return Request{.action = Request::Action::Help};
  if (llvm::is_contained(*names, "version"))
    return Request{.action = Request::Action::Version};

  // Given a stream, the parser prints its own message and returns.
  if (!cl::ParseCommandLineOptions(words.size(), words.data(), "",
                                   &llvm::errs()))
    return createStringError("the flag above is wrong; see --help");
  Expected<Request> request = RequestBuilder().build();
  if (!request)
    return request;
  // MLIR's own output would run into the line that shows progress.
  request->showsProgress = llvm::none_of(
      *names, [](StringRef name) { return name.starts_with("mlir-"); });
  request->flagFiles = std::move(flagFiles);
  return request;
}

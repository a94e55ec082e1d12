#include "pipelines/Config.h"

#include "lib/Support/Files.h"
#include "lib/Support/Json.h"
#include "pipelines/PassText.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace tosac;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

static constexpr int64_t newestConfigVersion = 1;
static constexpr size_t maxConfigChain = 16;
static constexpr size_t maxConfigSteps = 256;

ArrayRef<StringRef> tosac::getStageNames() {
  static constexpr StringRef names[] = {"import", "rewrite", "place", "lower",
                                        "codegen"};
  return names;
}

/// The options of Stages.h that belong to a config. The others belong to one
/// model, and come from `CompileOptions`.
static std::vector<StringRef> getConfigurableOptions(Stage stage) {
  if (stage == Stage::Rewrite)
    return {"optional"};
  if (stage == Stage::Codegen)
    return {"kernels", "size", "ports-in-arena"};
  return {};
}

std::optional<Stage> ConfigStep::getStage() const {
  for (auto [index, stageName] : llvm::enumerate(getStageNames()))
    if (name == stageName)
      return static_cast<Stage>(index);
  return std::nullopt;
}

size_t Config::indexOf(Stage stage) const {
  auto isIt = [&](const ConfigStep &step) { return step.getStage() == stage; };
  return llvm::find_if(steps, isIt) - steps.begin();
}

size_t Config::endOf(Stage stage) const {
  size_t end = indexOf(stage) + 1;
  while (end < steps.size() && !steps[end].getStage())
    ++end;
  return end;
}

Expected<size_t> Config::find(StringRef stepName) const {
  std::vector<StringRef> known;
  for (auto [index, step] : llvm::enumerate(steps)) {
    if (step.name.empty())
      continue;
    if (step.name == stepName)
      return index;
    known.push_back(step.name);
  }
  return createStringError("unknown stage " + quote(stepName) + "; " +
                           suggest(stepName, known));
}

//===----------------------------------------------------------------------===//
// One file
//===----------------------------------------------------------------------===//

namespace {

/// Applies one file to the config that it extends.
class ConfigReader {
public:
  explicit ConfigReader(Config &config) : config(config) {}

  Error read(const Json &root) {
    config.name = readName(json.require(root, "name"));
    config.description = json.string(root.find("description"));
    json.string(root.find("$schema"));
    const Json *stages = root.find("stages");
    if (!root.find("extends") && !stages)
      json.fail(root, "a config needs \"stages\" or \"extends\"; add "
                      "\"extends\": \"default\"");
    if (stages)
      readStages(*stages);
    if (json.failed())
      return json.takeError();

    for (const Json &edit : getMembers(root.find("replace")))
      if (std::optional<size_t> index = findEdited(edit))
        if (json.object(&edit, {"options", "passes"}))
          config.steps[*index] = readBody(edit, edit.key());
    for (const Json &edit : getMembers(root.find("before")))
      if (std::optional<size_t> index = findEdited(edit))
        insert(edit, *index);
    for (const Json &edit : getMembers(root.find("after")))
      if (std::optional<size_t> index = findEdited(edit))
        insert(edit, *index + 1);
    return json.takeError();
  }

private:
  /// Names reach pass options and dumps, so they hold no punctuation.
  std::string readName(const Json *value) {
    std::string name = json.string(value);
    auto isPlain = [](char c) {
      return llvm::isAlnum(c) || llvm::is_contained({'-', '_', '.'}, c);
    };
    if (value && (name.empty() || !llvm::all_of(name, isPlain)))
      json.fail(*value, quote(name) + " is not a name; use letters, digits, "
                                      "'-', '_' and '.'");
    return name;
  }

  ArrayRef<Json> getMembers(const Json *edits) {
    if (edits && !edits->isObject())
      json.fail(*edits, "expected an object whose keys are stages");
    return edits && !json.failed() ? edits->children() : ArrayRef<Json>();
  }

  std::optional<size_t> findEdited(const Json &edit) {
    Expected<size_t> index = config.find(edit.key());
    if (index)
      return *index;
    json.fail(edit, llvm::toString(index.takeError()));
    return std::nullopt;
  }

  void readOptions(const Json &options, ConfigStep &step) {
    std::optional<Stage> stage = step.getStage();
    if (!stage || step.passes)
      return json.fail(options, "\"options\" cannot go with \"passes\"; write "
                                "them in the passes, as in 'pass{key=value}'");
    std::vector<StringRef> known = getConfigurableOptions(*stage);
    if (known.empty() && !options.children().empty())
      return json.fail(options, "the stage " + quote(step.name) +
                                    " has no options; remove them");
    if (json.object(&options, known, "option"))
      for (const Json &option : options.children())
        step.options[option.key().str()] = json.boolean(&option);
  }

  ConfigStep readBody(const Json &value, StringRef name) {
    ConfigStep step{.name = name.str(),
                    .origin = (value.file() + ": " + value.pointer()).str()};
    if (const Json *passes = value.find("passes")) {
      Expected<std::string> text = normalizePassText(json.string(passes));
      if (text)
        step.passes = *text;
      else
        json.fail(*passes, llvm::toString(text.takeError()));
    } else if (name.empty()) {
      json.fail(value, "this entry is empty; give it \"passes\", or the "
                       "\"name\" of a stage");
    } else if (!step.getStage()) {
      json.fail(value, quote(name) + " has no \"passes\" and is not a stage; " +
                           suggest(name, getStageNames()));
    }
    if (const Json *options = value.find("options"))
      readOptions(*options, step);
    return step;
  }

  ConfigStep readStep(const Json &value) {
    if (value.isString())
      return readBody(value, value.string());
    if (!json.object(&value, {"name", "options", "passes"}))
      return {};
    return readBody(value, readName(value.find("name")));
  }

  void add(const Json &value, ConfigStep step, size_t index) {
    auto isNamesake = [&](const ConfigStep &other) {
      return other.name == step.name;
    };
    if (!step.name.empty() && llvm::any_of(config.steps, isNamesake))
      json.fail(value, quote(step.name) +
                           " would run twice; remove or rename one of them");
    if (config.steps.size() >= maxConfigSteps)
      json.fail(value, "a config is limited to " + Twine(maxConfigSteps) +
                           " entries; join their passes with commas");
    if (!json.failed())
      config.steps.insert(config.steps.begin() + index, std::move(step));
  }

  void insert(const Json &list, size_t index) {
    for (const Json &value : json.array(&list))
      add(value, readStep(value), index++);
  }

  /// Adds the stages from `next` up to `end` as ones that do nothing, which
  /// only those that leave TOSA as TOSA may.
  void skipStages(const Json &place, size_t next, size_t end) {
    for (size_t index : llvm::seq(next, end)) {
      ConfigStep step{.name = getStageNames()[index].str(), .passes = ""};
      if (step.getStage() != Stage::Rewrite && step.getStage() != Stage::Place)
        json.fail(place, "the stage " + quote(step.name) +
                             " is missing; only 'rewrite' and 'place' may be "
                             "left out");
      config.steps.push_back(step);
    }
  }

  void readStages(const Json &list) {
    config.steps.clear();
    insert(list, 0);
    std::vector<ConfigStep> listed = std::exchange(config.steps, {});
    const ConfigStep *latest = nullptr;
    for (auto [step, value] : llvm::zip(listed, list.children())) {
      if (!step.getStage())
        continue;
      if (latest && step.getStage() < latest->getStage())
        return json.fail(value, quote(step.name) + " cannot run after " +
                                    quote(latest->name) + "; the order is " +
                                    llvm::join(getStageNames(), ", "));
      latest = &step;
    }

    size_t next = 0;
    for (const ConfigStep &step : listed) {
      if (std::optional<Stage> stage = step.getStage()) {
        skipStages(list, next, static_cast<size_t>(*stage));
        next = static_cast<size_t>(*stage) + 1;
      }
      config.steps.push_back(step);
    }
    skipStages(list, next, getStageNames().size());
  }

  Config &config;
  JsonReader json;
};

} // namespace

//===----------------------------------------------------------------------===//
// Chains of files
//===----------------------------------------------------------------------===//

Expected<std::vector<std::string>> tosac::getShippedConfigNames() {
  Expected<std::string> folder = findDataFolder("configs");
  if (!folder)
    return folder.takeError();
  std::vector<std::string> names;
  std::error_code error;
  for (llvm::sys::fs::directory_iterator it(*folder, error), end;
       it != end && !error; it.increment(error))
    if (llvm::sys::path::extension(it->path()) == ".json")
      names.push_back(llvm::sys::path::stem(it->path()).str());
  llvm::sort(names);
  return names;
}

/// A path is relative to `folder`.
static Expected<std::string> findConfigFile(StringRef nameOrPath,
                                            StringRef folder) {
  if (nameOrPath.contains('/') || nameOrPath.ends_with_insensitive(".json")) {
    SmallString<128> path(llvm::sys::path::is_absolute(nameOrPath) ? ""
                                                                   : folder);
    llvm::sys::path::append(path, nameOrPath);
    return std::string(path);
  }
  Expected<std::vector<std::string>> names = getShippedConfigNames();
  if (!names)
    return names.takeError();
  if (!llvm::is_contained(*names, nameOrPath))
    return createStringError(
        "unknown config " + quote(nameOrPath) + "; " +
        suggest(nameOrPath, llvm::to_vector_of<StringRef>(*names)) +
        " (the name of a file must end in .json)");
  return (llvm::cantFail(findDataFolder("configs")) + "/" + nameOrPath +
          ".json")
      .str();
}

static Expected<Json> readParentConfig(const Json &extends,
                                       ArrayRef<std::string> files) {
  Expected<std::string> path = findConfigFile(
      extends.string(), llvm::sys::path::parent_path(extends.file()));
  if (!path)
    return extends.error(llvm::toString(path.takeError()));
  for (const std::string &file : files)
    if (llvm::sys::fs::equivalent(file, *path))
      return extends.error(
          "configs extend each other in a cycle: " + llvm::join(files, " -> ") +
          " -> " + *path + "; extend another one");
  if (files.size() >= maxConfigChain)
    return extends.error("a chain of \"extends\" is limited to " +
                         Twine(maxConfigChain) + " files; merge some of them");
  if (!llvm::sys::fs::is_regular_file(*path))
    return extends.error("there is no file " + quote(*path) +
                         "; a path is relative to the config that names it");
  return Json::readFile(*path);
}

/// Checks what must hold before the next file of a chain is opened.
static Error checkConfigKeys(const Json &root) {
  JsonReader json;
  // A newer file is refused for its version, not for a key that came with it.
  if (root.isObject())
    json.version(root, newestConfigVersion);
  if (json.object(&root, {"$schema", "schema", "name", "description", "extends",
                          "stages", "replace", "before", "after"}))
    json.string(root.find("extends"));
  return json.takeError();
}

static Expected<Config> resolveConfig(Expected<Json> next) {
  Config config;
  std::vector<Json> chain;
  while (true) {
    if (!next)
      return next.takeError();
    if (Error error = checkConfigKeys(*next))
      return error;
    config.files.push_back(next->file().str());
    chain.push_back(std::move(*next));
    const Json *extends = chain.back().find("extends");
    if (!extends)
      break;
    next = readParentConfig(*extends, config.files);
  }
  for (const Json &file : llvm::reverse(chain))
    if (Error error = ConfigReader(config).read(file))
      return error;

  for (const ConfigStep &step :
       ArrayRef(config.steps).take_front(config.indexOf(Stage::Lower)))
    for (const std::string &warning :
         getTosaPassWarnings(step.passes.value_or("")))
      config.warnings.push_back(step.origin + "/passes: " + warning);
  return config;
}

Expected<Config> tosac::loadConfig(StringRef nameOrPath) {
  Expected<std::string> path = findConfigFile(nameOrPath, "");
  if (!path)
    return path.takeError();
  return resolveConfig(Json::readFile(*path));
}

Expected<Config> tosac::parseConfig(StringRef text, StringRef file) {
  return resolveConfig(Json::parse(text, file));
}

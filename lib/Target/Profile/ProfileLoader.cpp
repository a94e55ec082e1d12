// Finds a profile's files and resolves "extends", "detect" and "fallback" into
// one document.

#include "lib/Support/Files.h"
#include "lib/Support/Json.h"
#include "lib/Target/Profile.h"
#include "lib/Target/Profile/Cpu.h"
#include "lib/Target/Profile/Patch.h"
#include "lib/Target/Profile/ProfileReader.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace mlir;

namespace tosac {
namespace {

using TargetFiles = std::map<std::string, std::string, std::less<>>;

/// The file of each name. A shipped profile hides one on the search path.
llvm::Expected<TargetFiles> findNamedTargets() {
  llvm::Expected<std::string> shipped = findDataFolder("targets");
  if (!shipped)
    return shipped.takeError();
  std::string path =
      llvm::sys::Process::GetEnv("TOSA_COMPILE_TARGET_PATH").value_or("");
  SmallVector<StringRef> folders = {*shipped};
  StringRef(path).split(folders, ':', -1, /*KeepEmpty=*/false);

  TargetFiles files;
  for (StringRef folder : folders) {
    std::error_code error;
    for (llvm::sys::fs::directory_iterator entry(folder, error), end;
         !error && entry != end; entry.increment(error)) {
      StringRef name = llvm::sys::path::filename(entry->path());
      if (name.consume_back(".json") && !name.ends_with("schema"))
        files.emplace(name, entry->path());
    }
  }
  return files;
}

/// `reference` is the value that names the profile, or null on the command
/// line.
llvm::Expected<std::string> findProfile(StringRef name, const Json *reference) {
  auto refuse = [&](const Twine &message) {
    return reference ? reference->error(message)
                     : llvm::createStringError(message);
  };
  std::string path = reference ? resolvePath(*reference) : name.str();
  if (looksLikePath(name)) {
    if (!llvm::sys::fs::exists(path))
      return refuse("there is no profile at " + quote(path) +
                    (reference ? "; paths are relative to this file"
                               : "; check the path, or see --list-targets"));
    return path;
  }
  llvm::Expected<TargetFiles> files = findNamedTargets();
  if (!files)
    return files.takeError();
  if (auto found = files->find(name); found != files->end())
    return found->second;
  if (llvm::sys::fs::is_regular_file(path))
    return path;
  if (llvm::sys::fs::is_regular_file(path + ".json"))
    return refuse("unknown target " + quote(name) + "; did you mean the file " +
                  quote(name.str() + ".json") + "?");
  return refuse(
      "unknown target " + quote(name) + "; " +
      suggest(name, SmallVector<StringRef>(llvm::make_first_range(*files))));
}

class ProfileLoader {
public:
  llvm::Expected<Json> load(StringRef name, const Json *reference);
  llvm::Expected<Json> resolve(Json document);
  llvm::Expected<Profile> finish(llvm::Expected<Json> document);

private:
  llvm::Expected<Json> loadReference(const Json &reference);
  llvm::Expected<Json> detect(const Json &candidates);
  llvm::Expected<std::optional<Json>> loadBase(const Json &document);
  llvm::Error resolveFallback(Json &document, std::optional<Json> &base);

  static constexpr size_t deepestChain = 16;
  static constexpr size_t mostFiles = 256;

  /// The files being loaded, outermost first.
  std::vector<std::string> chain;
  std::vector<std::string> filesRead;
};

llvm::Expected<Json> ProfileLoader::load(StringRef name,
                                         const Json *reference) {
  llvm::Expected<std::string> path = findProfile(name, reference);
  if (!path)
    return path.takeError();
  if (llvm::any_of(chain, [&](const std::string &outer) {
        return llvm::sys::fs::equivalent(outer, *path);
      }))
    return reference->error("profiles refer to each other in a cycle: " +
                            llvm::join(chain, " -> ") + " -> " + *path +
                            "; remove one link");
  if (chain.size() >= deepestChain || filesRead.size() >= mostFiles)
    return reference->error("too many profiles build on each other; the limit "
                            "is " +
                            Twine(deepestChain) + " deep and " +
                            Twine(mostFiles) + " files");
  llvm::Expected<Json> document = Json::readFile(*path);
  if (!document)
    return document;
  filesRead.push_back(*path);
  chain.push_back(*path);
  llvm::scope_exit leave([&] { chain.pop_back(); });
  return resolve(std::move(*document));
}

llvm::Expected<Json> ProfileLoader::loadReference(const Json &reference) {
  JsonReader reader;
  std::string name = reader.string(&reference);
  if (llvm::Error error = reader.takeError())
    return error;
  return load(name, &reference);
}

/// The first candidate whose code this machine can run, with this machine's
/// CPU.
llvm::Expected<Json> ProfileLoader::detect(const Json &candidates) {
  JsonReader reader;
  for (const Json &name : reader.array(&candidates)) {
    llvm::Expected<Json> candidate = loadReference(name);
    if (!candidate)
      return candidate;
    std::optional<Json> codegen = getEffectiveCodegen(*candidate);
    if (!codegen)
      return name.error(quote(name.string()) +
                        " has no \"codegen\"; list only CPU profiles");
    llvm::Expected<Profile> profile = readResolvedProfile(*candidate);
    if (!profile)
      return profile.takeError();
    if (!canRunHere(profile->codegen))
      continue;
    describeThisCpu(*codegen);
    candidate->set("codegen", std::move(*codegen));
    return candidate;
  }
  reader.fail(candidates, "this machine can run none of these profiles; add "
                          "'generic' to the list");
  return reader.takeError();
}

llvm::Expected<std::optional<Json>>
ProfileLoader::loadBase(const Json &document) {
  const Json *extends = document.find("extends");
  const Json *candidates = document.find("detect");
  if (extends && candidates)
    return candidates->error("'detect' chooses the profile to extend; remove "
                             "it or 'extends'");
  if (extends)
    return loadReference(*extends);
  if (candidates)
    return detect(*candidates);
  return std::nullopt;
}

/// Puts the fallback's profile in place of its name. A new fallback is another
/// CPU, so what `base` says about the old one goes.
llvm::Error ProfileLoader::resolveFallback(Json &document,
                                           std::optional<Json> &base) {
  const Json *fallback = document.find("fallback");
  if (!fallback)
    return llvm::Error::success();
  if (fallback->string() == "error") {
    // Regions are still lowered for a CPU by every output but a bundle.
    if (std::optional<Json> codegen =
            base ? getEffectiveCodegen(*base) : std::nullopt)
      base->set("codegen", std::move(*codegen));
    return llvm::Error::success();
  }
  llvm::Expected<Json> cpu =
      fallback->isObject() ? resolve(*fallback) : loadReference(*fallback);
  if (!cpu)
    return cpu.takeError();
  if (cpu->find("units") || cpu->find("fallback"))
    return fallback->error("a fallback must be a CPU, but this one has 'units' "
                           "or a 'fallback'; name one such as 'generic'");
  // These are the target's to decide, so the fallback's would only mislead.
  for (StringRef key : {"rewrites", "apply_scale", "pipeline", "memories"})
    cpu->erase(key);
  document.set("fallback", std::move(*cpu));
  if (base)
    for (StringRef key : {"fallback", "codegen", "cpu_rates"})
      base->erase(key);
  return llvm::Error::success();
}

llvm::Expected<Json> ProfileLoader::resolve(Json document) {
  if (llvm::Error error = checkProfileOutline(document))
    return error;
  llvm::Expected<std::optional<Json>> base = loadBase(document);
  if (!base)
    return base.takeError();
  if (llvm::Error error = resolveFallback(document, *base))
    return error;
  if (!document.find("name"))
    return document.error("the key 'name' is missing; add it");
  for (StringRef key : {"$schema", "extends", "detect"})
    document.erase(key);

  if (Json *codegen = document.find("codegen"))
    if (const Json *triple = codegen->find("triple");
        triple && triple->string() == "native")
      codegen->set("triple", Json::makeString(getNativeTriple()));

  if (!*base)
    return document;
  if (!document.find("description"))
    (*base)->erase("description");
  if (!document.find("modes")) {
    if (const Json *mode = document.find("mode");
        mode && !mode->string().empty()) {
      (*base)->set("mode", *mode);
      document.erase("mode");
    }
    for (const Json &change : document.children())
      if (llvm::Error error = settleMode(**base, change.key()))
        return error;
  }
  if (llvm::Error error = applyPatch(**base, document))
    return error;
  return std::move(**base);
}

llvm::Expected<Profile> ProfileLoader::finish(llvm::Expected<Json> document) {
  if (!document)
    return document.takeError();
  llvm::Expected<Profile> profile = readResolvedProfile(*document);
  if (!profile)
    return profile;
  for (const std::string &file : filesRead)
    if (!llvm::is_contained(profile->files, file))
      profile->files.push_back(file);
  return profile;
}

} // namespace

llvm::Expected<Profile> loadProfile(StringRef nameOrPath) {
  ProfileLoader loader;
  return loader.finish(loader.load(nameOrPath, nullptr));
}

llvm::Expected<Profile> parseProfile(StringRef text, StringRef file) {
  llvm::Expected<Json> document = Json::parse(text, file);
  if (!document)
    return document.takeError();
  ProfileLoader loader;
  return loader.finish(loader.resolve(std::move(*document)));
}

llvm::Error listTargets(raw_ostream &os) {
  llvm::Expected<TargetFiles> files = findNamedTargets();
  if (!files)
    return files.takeError();
  for (const auto &[name, path] : *files) {
    llvm::Expected<Profile> profile = loadProfile(path);
    std::string text =
        profile ? profile->description
                : "(unusable) " + llvm::toString(profile.takeError());
    os << llvm::left_justify(name, 19) << ' '
       << StringRef(text).split('\n').first << '\n';
  }
  return llvm::Error::success();
}

llvm::Expected<Profile> makeRunnable(const Profile &profile) {
  if (canRunHere(profile.codegen))
    return profile;
  llvm::Expected<Json> host = ProfileLoader().load("host", nullptr);
  if (!host)
    return host.takeError();
  llvm::Expected<Json> document = Json::parse(profile.json, profile.name);
  if (!document)
    return document.takeError();
  // The CPU's rates and clock stay, so that placement is still the target's.
  if (Json *fallback = document->find("fallback"))
    fallback->erase("codegen");
  document->erase("codegen");
  if (std::optional<Json> codegen = getEffectiveCodegen(*host))
    document->set("codegen", std::move(*codegen));
  llvm::Expected<Profile> runnable = readResolvedProfile(*document);
  if (runnable) {
    runnable->pipeline = profile.pipeline;
    runnable->files = profile.files;
  }
  return runnable;
}

} // namespace tosac

// Pipeline configs: which stages and passes run, and in what order.
// docs/configs.md describes the file.

#ifndef TOSAC_PIPELINES_CONFIG_H
#define TOSAC_PIPELINES_CONFIG_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tosac {

/// The stages that every config has, in their only possible order.
enum class Stage { Import, Rewrite, Place, Lower, Codegen };

/// Indexed by `Stage`.
llvm::ArrayRef<llvm::StringRef> getStageNames();

/// One entry of a config: one of the five stages, or passes between them.
struct ConfigStep {
  /// Empty for passes that nothing refers to.
  std::string name;
  /// A textual pass pipeline on the module. A stage has one only when it stands
  /// in for the stage's own passes.
  std::optional<std::string> passes;
  /// Options for a stage's own passes.
  std::map<std::string, bool> options;
  /// "FILE: /POINTER", for messages.
  std::string origin;

  std::optional<Stage> getStage() const;
};

struct Config {
  std::string name;
  std::string description;
  /// Holds each `Stage` once, in order.
  std::vector<ConfigStep> steps;
  /// Every file that was read to make it.
  std::vector<std::string> files;
  /// What is allowed but probably unwanted, each with its place.
  std::vector<std::string> warnings;

  /// The index of `stage` in `steps`.
  size_t indexOf(Stage stage) const;
  /// The index past `stage` and the passes between it and the next stage.
  size_t endOf(Stage stage) const;
  /// The index of the step called `name`. The error suggests another name.
  llvm::Expected<size_t> find(llvm::StringRef name) const;
};

/// Loads a shipped config or a file. The passes that it names must have been
/// registered: see Registration.h.
llvm::Expected<Config> loadConfig(llvm::StringRef nameOrPath);

/// Loads the text of a config, as if it had been read from `file`.
llvm::Expected<Config> parseConfig(llvm::StringRef text, llvm::StringRef file);

/// The names of the shipped configs, sorted.
llvm::Expected<std::vector<std::string>> getShippedConfigNames();

} // namespace tosac

#endif // TOSAC_PIPELINES_CONFIG_H

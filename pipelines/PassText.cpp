#include "pipelines/PassText.h"

#include "lib/Support/Json.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace tosac;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

namespace {

/// A pass, or the op that a nested pipeline runs on.
struct PipelineWord {
  StringRef name;
  bool isAnchor;
  unsigned depth;
};

} // namespace

/// MLIR's parser keeps its tree to itself, so this finds the names again.
static std::vector<PipelineWord> getPipelineWords(StringRef text) {
  std::vector<PipelineWord> words;
  unsigned depth = 0;
  while (!text.empty()) {
    size_t end = std::min(text.find_first_of(",(){"), text.size());
    StringRef name = text.take_front(end).trim();
    text = text.drop_front(end);
    if (!name.empty())
      words.push_back({name, text.starts_with("("), depth});
    depth += text.starts_with("(");
    depth -= text.starts_with(")") && depth > 0;
    for (int braces = 0; !text.empty();) {
      braces += (text.front() == '{') - (text.front() == '}');
      text = text.drop_front();
      if (braces <= 0)
        break;
    }
  }
  return words;
}

static Error checkPipelineWord(const PipelineWord &word) {
  // MLIR resolves and destroys nested pipelines recursively.
  if (word.depth > Json::maxDepth)
    return createStringError("the pipeline nests deeper than the limit of " +
                             Twine(Json::maxDepth) + "; flatten it");
  if (word.isAnchor) {
    static constexpr StringRef anchors[] = {"func.func", "llvm.func", "any"};
    if (llvm::is_contained(anchors, word.name))
      return Error::success();
    return createStringError("passes nested under " + quote(word.name) +
                             " would never run; " +
                             suggest(word.name, anchors));
  }
  if (PassInfo::lookup(word.name) || PassPipelineInfo::lookup(word.name))
    return Error::success();
  return createStringError(
      "unknown pass " + quote(word.name) +
      "; see `tosa-compile-opt --list-passes`, or load the library that has "
      "it with --load-pass-plugin");
}

/// The first of MLIR's messages, without the name of its own source buffer.
static StringRef getFirstPipelineError(StringRef errors) {
  auto [before, after] = errors.split("error: ");
  StringRef first = before.contains("MLIR Textual") && !before.contains('\n')
                        ? after
                        : before;
  first.consume_front("<Pass-Options-Parser>: ");
  return first.trim().split('\n').first.take_front(300);
}

Expected<std::string> tosac::normalizePassText(StringRef text) {
  text = text.trim();
  std::vector<PipelineWord> words = getPipelineWords(text);
  auto isOutermost = [](const PipelineWord &word) { return word.depth == 0; };
  if (llvm::count_if(words, isOutermost) == 1 && text.ends_with(")") &&
      text.consume_front("builtin.module(")) {
    text = text.drop_back().trim();
    words = getPipelineWords(text);
  }
  for (const PipelineWord &word : words)
    if (Error error = checkPipelineWord(word))
      return error;

  std::string errors;
  llvm::raw_string_ostream errorStream(errors);
  OpPassManager pm(ModuleOp::getOperationName());
  if (failed(parsePassPipeline(text, pm, errorStream)))
    return createStringError(
        "cannot use these passes: " + getFirstPipelineError(errors) +
        "; write them as for tosa-compile-opt's --pass-pipeline, such as "
        "'symbol-dce, func.func(cse)'");
  return text.str();
}

std::vector<std::string> tosac::getTosaPassWarnings(StringRef text) {
  static constexpr StringRef overriding[] = {"canonicalize", "inline",
                                             "tosa-optional-decompositions"};
  static constexpr StringRef folding[] = {
      "linalg-fuse-elementwise-ops", "sccp", "tosa-layerwise-constant-fold",
      "tosa-make-broadcastable", "tosa-to-linalg"};
  std::vector<std::string> warnings;
  for (const PipelineWord &word : getPipelineWords(text)) {
    bool overrides = llvm::is_contained(overriding, word.name);
    if (overrides || llvm::is_contained(folding, word.name))
      warnings.push_back(
          quote(word.name) + " before 'lower' " +
          (overrides ? "overrides the profile's rewrites and " : "") +
          "runs MLIR's TOSA folds, some of which change results; move it "
          "after 'lower'");
  }
  return warnings;
}

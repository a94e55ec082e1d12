// What a target is: its profile, parsed once into plain structs.
// docs/profiles.md describes the file.

#ifndef TOSAC_LIB_TARGET_PROFILE_H
#define TOSAC_LIB_TARGET_PROFILE_H

#include "lib/Target/CodegenProfile.h"
#include "lib/Target/RewriteNames.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tosac {

enum class Policy { Never, Always, IfUnsupported, IfFaster };

struct ApplyScale {
  enum class Lower { Backend, Early };
  Lower lower = Lower::Backend;
  /// The widest arithmetic of the expansion: 32 or 64 bits.
  int width = 64;
};

/// The part of TOSA that the units take.
struct TosaSubset {
  std::string version = "1.0";
  std::string level = "none";
  std::vector<std::string> profiles;
  std::vector<std::string> extensions;
};

/// Bounds on one named property of an op (lib/Target/Legality/Properties.h).
struct Limit {
  std::string property;
  std::optional<int64_t> min, max, multipleOf;
  std::vector<int64_t> oneOf;
  std::string pointer;
  /// Other properties: each value must equal, or be below, each of theirs.
  std::string equals, below;
};

/// How fast a unit or a CPU works. These feed estimates only.
struct Rates {
  double macsPerCycle = 1;
  double floatMacsPerCycle = 1;
  /// For ops that multiply nothing: elements of the larger of input and output.
  double elementsPerCycle = 1;
  /// Work is rounded up to whole blocks of output height, width and channels,
  /// of input channels, and of the products that are summed into one output.
  std::array<int64_t, 3> block = {1, 1, 1};
  int64_t inputBlock = 1;
  int64_t sumBlock = 1;
  /// Paid once by each op that is not fused into another.
  double opCycles = 0;
};

struct CallRule;
struct UnitDriver;

/// One way in which a unit takes an op. Every part must hold.
struct OpRule {
  /// The name of the op that the rule is for.
  std::string op;
  /// Allowed element types, each as "input,weight,output" or "input,output".
  /// Empty allows any.
  std::vector<std::string> types;
  /// Operands that must be constants.
  std::vector<std::string> constant;
  std::vector<Limit> limits;
  /// If not empty, the op's only user must be one of these.
  std::vector<std::string> followedBy;
  /// Whether the rule holds only where a neighbour fuses the op.
  bool onlyFused = false;
  /// Ops that the unit applies to this op's result on its way out.
  std::vector<std::string> fuses;
  /// Ops that the unit applies to this op's operands on their way in.
  std::vector<std::string> fusesInputs;
  Rates rates;
  std::string pointer;
  /// Null unless the rule names a C function.
  std::shared_ptr<const CallRule> call;
};

/// How a unit scales, where that is not TOSA's rescale.
struct ScalingFormat {
  enum class Rounding { HalfUp, HalfAway, HalfEven, Down };

  /// An f32 factor, whose product rounds to even.
  bool isFloat = false;
  /// Without a sign.
  int multiplierBits = 31;
  bool sharesShift = false;
  Rounding rounding = Rounding::HalfUp;
  /// Whether the unit gets the rescales whose results would differ too.
  bool approximate = false;
};

/// One engine of an accelerator.
struct Unit {
  std::string name;
  /// By op name without "tosa.": alternatives, of which one must hold.
  std::map<std::string, std::vector<OpRule>, std::less<>> ops;
  /// These hold for every op that has the property.
  std::vector<Limit> limits;
  Rates rates;
  /// Paid on each entry into a region.
  double launchCycles = 0;
  /// Whether the profile gives a speed. If not, cost keeps no op off the unit.
  bool hasRates = false;
  /// Whether weights are entropy-coded in memory.
  bool compressesWeights = false;
  std::string pointer;
  /// Null unless its rules have calls, or Vela compiles for it.
  std::shared_ptr<const UnitDriver> driver;
  std::optional<ScalingFormat> scaling;
};

struct Memory {
  std::string name;
  int64_t bytes = 0;
  double bytesPerCycle = 1;
  /// Constants live here; in the last memory, if none says so.
  bool holdsWeights = false;
  bool readOnly = false;
  /// The only unit that can reach it; empty if all can, and the CPU.
  std::string unit;

  /// Whether tensors of ops on `user`, or on the CPU if that is null, can be
  /// here.
  bool holdsTensorsOf(const Unit *user) const {
    return !readOnly && (unit.empty() || (user && user->name == unit));
  }
};

struct Profile {
  std::string name;
  std::string description;
  std::vector<std::string> sources;

  TosaSubset tosa;
  /// Empty for a CPU. An op goes to the first unit that takes it.
  std::vector<Unit> units;
  /// The name of the CPU that runs what no unit takes: the fallback's, or the
  /// profile's own. Empty with "fallback": "error".
  std::string fallback;

  std::map<std::string, Policy, std::less<>> rewrites;
  ApplyScale applyScale;
  /// The name or path of the default pipeline config.
  std::string pipeline = "default";

  /// 0 if the profile gives none.
  double clockHz = 0;
  /// Nearest first. Empty puts no bound on memory.
  std::vector<Memory> memories;

  /// The CPU; for an accelerator, its fallback's.
  CodegenProfile codegen;
  Rates cpuRates;
  double cpuClockHz = 0;

  /// The profile as JSON that needs no other file: what --print-target shows.
  std::string json;
  /// Every file that was read to make it.
  std::vector<std::string> files;

  /// The policy for one of `getRewriteNames()`: its own, else that of "*", else
  /// `Never`.
  Policy policy(llvm::StringRef rewrite) const;
  /// The JSON pointer of the key that gives that policy, or would.
  std::string getPolicyPointer(llvm::StringRef rewrite) const;
  /// Null if there is none.
  const Unit *findUnit(llvm::StringRef unitName) const;
};

/// As profiles spell them.
llvm::StringRef toString(Policy policy);

/// Loads a shipped profile, a file, or NAME.json from a folder of
/// $TOSA_COMPILE_TARGET_PATH, in that order.
llvm::Expected<Profile> loadProfile(llvm::StringRef nameOrPath);

/// Loads the text of a profile, as if it had been read from `file`.
llvm::Expected<Profile> parseProfile(llvm::StringRef text,
                                     llvm::StringRef file);

/// Prints each target that a name finds: one a line, its name first.
llvm::Error listTargets(llvm::raw_ostream &os);

/// Whether this machine can execute code generated for `codegen`.
bool canRunHere(const CodegenProfile &codegen);

/// The profile for --run: `profile` itself if this machine can execute its
/// code, else `profile` with host's "codegen".
llvm::Expected<Profile> makeRunnable(const Profile &profile);

constexpr llvm::StringLiteral profileAttrName = "tosac.profile";

/// Stores `profile` on the module, in place of any other.
void attachProfile(mlir::ModuleOp module, const Profile &profile);

/// The profile of the module that is or holds `op`; it lives as long as the
/// context. If there is none, or it is damaged, emits an error and returns
/// null.
const Profile *getTargetProfile(mlir::Operation *op);

/// The same, but the profile is never freed.
const Profile *getProfile(mlir::Operation *op);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_PROFILE_H

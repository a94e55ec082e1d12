// What a profile says about the software that drives a unit. docs/drivers.md
// describes the keys.

#ifndef TOSAC_LIB_TARGET_DRIVER_DRIVER_H
#define TOSAC_LIB_TARGET_DRIVER_DRIVER_H

#include "lib/Target/Profile.h"

namespace tosac {

class Json;
class JsonReader;

/// The letters of the weights' axes: output channels, the kernel's height and
/// width, and input channels.
constexpr llvm::StringLiteral weightAxisNames = "ohwi";

/// One axis of packed weights.
struct LayoutStep {
  /// An index into `weightAxisNames`.
  int axis = 0;
  /// If not 0, this is the position within a block of that size, and the other
  /// step of the same axis counts blocks.
  int64_t block = 0;

  bool operator==(const LayoutStep &) const = default;
};

/// How one rule's ops reach the unit.
struct CallRule {
  std::string function;
  /// Outermost first. Empty for an op without weights.
  std::vector<LayoutStep> layout;
  /// Whether that differs from TOSA's, so that only constants can have it.
  bool repacks = false;
  /// Scratch is a fixed size, and more for each input and output element.
  int64_t scratchBytes = 0, scratchPerInput = 0, scratchPerOutput = 0;
};

/// A memory that a unit cannot reach beyond.
struct Scratchpad {
  std::string load, store, wait;
  /// An index into `Profile::memories`, and that memory's size.
  size_t memory = 0;
  int64_t bytes = 0;
  /// A transfer takes this long, more for each row, and then its bytes.
  double transferCycles = 0, rowCycles = 0;
  double tensorBytesPerCycle = 1, weightBytesPerCycle = 1;
};

struct UnitDriver {
  /// Of every address that the driver is given.
  int64_t alignment = 1;
  std::optional<Scratchpad> scratchpad;
  /// For a unit that Vela compiles for. It has no calls.
  std::vector<std::string> velaFlags;
};

/// Sets `OpRule::call` and `Unit::driver` in a profile whose units and memories
/// have been read from `document`.
void readDrivers(const Json &document, JsonReader &reader, Profile &profile);

/// Makes the path of Vela's "config" absolute, so that it holds in a dump and
/// in the folder where Vela runs. Call it while values know their files.
void resolveVelaConfig(Json &document);

/// The unit's rules that name a function.
llvm::SmallVector<const OpRule *> getCallRules(const Unit &unit);

/// Every C function that the profile names, once.
llvm::SmallVector<llvm::StringRef> getDriverFunctions(const Profile &profile);

/// Empty for a unit that is no Ethos-U.
llvm::ArrayRef<std::string> getVelaFlags(const Unit &unit);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_DRIVER_DRIVER_H

// What LLVM knows about a profile's CPU, and about this machine's.

#ifndef TOSAC_LIB_TARGET_PROFILE_CPU_H
#define TOSAC_LIB_TARGET_PROFILE_CPU_H

#include "lib/Support/Json.h"
#include "lib/Target/Profile.h"

namespace tosac {

/// Checks that LLVM knows the triple, the CPU, the features and the ABI, and
/// that the CPU has the dot primitive. `block` is the JSON of `codegen`.
void checkCpu(const CodegenProfile &codegen, const Json &block,
              JsonReader &reader);

/// Whether a checked CPU has the feature that LLVM calls `name`.
bool hasFeature(const CodegenProfile &codegen, llvm::StringRef name);

/// The triple of the machine that runs the compiler.
std::string getNativeTriple();

/// Sets the triple, the CPU and the features in `block` to this machine's.
void describeThisCpu(Json &block);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_PROFILE_CPU_H

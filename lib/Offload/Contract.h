// What the offload pass leaves for the later stages.

#ifndef TOSAC_LIB_OFFLOAD_CONTRACT_H
#define TOSAC_LIB_OFFLOAD_CONTRACT_H

#include "lib/Dialect/Attributes.h"
#include "lib/Dialect/Interface.h"

namespace tosac {

/// A `tosa.custom` of this domain names an `llvm.func` of the module. That
/// takes the address of the drivers' state, and then those of the op's operands
/// and results.
constexpr llvm::StringLiteral routineDomain = "tosac.routine";

/// The drivers' state follows the model's variables in the arena. It holds the
/// caller's context pointer, and the ticket of the latest transfer.
constexpr int64_t driverStateBytes = bufferAlignment;
constexpr int64_t ticketOffset = 8;

namespace marks {
/// On a module whose code calls drivers: the alignment that they need of the
/// model's inputs and outputs.
inline constexpr Mark<mlir::IntegerAttr> driverAlignment{
    "tosac.driver_alignment"};
} // namespace marks

} // namespace tosac

#endif // TOSAC_LIB_OFFLOAD_CONTRACT_H

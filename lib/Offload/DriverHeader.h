// The C side of a driver: its declarations, and a plain version of it.

#ifndef TOSAC_LIB_OFFLOAD_DRIVERHEADER_H
#define TOSAC_LIB_OFFLOAD_DRIVERHEADER_H

#include "lib/Dialect/Interface.h"
#include "lib/Target/Profile.h"

namespace tosac {

/// The types of every call, and the prototypes of the profile's functions.
void printDriverDeclarations(const Profile &profile, llvm::raw_ostream &os);

/// The drivers' share of a model's header. Nothing, if its code calls none.
void printDriverHeader(mlir::ModuleOp module, const ModelInterface &model,
                       const Profile &profile, llvm::raw_ostream &os);

/// Refuses a driver's function whose name the header gives to something of the
/// model's, which are those that begin with `prefix`.
mlir::LogicalResult checkDriverNames(mlir::ModuleOp module,
                                     llvm::StringRef prefix);

/// A C file that defines each of the profile's functions, slowly and exactly.
llvm::Expected<std::string> getPlainDriver(const Profile &profile);

} // namespace tosac

#endif // TOSAC_LIB_OFFLOAD_DRIVERHEADER_H

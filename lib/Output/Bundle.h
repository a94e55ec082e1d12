// A bundle is a placed model in parts: a .tosa file for each region, and the
// fallback CPU's code, which calls the user to run them.

#ifndef TOSAC_LIB_OUTPUT_BUNDLE_H
#define TOSAC_LIB_OUTPUT_BUNDLE_H

#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace tosac {

struct BundleFile {
  /// A name within the bundle's folder.
  std::string name;
  std::string contents;
};

/// Makes the files of a bundle from a module that the place stage has left.
/// Takes the regions out of the module, then calls `compile`, which must run
/// the remaining stages on it. A failure has been reported as a diagnostic.
mlir::FailureOr<std::vector<BundleFile>>
buildBundle(mlir::ModuleOp module,
            llvm::function_ref<mlir::LogicalResult()> compile);

} // namespace tosac

#endif // TOSAC_LIB_OUTPUT_BUNDLE_H

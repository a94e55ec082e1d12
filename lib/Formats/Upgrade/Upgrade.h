// Reads the TOSA text of other MLIR versions, from 15 to 24.
//
// MLIR parses an op only in the form of its own version. So the text's TOSA ops
// are moved to a staging dialect, whose ops may have any operands and
// attributes, and after parsing each is built again as this version has it.

#ifndef TOSAC_LIB_FORMATS_UPGRADE_UPGRADE_H
#define TOSAC_LIB_FORMATS_UPGRADE_UPGRADE_H

#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace tosac::upgrade {

/// As long as "tosa", so that every place in the text keeps its column.
inline constexpr llvm::StringLiteral stagingDialectName = "TOSA";

void loadStagingDialect(mlir::MLIRContext &context);

/// `text` with its TOSA ops in the staging dialect, and with the constants that
/// MLIR 22 spells otherwise respelled.
std::string stageText(llvm::StringRef text);

/// The offset of the quote that closes the string that opens at `at`, or of the
/// end of its line or of the text.
size_t findStringEnd(llvm::StringRef text, size_t at);

/// Replaces each staged op. The module is unverified before and after, and an
/// op that TOSA 1.0 lacks becomes an unregistered one.
mlir::LogicalResult upgradeStagedOps(mlir::ModuleOp module);

} // namespace tosac::upgrade

#endif // TOSAC_LIB_FORMATS_UPGRADE_UPGRADE_H

// Tells the files that any release has written from other people's.

#ifndef TOSAC_LIB_OUTPUT_RECOGNIZE_H
#define TOSAC_LIB_OUTPUT_RECOGNIZE_H

#include "llvm/ADT/StringRef.h"

#include <set>
#include <string>

namespace tosac {

constexpr llvm::StringLiteral bundleManifestName = "manifest.json";
constexpr llvm::StringLiteral bundleHeaderName = "model.h";

/// The first bytes of a weight file.
constexpr llvm::StringLiteral weightFileMagic = "TOSAWGTS";

bool isGeneratedHeader(llvm::StringRef text);

/// The names of a bundle's files, the manifest's own among them. None if
/// `manifest` is not the text of one.
std::set<std::string> listBundleFiles(llvm::StringRef manifest);

} // namespace tosac

#endif // TOSAC_LIB_OUTPUT_RECOGNIZE_H

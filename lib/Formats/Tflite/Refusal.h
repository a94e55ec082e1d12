// A file can be wrong at almost every step of every operator, so the code in
// this folder throws. Nothing is thrown through MLIR, or out of the folder.

#ifndef TOSAC_LIB_FORMATS_TFLITE_REFUSAL_H
#define TOSAC_LIB_FORMATS_TFLITE_REFUSAL_H

#include "llvm/ADT/Twine.h"

#include <string>

namespace tosac::tflite {

/// One operator cannot be translated. The rest of the model still is.
struct Refusal {
  /// Whether the operator is valid, and it is this reader that lacks the form.
  bool isLacking;
  /// Follows the operator's name.
  std::string reason;
};

/// The file as a whole is damaged or past a limit.
struct FileError {
  std::string message;
};

/// `form` is such as "on string tensors".
[[noreturn]] inline void lack(const llvm::Twine &form) {
  throw Refusal{true, form.str()};
}

/// `reason` is such as "needs a constant size".
[[noreturn]] inline void refuse(const llvm::Twine &reason) {
  throw Refusal{false, reason.str()};
}

inline void require(bool holds, const llvm::Twine &reason) {
  if (!holds)
    refuse(reason);
}

[[noreturn]] inline void reportDamage(const llvm::Twine &what) {
  throw FileError{
      ("the .tflite file is damaged: " + what + "; copy or export it again")
          .str()};
}

} // namespace tosac::tflite

#endif // TOSAC_LIB_FORMATS_TFLITE_REFUSAL_H

// NumPy's .npy files.

#ifndef TOSAC_LIB_SUPPORT_NPY_H
#define TOSAC_LIB_SUPPORT_NPY_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <string>
#include <vector>

namespace tosac {

/// An element type, by NumPy's letter and size.
struct NpyType {
  enum Kind : char {
    Bool = 'b',
    Signed = 'i',
    Unsigned = 'u',
    Float = 'f',
    Raw = 'V',
  };
  Kind kind;
  unsigned bytes;

  /// What NumPy calls it, such as "float32".
  std::string getName() const;

  bool operator==(const NpyType &) const = default;
};

struct NpyArray {
  NpyType type;
  std::vector<int64_t> shape;
  /// Row-major and little-endian, whatever the file was.
  std::string data;
};

/// Parses versions 1 to 3, in either element order and either byte order.
llvm::Expected<NpyArray> parseNpy(llvm::StringRef bytes);

/// Reads and parses a file. An error begins with the path.
llvm::Expected<NpyArray> readNpy(llvm::StringRef path);

/// The bytes of a file that holds `array`.
std::string serializeNpy(const NpyArray &array);

} // namespace tosac

#endif // TOSAC_LIB_SUPPORT_NPY_H

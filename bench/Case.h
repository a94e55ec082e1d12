// A model with inputs and the results that they must give.

#ifndef TOSAC_BENCH_CASE_H
#define TOSAC_BENCH_CASE_H

#include "lib/Support/Npy.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace tosac {

struct Case {
  std::string name;
  std::string model;
  std::vector<NpyArray> inputs;
  std::vector<NpyArray> expected;
  /// For float32 results, as in `numpy.isclose`.
  double rtol = 0, atol = 0;

  /// Whether `bytes` are right for result number `index`.
  bool accepts(size_t index, llvm::StringRef bytes) const;
};

/// Reads `folder` if it is a case, and otherwise the cases in its subfolders.
/// docs/benchmarks.md gives the layout.
llvm::Expected<std::vector<Case>> readCases(llvm::StringRef folder);

} // namespace tosac

#endif // TOSAC_BENCH_CASE_H

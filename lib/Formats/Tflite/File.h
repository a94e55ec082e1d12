// A verified .tflite file: its tables by checked index, and its tensors' data.

#ifndef TOSAC_LIB_FORMATS_TFLITE_FILE_H
#define TOSAC_LIB_FORMATS_TFLITE_FILE_H

#include "lib/Formats/Tflite/Refusal.h"
#include "lib/Formats/Tflite/Tensor.h"

#include "llvm/Support/Endian.h"

namespace tosac::tflite {

/// Tables can be shared and graphs called many times, so a small file can
/// describe a huge model. All that is made from it is counted here first.
class Budget {
public:
  explicit Budget(uint64_t fileBytes)
      : bytesLeft(16 * fileBytes + (64 << 20)) {}

  void spendBytes(uint64_t count, uint64_t bytesEach = 1);
  void spendOp();

private:
  uint64_t bytesLeft;
  uint64_t ops = 0;
};

class File {
public:
  /// `bytes` must be aligned to 8, and outlive this object.
  File(mlir::MLIRContext &context, llvm::StringRef bytes);

  const fb::Model &getModel() const { return *model; }
  const fb::Graph &getGraph(int64_t index) const;
  const fb::Tensor &getTensor(const fb::Graph &graph, int64_t index) const;

  fb::BuiltinOperator getCode(const fb::Operator &op) const;
  /// The name of a builtin or custom operator.
  std::string getName(const fb::Operator &op) const;
  llvm::StringRef getCustomOptions(const fb::Operator &op);

  /// The type and quantisation of `tensor`, with no value.
  Tensor describe(const fb::Graph &graph, const fb::Tensor &tensor);
  /// The shape that was saved with `tensor`.
  Extents getSavedShape(const fb::Tensor &tensor);
  /// The same, with its open extents.
  Extents getOpenShape(const fb::Tensor &tensor);
  /// The elements of `tensor`, dense and as `Tensor` holds them. Null if it is
  /// not a constant.
  mlir::DenseElementsAttr getData(const fb::Tensor &tensor);

  llvm::StringRef read(const flatbuffers::String *text);
  template <typename T>
  Extents read(const flatbuffers::Vector<T> *numbers) {
    if (!numbers)
      return {};
    budget.spendBytes(numbers->size(), sizeof(T));
    // A vector is only sure to be aligned to 4 bytes.
    Extents values;
    for (size_t i = 0; i < numbers->size(); ++i)
      values.push_back(llvm::support::endian::read<T, llvm::endianness::little>(
          numbers->Data() + i * sizeof(T)));
    return values;
  }

  Budget budget;

private:
  llvm::StringRef getOutside(uint64_t offset, uint64_t size) const;
  void readBlockScales(const fb::Graph &graph,
                       const fb::BlockQuantization &blocks, Tensor &tensor);
  std::vector<char> densify(const fb::Sparsity &sparsity,
                            llvm::ArrayRef<int64_t> shape, size_t width,
                            llvm::ArrayRef<char> stored);

  mlir::MLIRContext &context;
  llvm::StringRef bytes;
  const fb::Model *model;
  /// By buffer, the file's type and ours, and sparsity.
  llvm::DenseMap<std::tuple<uint64_t, int, mlir::Type, const fb::Sparsity *>,
                 mlir::DenseElementsAttr>
      constants;
};

} // namespace tosac::tflite

#endif // TOSAC_LIB_FORMATS_TFLITE_FILE_H

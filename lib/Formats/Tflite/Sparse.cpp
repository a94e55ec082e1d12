// A sparse tensor is a tree with a level for each axis, and one more for each
// axis that is cut into blocks. A dense level has every child; a compressed one
// lists them. The leaves, in order, are the stored elements.

#include "lib/Formats/Tflite/File.h"

#include <cstring>
#include <numeric>

using namespace mlir;

namespace tosac::tflite {
namespace {

struct SparseTreeLevel {
  bool isCompressed;
  int64_t size, stride;
  Extents segments, indices;
};

struct SparseTree {
  SmallVector<SparseTreeLevel> levels;
  size_t width;
  ArrayRef<char> stored;
  std::vector<char> dense;
  Budget &budget;

  /// `node` counts along its level; `offset` is its first dense element.
  void visit(size_t depth, int64_t node, int64_t offset) {
    if (depth == levels.size()) {
      if (stored.size() < width)
        reportDamage("a sparse tensor has too few elements");
      std::memcpy(&dense[offset * width], stored.data(), width);
      stored = stored.drop_front(width);
      return;
    }
    budget.spendBytes(1);
    const SparseTreeLevel &level = levels[depth];
    if (!level.isCompressed) {
      for (int64_t i = 0; i < level.size; ++i)
        visit(depth + 1, node * level.size + i, offset + i * level.stride);
      return;
    }
    if (node + 1 >= std::ssize(level.segments))
      reportDamage("a sparse tensor has too few segments");
    for (int64_t i = level.segments[node]; i < level.segments[node + 1]; ++i) {
      if (i < 0 || i >= std::ssize(level.indices) || level.indices[i] < 0 ||
          level.indices[i] >= level.size)
        reportDamage("a sparse tensor has an index out of range");
      visit(depth + 1, i, offset + level.indices[i] * level.stride);
    }
  }
};

} // namespace

static Extents readSparseIndices(File &file, fb::Indices kind,
                                 const void *table) {
  if (table && kind == fb::Indices::Ints)
    return file.read(static_cast<const fb::Ints *>(table)->values());
  if (table && kind == fb::Indices::Shorts)
    return file.read(static_cast<const fb::Shorts *>(table)->values());
  if (table && kind == fb::Indices::Bytes)
    return file.read(static_cast<const fb::Bytes *>(table)->values());
  return {};
}

std::vector<char> File::densify(const fb::Sparsity &sparsity,
                                ArrayRef<int64_t> shape, size_t width,
                                ArrayRef<char> stored) {
  Extents order = read(sparsity.order());
  Extents blockAxes = read(sparsity.block_axes());
  int64_t rank = shape.size();
  Extents axes(rank + blockAxes.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (std::ssize(blockAxes) > rank || !sparsity.levels() ||
      sparsity.levels()->size() != axes.size() ||
      !std::is_permutation(order.begin(), order.end(), axes.begin(),
                           axes.end()))
    reportDamage("a sparse tensor's levels do not fit its shape");

  Extents sizes(shape), strides;
  for (int64_t axis = 0; axis < rank; ++axis)
    strides.push_back(multiplyExtents(shape.drop_front(axis + 1)));
  for (auto [i, axis] : llvm::enumerate(blockAxes)) {
    size_t level = llvm::find(order, rank + int64_t(i)) - order.begin();
    int64_t block = sparsity.levels()->Get(level)->size();
    if (axis < 0 || axis >= rank || block < 1 || sizes[axis] % block != 0)
      reportDamage("a sparse tensor's blocks do not fit its shape");
    sizes.push_back(block);
    strides.push_back(int64_t{strides[axis]});
    sizes[axis] /= block;
    strides[axis] *= block;
  }

  SparseTree tree{.width = width,
                  .stored = stored,
                  .dense = std::vector<char>(multiplyExtents(shape) * width),
                  .budget = budget};
  for (auto [i, axis] : llvm::enumerate(order)) {
    const fb::SparseLevel &level = *sparsity.levels()->Get(i);
    tree.levels.push_back(
        {level.is_compressed(), sizes[axis], strides[axis],
         readSparseIndices(*this, level.segments_type(), level.segments()),
         readSparseIndices(*this, level.indices_type(), level.indices())});
  }
  tree.visit(0, 0, 0);
  return std::move(tree.dense);
}

} // namespace tosac::tflite

#include "lib/Rewrite/Shared/Movement.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace tosac;

Extents tosac::withExtent(ArrayRef<int64_t> shape, int axis, int64_t extent) {
  Extents result(shape);
  result[axis] = extent;
  return result;
}

Value tosac::regroup(TosaBuilder &builder, Value input, ArrayRef<int64_t> view,
                     ArrayRef<int32_t> permutation, ArrayRef<int64_t> result) {
  // A run is a stretch of axes that stay together, whatever axes of 1 lie
  // between.
  struct Run {
    int32_t first, last;
    int64_t extent;
  };
  SmallVector<Run> runs;
  for (int32_t axis : permutation) {
    if (view[axis] == 1)
      continue;
    if (!runs.empty() && runs.back().last < axis &&
        multiplyExtents(view.slice(runs.back().last + 1,
                                   axis - runs.back().last - 1)) == 1) {
      runs.back().last = axis;
      runs.back().extent = multiplyExtents({runs.back().extent, view[axis]});
    } else {
      runs.push_back({axis, axis, view[axis]});
    }
  }
  if (runs.size() < 2)
    return builder.reshape(input, result);

  Extents merged(runs.size());
  SmallVector<int32_t> order;
  for (const Run &run : runs) {
    order.push_back(llvm::count_if(
        runs, [&](const Run &other) { return other.first < run.first; }));
    merged[order.back()] = run.extent;
  }
  return builder.reshape(
      builder.transpose(builder.reshape(input, merged), order), result);
}

Value tosac::subsample(TosaBuilder &builder, Value input,
                       ArrayRef<Sampling> samplings, Value fill) {
  Extents result(getExtents(input));
  bool isStrided = false;
  for (auto [axis, first, count, step] : samplings) {
    result[axis] = count;
    if (count == 1 || step == 1)
      continue;
    isStrided = true;
    int64_t extent = getExtents(input)[axis];
    input = builder.resizeAxis(input, axis, 0,
                               llvm::alignTo(extent, step) - extent, fill);
  }

  // Each strided axis is viewed as cells of one step. An axis that is taken
  // whole joins the one before it.
  Extents view, start, size;
  auto addAxis = [&](int64_t extent, int64_t first, int64_t count) {
    if (isStrided && count == extent && !view.empty()) {
      for (int64_t *value : {&view.back(), &start.back(), &size.back()})
        *value = multiplyExtents({*value, extent});
      return;
    }
    if (isStrided && extent == 1)
      return;
    view.push_back(extent);
    start.push_back(first);
    size.push_back(count);
  };
  for (auto [axis, extent] : llvm::enumerate(getExtents(input))) {
    if (samplings.empty() || samplings.front().axis != static_cast<int>(axis)) {
      addAxis(extent, 0, extent);
      continue;
    }
    auto [_, first, count, step] = samplings.consume_front();
    if (count == 1 || step == 1) {
      addAxis(extent, first, count);
      continue;
    }
    addAxis(extent / step, first / step, count);
    addAxis(step, first % step, 1);
  }
  return builder.reshape(
      builder.slice(builder.reshape(input, view), start, size), result);
}

Value tosac::interleaveParts(TosaBuilder &builder, ArrayRef<Value> parts,
                             int axis) {
  if (parts.size() == 1)
    return parts.front();
  ArrayRef<int64_t> shape = getExtents(parts.front());
  Extents rows{multiplyExtents(shape.take_front(axis + 1)),
               multiplyExtents(shape.drop_front(axis + 1))};
  auto flat = llvm::map_to_vector(
      parts, [&](Value part) { return builder.reshape(part, rows); });
  return builder.reshape(builder.concat(flat, 1),
                         withExtent(shape, axis, shape[axis] * parts.size()));
}

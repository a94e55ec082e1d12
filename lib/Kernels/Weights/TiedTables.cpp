#include "lib/Kernels/Weights/TiedTables.h"

#include "lib/Lowering/Emitter.h"

using namespace mlir;

namespace tosac::kernel {

/// A packed row is slower to read, which a small table does not repay.
static constexpr int64_t kMinTiedElements = 1 << 16;

TiedTables::TiedTables(Block &block) : block(block) {
  block.walk([&](tensor::ExtractOp read) {
    std::optional<Constant> table = getConstant(read.getTensor());
    if (table && table->getShape().size() > 1 && !table->isSplat() &&
        table->size() > kMinTiedElements)
      reads.emplace_back(read, *table);
  });
}

bool TiedTables::hasOneOfSize(int64_t elements) const {
  return llvm::any_of(
      reads, [&](const auto &read) { return read.second.size() == elements; });
}

/// Whether packing only moves the codes, and adds one number to integers.
static bool keepsCodes(const Filters &filters, const Packing &packing) {
  Type code = filters.formula.codes.constant.getElementType();
  return packing.runs == 1 && !packing.schedule &&
         (packing.coding || filters.formula.steps.empty()) &&
         (code.isInteger() ? packing.element.isInteger()
                           : packing.element == code);
}

/// By value, since one may be a folded transpose of the other.
static bool hasFiltersAsRows(const Constant &table, const Filters &filters) {
  Type element = table.getElementType();
  if (element != filters.formula.codes.constant.getElementType() ||
      table.getShape().take_back(2) !=
          ArrayRef<int64_t>{filters.channels, filters.size()} ||
      table.size() != filters.channels * filters.size())
    return false;
  constexpr int64_t kRowsAtOnce = 16;
  Filters rows = Filters::dense(table, filters.channels, false);
  for (int64_t first = 0; first < filters.channels; first += kRowsAtOnce) {
    int64_t count = std::min(kRowsAtOnce, filters.channels - first);
    std::string own(count * filters.size() * getElementBytes(element), 0),
        other = own;
    rows.interleave(first, {count, count}, own.data());
    filters.interleave(first, {count, count}, other.data());
    if (own != other)
      return false;
  }
  return true;
}

/// Where `pack` puts a weight, counted in the packing's elements.
static Value locatePacked(lowering::Emitter &b, const Packing &packing,
                          Value channel, Value step) {
  const Panels &panels = packing.panels;
  int64_t bits = packing.element.getIntOrFloatBitWidth(),
          groups = packing.coding ? packing.coding->groups : 1,
          parameters =
              packing.coding ? packing.coding->parameterBits() / bits : 0;
  Value lane = b.remainder(channel, panels.width),
        first = b.subtract(channel, lane),
        lanes = b.constant(channel.getType(), panels.width);
  if (Lanes rest = panels.restLanes(); rest.count) {
    Value isRest = b.compare(lowering::Emitter::Predicate::uge, channel,
                             panels.wholePanels() * panels.width);
    lane = b.select(isRest, b.subtract(channel, panels.restStart()), lane);
    lanes = b.select(isRest, rest.count, lanes);
  }
  if (bits == 4) {
    int64_t half = panels.unit / 2;
    Value inUnit = b.remainder(lane, panels.unit);
    lane = b.add(b.subtract(lane, inUnit),
                 b.add(b.multiply(b.remainder(inUnit, half), 2),
                       b.divide(inUnit, half)));
  }
  Value inStep = b.remainder(step, packing.depth),
        row = b.subtract(step, inStep);
  if (packing.splitsPairs)
    inStep = b.add(b.divide(inStep, 2), b.multiply(b.remainder(inStep, 2), 2));
  if (parameters) {
    Value group = b.divide(step, packing.filterSize() / groups);
    row = b.add(row, b.multiply(b.add(group, 1), parameters));
  }
  Value panel = b.multiply(first, packing.filterSize() + groups * parameters);
  return b.add(b.add(panel, b.multiply(row, lanes)),
               b.add(b.multiply(lane, packing.depth), inStep));
}

/// The value of `read`, from the table's rows in `packed`.
static Value readPacked(tensor::ExtractOp read, Value packed,
                        const Packing &packing, int64_t zeroPoint) {
  lowering::Emitter b(read.getLoc(), read);
  // A 32-bit CPU would call its library to divide longer numbers.
  Type number = b.getIntegerType(2 * packing.bytes() <= INT32_MAX ? 32 : 64);
  ValueRange at = read.getIndices().take_back(2);
  Value channel = b.convert(at[0], number);
  Value position = locatePacked(b, packing, channel, b.convert(at[1], number));
  bool isHalfByte = packing.element.isInteger(4);
  Value code =
      b.extract(packed, b.convert(b.divide(position, isHalfByte ? 2 : 1),
                                  b.getIndexType()));
  if (!read.getType().isInteger())
    return code;
  code = b.convert(code, number, /*isUnsigned=*/isHalfByte);
  if (isHalfByte) {
    Value shift = b.multiply(b.remainder(position, 2), 4);
    code = b.remainder(b.make<arith::ShRUIOp>(code, shift), 16);
  }
  return b.convert(b.add(code, zeroPoint - packing.offset), read.getType());
}

void TiedTables::redirect(const Filters &filters, const Packing &packing,
                          WeightStore &store) {
  if (!keepsCodes(filters, packing))
    return;
  llvm::erase_if(reads, [&](auto &entry) {
    auto &[read, table] = entry;
    if (!hasFiltersAsRows(table, filters))
      return false;
    auto b = OpBuilder::atBlockBegin(&block);
    Type element =
        packing.element.isInteger(4) ? b.getI8Type() : packing.element;
    auto view = DenseResourceElementsAttr::get(
        RankedTensorType::get(packing.bytes() / getElementBytes(element),
                              element),
        cast<DenseResourceElementsAttr>(store.get(filters, packing))
            .getRawHandle());
    Value packed = arith::ConstantOp::create(b, read.getLoc(), view);
    read.replaceAllUsesWith(
        readPacked(read, packed, packing, filters.zeroPoint));
    read.erase();
    return true;
  });
}

} // namespace tosac::kernel

// Nothing in a .tosa file is followed before it has passed these checks.

#include "lib/Formats/FlatbufferEncoding.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tosac;

namespace {

using flatbuffers::Table;
using TableList = flatbuffers::Vector<flatbuffers::Offset<Table>>;

/// Looks at single fields of a file that has not been verified as a whole.
class CautiousReader {
public:
  CautiousReader(const uint8_t *data, size_t size)
      : data(data), size(size), verifier(data, size, 64, UINT32_MAX) {}

  const Table *getRoot() {
    flatbuffers::uoffset_t offset = verifier.VerifyOffset(0);
    return offset ? reinterpret_cast<const Table *>(data + offset) : nullptr;
  }

  /// Null if it is absent or damaged.
  const fb::Version *getVersion() {
    const auto *version =
        follow<fb::Version>(getRoot(), fb::TosaGraph::VT_VERSION);
    return version && version->Verify(verifier) ? version : nullptr;
  }

  /// Lists may be shared, so a small file can describe billions of entries and
  /// keep FlatBuffers' verifier busy for hours. Unshared, each takes 4 bytes.
  bool hasPlausibleLists() {
    for (const Table *region : count(getRoot(), fb::TosaGraph::VT_REGIONS))
      for (const Table *block : count(region, fb::TosaRegion::VT_BLOCKS)) {
        count(block, fb::TosaBasicBlock::VT_INPUTS);
        count(block, fb::TosaBasicBlock::VT_OUTPUTS);
        count(block, fb::TosaBasicBlock::VT_TENSORS);
        count(block, fb::TosaBasicBlock::VT_SHAPES);
        for (const Table *op : count(block, fb::TosaBasicBlock::VT_OPERATORS)) {
          count(op, fb::TosaOperator::VT_INPUTS);
          count(op, fb::TosaOperator::VT_OUTPUTS);
        }
      }
    return entries <= size;
  }

private:
  template <typename T>
  const T *follow(const Table *table, flatbuffers::voffset_t field) {
    if (!table || !table->VerifyTableStart(verifier) || !verifier.EndTable() ||
        !table->VerifyOffset(verifier, field))
      return nullptr;
    return table->GetPointer<const T *>(field);
  }

  /// Counts a list's entries, and returns them while the count is plausible.
  std::vector<const Table *> count(const Table *table,
                                   flatbuffers::voffset_t field) {
    const auto *list = follow<TableList>(table, field);
    if (!list || !verifier.VerifyVector(list))
      return {};
    entries += list->size();
    if (entries > size)
      return {};
    return {list->begin(), list->end()};
  }

  const uint8_t *data;
  size_t size;
  flatbuffers::Verifier verifier;
  uint64_t entries = 0;
};

} // namespace

static LogicalResult checkVersion(const ModelFile &file,
                                  const fb::Version &version) {
  int major = version._major(), minor = version._minor();
  // `_draft()` would load any byte as a bool.
  bool isDraft = reinterpret_cast<const Table &>(version).GetField<uint8_t>(
                     fb::Version::VT__DRAFT, 1) != 0;
  if (major == 1 && (minor == 0 || (minor == 1 && isDraft)))
    return success();
  return file.refuse() << llvm::formatv(
                              "this is TOSA {0}.{1}.{2}{3}, and only 1.0 and "
                              "the 1.1 draft are read; export the model again "
                              "with a converter that writes TOSA 1.0",
                              major, minor, version._patch(),
                              isDraft ? " (draft)" : "")
                              .str();
}

const fb::TosaGraph *tosac::verifyFlatbuffer(const ModelFile &file) {
  const auto *data = file.bytes.bytes_begin();
  // A larger file keeps its tensors' data after the flatbuffer proper.
  size_t size =
      std::min<size_t>(file.bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  CautiousReader cautious(data, size);
  // Other versions have other tables, which would fail as damaged.
  const fb::Version *version = cautious.getVersion();
  if (version && failed(checkVersion(file, *version)))
    return nullptr;

  flatbuffers::Verifier verifier(data, size, 64, UINT32_MAX);
  if (version && cautious.hasPlausibleLists() &&
      fb::VerifyTosaGraphBuffer(verifier))
    return fb::GetTosaGraph(data);
  file.refuse() << "the .tosa file is damaged or cut short at " << size
                << " bytes; copy or export it again";
  return nullptr;
}

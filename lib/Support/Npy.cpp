#include "lib/Support/Npy.h"

#include "lib/Support/Files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <optional>

using namespace llvm;
using namespace tosac;

static constexpr StringLiteral npyMagic = "\x93NUMPY";
static constexpr uint64_t maxNpyBytes = uint64_t{4} << 30;
static constexpr size_t maxNpyRank = 64; // NumPy's own limit.

std::string NpyType::getName() const {
  if (kind == Bool)
    return "bool";
  StringRef family = kind == Signed     ? "int"
                     : kind == Unsigned ? "uint"
                     : kind == Float    ? "float"
                                        : "void";
  return (family + Twine(8 * bytes)).str();
}

static Error damagedNpy(const Twine &cause) {
  return createStringError(cause + "; save it again with numpy.save");
}

namespace {

struct NpyHeader {
  NpyType type;
  bool bigEndian;
  bool fortranOrder;
  std::vector<int64_t> shape;
};

/// Reads the Python literal {'descr': '<f4', 'fortran_order': False, 'shape':
/// (2, 3)}, whose keys may come in any order.
class NpyHeaderParser {
public:
  explicit NpyHeaderParser(StringRef text) : text(text), rest(text) {}

  Expected<NpyHeader> parse() {
    if (!consume("{"))
      return expected("'{'");
    while (!consume("}")) {
      if (Error error = parseEntry())
        return error;
      if (!consume(",") && !rest.starts_with("}"))
        return expected("',' or '}'");
    }
    if (seen.size() != 3)
      return damagedNpy("its header lacks 'descr', 'fortran_order' or 'shape'");
    return header;
  }

private:
  Error expected(StringRef what) const {
    return damagedNpy("expected " + what + " at byte " +
                      Twine(text.size() - rest.size()) + " of its header");
  }

  bool consume(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  std::optional<StringRef> parseString() {
    for (StringRef quote : {"'", "\""}) {
      if (!consume(quote))
        continue;
      StringRef value;
      std::tie(value, rest) = rest.split(quote);
      return value;
    }
    return std::nullopt;
  }

  Error parseEntry() {
    std::optional<StringRef> key = parseString();
    if (!key || !consume(":") || is_contained(seen, *key))
      return expected("a new key");
    seen.push_back(*key);
    if (*key == "descr")
      return parseType();
    if (*key == "shape")
      return parseShape();
    if (*key != "fortran_order")
      return expected("'descr', 'fortran_order' or 'shape'");
    header.fortranOrder = consume("True");
    if (!header.fortranOrder && !consume("False"))
      return expected("True or False");
    return Error::success();
  }

  Error parseType() {
    StringRef name = parseString().value_or("");
    header.bigEndian = name.starts_with(">");
    name = name.ltrim("<>|=");
    unsigned bytes;
    if (name.empty() || !StringRef("biufV").contains(name.front()) ||
        name.drop_front().getAsInteger(10, bytes) || !isPowerOf2_32(bytes) ||
        bytes > (name.front() == 'b' ? 1 : 8))
      return createStringError(
          "its elements are not booleans, integers or floats of at most 64 "
          "bits; convert the array with astype and save it again");
    header.type = {static_cast<NpyType::Kind>(name.front()), bytes};
    return Error::success();
  }

  Error parseShape() {
    if (!consume("("))
      return expected("'('");
    while (!consume(")")) {
      int64_t size;
      if (rest.consumeInteger(10, size) || size < 0)
        return expected("a size");
      if (header.shape.size() == maxNpyRank)
        return damagedNpy("its rank is above " + Twine(maxNpyRank));
      header.shape.push_back(size);
      consume("L"); // Python 2 marked its long integers.
      if (!consume(",") && !rest.starts_with(")"))
        return expected("',' or ')'");
    }
    return Error::success();
  }

  StringRef text;
  StringRef rest;
  std::vector<StringRef> seen;
  NpyHeader header = {};
};

} // namespace

/// Takes the magic number, version and header off the front of `bytes`.
static Expected<NpyHeader> consumeNpyHeader(StringRef &bytes) {
  if (bytes.starts_with("PK"))
    return createStringError("it is a zip archive, such as an .npz file; save "
                             "each array with numpy.save");
  if (!bytes.consume_front(npyMagic))
    return createStringError(
        "it is not an .npy file; write the array with numpy.save");
  if (bytes.size() < 6)
    return damagedNpy("it ends inside its header");
  unsigned version = static_cast<uint8_t>(bytes[0]);
  if (version < 1 || version > 3)
    return damagedNpy("it has format version " + Twine(version) +
                      ", but only 1 to 3 are known");
  size_t length = version == 1 ? support::endian::read16le(bytes.data() + 2)
                               : support::endian::read32le(bytes.data() + 2);
  bytes = bytes.drop_front(version == 1 ? 4 : 6);
  if (bytes.size() < length)
    return damagedNpy("it ends inside its header");
  StringRef text = bytes.take_front(length);
  bytes = bytes.drop_front(length);
  return NpyHeaderParser(text).parse();
}

static std::string transposeFromFortran(StringRef data, ArrayRef<int64_t> shape,
                                        size_t elementBytes) {
  std::string result;
  result.reserve(data.size());
  std::vector<int64_t> index(shape.size());
  while (result.size() < data.size()) {
    size_t offset = 0;
    for (size_t axis : reverse(seq(shape.size())))
      offset = offset * shape[axis] + index[axis];
    result += data.substr(offset * elementBytes, elementBytes);
    for (size_t axis : reverse(seq(shape.size()))) {
      if (++index[axis] < shape[axis])
        break;
      index[axis] = 0;
    }
  }
  return result;
}

Expected<NpyArray> tosac::parseNpy(StringRef bytes) {
  Expected<NpyHeader> header = consumeNpyHeader(bytes);
  if (!header)
    return header.takeError();

  size_t elementBytes = header->type.bytes;
  uint64_t bound = elementBytes;
  for (uint64_t size : header->shape)
    bound = SaturatingMultiply(bound, std::max<uint64_t>(size, 1));
  if (bound > maxNpyBytes)
    return createStringError("its shape is past the limit of " +
                             Twine(maxNpyBytes) +
                             " bytes for one array; use a smaller one");
  uint64_t needed = is_contained(header->shape, 0) ? 0 : bound;
  if (bytes.size() != needed)
    return damagedNpy("its shape needs " + Twine(needed) +
                      " bytes of data, but it holds " + Twine(bytes.size()));

  NpyArray array{header->type, header->shape,
                 header->fortranOrder
                     ? transposeFromFortran(bytes, header->shape, elementBytes)
                     : bytes.str()};
  if (header->bigEndian)
    for (auto it = array.data.begin(); it != array.data.end();
         it += elementBytes)
      std::reverse(it, it + elementBytes);
  if (array.type.kind == NpyType::Bool)
    for (char &byte : array.data)
      byte = byte != 0;
  return array;
}

Expected<NpyArray> tosac::readNpy(StringRef path) {
  auto buffer = readFile(path, maxNpyBytes);
  if (!buffer)
    return buffer.takeError();
  Expected<NpyArray> array = parseNpy((*buffer)->getBuffer());
  if (!array)
    return createStringError((*buffer)->getBufferIdentifier() + ": " +
                             toString(array.takeError()));
  return array;
}

std::string tosac::serializeNpy(const NpyArray &array) {
  bool hasOrder = array.type.bytes > 1 || array.type.kind == NpyType::Raw;
  std::string header;
  raw_string_ostream stream(header);
  stream << "{'descr': '" << (hasOrder ? '<' : '|')
         << static_cast<char>(array.type.kind) << array.type.bytes
         << "', 'fortran_order': False, 'shape': (";
  interleaveComma(array.shape, stream);
  stream << (array.shape.size() == 1 ? ",), }" : "), }");

  // The data starts at a multiple of 64, after a newline.
  size_t prefixBytes = npyMagic.size() + 4;
  header.resize(alignTo(prefixBytes + header.size() + 1, 64) - prefixBytes,
                ' ');
  header.back() = '\n';
  char versionAndLength[4] = {1, 0};
  support::endian::write16le(versionAndLength + 2, header.size());
  return (npyMagic + StringRef(versionAndLength, 4) + header + array.data)
      .str();
}

// Edits to a model's text. None moves the text around it.

#include "lib/Formats/Upgrade/Upgrade.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;

namespace tosac::upgrade {

size_t findStringEnd(StringRef text, size_t at) {
  at = text.find_first_of("\"\\\n", at + 1);
  while (at != StringRef::npos && text[at] == '\\')
    at = text.find_first_of("\"\\\n", at + 2);
  return std::min(at, text.size());
}

/// Whether `rest`, which follows a string, opens the operands of a generic op.
/// In a location, a name's bracket holds another location.
static bool opensOperands(StringRef rest) {
  rest = rest.ltrim();
  return rest.consume_front("(") &&
         (rest.ltrim().starts_with("%") || rest.ltrim().starts_with(")"));
}

/// Whether `rest` goes on as in `> : tensor<4x8xi1>`, with `count` elements.
static bool declaresBools(StringRef rest, uint64_t count) {
  for (StringRef token : {">", ":", "tensor<"})
    if (rest = rest.ltrim(); !rest.consume_front(token))
      return false;
  uint64_t elements = 1, extent = 0;
  while (!rest.consumeInteger(10, extent) && rest.consume_front("x"))
    elements = llvm::SaturatingMultiply(elements, extent);
  return rest.starts_with("i1>") && elements == count;
}

/// In hex, LLVM 24 writes a byte for each i1, and MLIR 22 reads a bit. `digits`
/// has room for the closing quote after them.
static void packBools(StringRef bytes, MutableArrayRef<char> digits) {
  std::vector<uint8_t> bits(llvm::divideCeil(bytes.size() / 2, 8));
  for (size_t i = 0; i < bytes.size() / 2; ++i) {
    StringRef byte = bytes.substr(2 * i, 2);
    if (!llvm::all_of(byte, llvm::isHexDigit))
      return;
    bits[i / 8] |= (byte != "00") << (i % 8);
  }
  llvm::fill(digits, ' ');
  llvm::copy(llvm::toHex(bits) + '"', digits.begin());
}

static bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || StringRef("_.$#!@%^").contains(c);
}

std::string stageText(StringRef text) {
  std::string staged = text.str();
  auto overwrite = [&](size_t at, StringRef word) {
    llvm::copy(word, &staged[at]);
  };
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    StringRef rest = text.substr(at);
    if (rest.starts_with("//")) {
      end = text.find_first_of("\r\n", at);
    } else if (rest.starts_with("\"")) {
      end = findStringEnd(text, at) + 1;
      StringRef content = text.slice(at + 1, end - 1), after = text.substr(end);
      if (content.starts_with("tosa.") && opensOperands(after))
        overwrite(at + 1, stagingDialectName);
      else if (content.consume_front("0x") && content.size() > 2 &&
               declaresBools(after, content.size() / 2))
        packBools(content, {&staged[at + 3], content.size() + 1});
    } else {
      StringRef word = rest.take_while(isWordCharacter);
      end = at + std::max<size_t>(word.size(), 1);
      if (word.starts_with("tosa.") &&
          !text.substr(end).ltrim().starts_with("="))
        overwrite(at, stagingDialectName);
      // It may list extensions that MLIR 22 lacks, and import drops it anyway.
      // As an attribute of an unknown dialect it is skipped.
      else if (word == "#tosa.target_env")
        overwrite(at, "#skip");
    }
  }
  return staged;
}

} // namespace tosac::upgrade

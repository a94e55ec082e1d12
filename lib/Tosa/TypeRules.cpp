#include "lib/Tosa/TypeRules.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tosac;

namespace {

/// Rows of the specification's tables of supported data types.
struct TypeRows {
  const char *operators;
  /// The types of the tensor operands, the accumulator and the results. `int`
  /// is any integer but i1, and every `T` is one and the same of `choices`.
  const char *pattern;
  const char *choices = "";
  Standard since = Standard::Tosa10;
};

struct ParsedTypeRows {
  SmallVector<StringRef> pattern;
  SmallVector<StringRef> choices;
  Standard since;
};

constexpr Standard draft = Standard::Tosa11, exported = Standard::Exported;

constexpr const char *convolutions =
    "conv2d conv3d depthwise_conv2d transpose_conv2d";
constexpr const char *comparisons = "equal greater greater_equal";
constexpr const char *floatFunctions =
    "ceil cos erf exp floor log reciprocal rsqrt sigmoid sin tanh";
constexpr const char *movements = "concat reshape reverse slice tile transpose";
constexpr const char *bitwise = "bitwise_and bitwise_or bitwise_xor";
constexpr const char *shifts =
    "arithmetic_right_shift logical_left_shift logical_right_shift";

constexpr const char *wideFloats = "f16 bf16 f32";
constexpr const char *byteFloats = "f8E4M3FN f8E5M2";
constexpr const char *arithmetic = "i32 f16 bf16 f32";
constexpr const char *numbers = "i8 i16 i32 f16 bf16 f32 f8E4M3FN f8E5M2";
constexpr const char *movable = "i1 i8 i16 i32 f16 bf16 f32 f8E4M3FN f8E5M2";
constexpr const char *pooled = "i8 i16 f16 bf16 f32 f8E4M3FN f8E5M2";
constexpr const char *storable =
    "i1 i4 i8 i16 i32 i48 f16 bf16 f32 f8E4M3FN f8E5M2";

constexpr TypeRows typeTable[] = {
    {"argmax", "T i32", pooled},
    {"argmax", "T i32", "i32", draft},
    {"argmax", "T i64", numbers, draft},
    {"argmax", "i64 i64", "", draft},
    {"argmax", "T int", "int float", exported},

    {"avg_pool2d", "T T T i32 T", "i8 i16"},
    {"avg_pool2d", "T T T f16 T", "f16 f8E4M3FN f8E5M2"},
    {"avg_pool2d", "T T T f32 T", wideFloats},
    {"avg_pool2d", "T T T float T", "float", exported},
    {"max_pool2d", "T T", pooled},

    {convolutions, "i8 T i32 i8 T i32 i32", "i8 i4"},
    {convolutions, "i16 i8 i48 i16 i8 i48 i48"},
    {convolutions, "T T f16 T T f16 f16", "f16 f8E4M3FN f8E5M2"},
    {convolutions, "T T T T T f32 T", wideFloats},
    {convolutions, "T T f32 T T f32 f32", byteFloats, draft},
    {convolutions, "int int T int int int T", "int", exported},
    {convolutions, "T T float T T float float", "float", exported},

    {"matmul", "i8 i8 i8 i8 i32"},
    {"matmul", "i16 i16 i16 i16 i48"},
    {"matmul", "T T T T f16", "f16 f8E4M3FN f8E5M2"},
    {"matmul", "T T T T f32", wideFloats},
    {"matmul", "T T T T f32", byteFloats, draft},
    {"matmul", "T T T T int", "int", exported},
    {"matmul", "T T T T float", "float", exported},

    {"fft2d", "T T T T", "f32"},
    {"fft2d", "T T T T", "f64", exported},
    {"rfft2d", "T T T", "f32"},
    {"rfft2d", "T T T", "f64", exported},

    {floatFunctions, "T T", wideFloats},
    {floatFunctions, "T T", "float", exported},
    {"clamp", "T T", "i8 i16 f16 bf16 f32"},
    {"abs reduce_sum", "T T", arithmetic},
    {"reduce_max reduce_min", "T T", "i8 i16 i32 f16 bf16 f32"},
    {"reduce_product", "T T", wideFloats},
    {"logical_not reduce_all reduce_any", "i1 i1"},
    {"bitwise_not", "T T", "i8 i16 i32"},
    {"bitwise_not", "T T", "i1 int", exported},
    {"clz", "i32 i32"},
    {"clz", "T T", "int", exported},
    {"abs bitwise_not clz reduce_max reduce_min reduce_sum", "i64 i64", "",
     draft},
    {"abs clamp max_pool2d reduce_max reduce_min reduce_product reduce_sum",
     "T T", "int float", exported},
    {"negate", "T T T T", "i8 i16 i32 f16 bf16 f32"},
    {"negate", "T T T T", "i64", draft},
    {"negate", "T T T T", "int float", exported},

    {"add maximum minimum sub", "T T T", arithmetic},
    {"add intdiv maximum minimum sub", "T T T", "i64", draft},
    {"add maximum minimum sub", "T T T", "int float", exported},
    {"intdiv", "T T T", "i32"},
    {"pow", "T T T", wideFloats},
    {"pow", "T T T", "float", exported},
    {"mul", "T T i8 i32", "i8 i16"},
    {"mul", "T T i8 T", arithmetic},
    {"mul", "T T i8 T", "i64", draft},
    {"mul", "T T i8 int", "int", exported},
    {"mul", "T T i8 T", "float", exported},
    {"logical_and logical_or logical_xor", "i1 i1 i1"},
    {bitwise, "T T T", "i8 i16 i32"},
    {bitwise, "T T T", "i64", draft},
    {bitwise, "T T T", "i1 int", exported},
    {shifts, "T T T", "i8 i16 i32"},
    {shifts, "T T T", "i64", draft},
    {shifts, "T T T", "int", exported},
    {comparisons, "T T i1", arithmetic},
    {comparisons, "T T i1", "i64", draft},
    {comparisons, "T T i1", "int float", exported},
    {"equal", "i1 i1 i1", "", exported},
    {"select", "i1 T T T", "i1 i8 i16 i32 f16 bf16 f32"},
    {"select", "i1 T T T", "i64", draft},
    {"select", "i1 T T T", "any", exported},
    {"table", "i8 i8 i8"},
    {"table", "i16 i16 i32"},

    {movements, "T T", movable},
    {movements, "T T", "i64", draft},
    {movements, "T T", "any", exported},
    {"pad", "T T T", movable},
    {"pad", "T T T", "i64", draft},
    {"pad", "T T T", "any", exported},
    {"gather", "T i32 T", numbers},
    {"gather", "T int T", "any", draft},
    {"scatter", "T i32 T T", numbers},
    {"scatter", "T int T T", "any", draft},

    {"resize", "T T", "i8 i16 f16 bf16 f32"},
    {"resize", "i8 i32"},
    {"resize", "i16 i48"},
    {"resize", "T T", "any", exported},

    {"cast", "i1 T", "i8 i16 i32"},
    {"cast", "i8 T", "i1 i16 i32 f16 bf16 f32"},
    {"cast", "i16 T", "i1 i8 i32 f16 bf16 f32"},
    {"cast", "i32 T", "i1 i8 i16 f16 bf16 f32"},
    {"cast", "f16 T", "i8 i16 i32 f32 f8E4M3FN f8E5M2"},
    {"cast", "bf16 T", "i8 i16 i32 f32 f8E4M3FN f8E5M2"},
    {"cast", "f32 T", "i8 i16 i32 f16 bf16 f8E4M3FN f8E5M2"},
    {"cast", "f8E4M3FN T", wideFloats},
    {"cast", "f8E5M2 T", wideFloats},
    {"cast", "i1 T", "i64 f32", draft},
    {"cast", "T i1", "i64 f32", draft},
    {"cast", "i32 i64", "", draft},
    {"cast", "i64 i32", "", draft},
    {"cast", "any any", "", exported},

    {"rescale", "i8 int i8 i8 T T", "i8 i16 i32"},
    {"rescale", "i16 int i8 i16 T T", "i8 i16 i32"},
    {"rescale", "i32 int i8 i32 T T", "i8 i16 i32"},
    {"rescale", "i48 int i8 i48 T T", "i8 i16 i32"},

    {"const", "T", storable},
    {"const", "any", "", draft},
    {"identity", "T T", storable},
    {"identity", "T T", "any", draft},
    // The specification's table has only i8, f16 and f32, but Arm's own
    // recurrent examples keep wider state, and any type can be stored.
    {"variable_read variable_write", "T", storable},
    {"variable_read variable_write", "any", "", draft},
};

} // namespace

Type tosac::getSignlessElementType(Type elementType) {
  if (auto quantised = dyn_cast<quant::QuantizedType>(elementType);
      quantised && quantised.getStorageType())
    elementType = quantised.getStorageType();
  auto integer = dyn_cast<IntegerType>(elementType);
  if (!integer || integer.isSignless())
    return elementType;
  return IntegerType::get(integer.getContext(), integer.getWidth());
}

bool tosac::hasUnsignedStorage(Type elementType) {
  if (auto quantised = dyn_cast<quant::QuantizedType>(elementType))
    return !quantised.isSigned();
  return elementType.isUnsignedInteger();
}

/// MLIR's name for a supported type's storage, and "" for any other type.
static StringRef getTableName(Type elementType) {
  Type type = getSignlessElementType(elementType);

  constexpr std::pair<unsigned, const char *> integers[] = {
      {8, "i8"}, {32, "i32"}, {16, "i16"}, {1, "i1"},
      {4, "i4"}, {48, "i48"}, {64, "i64"}};
  for (auto [width, name] : integers)
    if (type.isInteger(width))
      return name;
  return isa<Float32Type>(type)        ? "f32"
         : isa<Float16Type>(type)      ? "f16"
         : isa<BFloat16Type>(type)     ? "bf16"
         : isa<Float64Type>(type)      ? "f64"
         : isa<Float8E4M3FNType>(type) ? "f8E4M3FN"
         : isa<Float8E5M2Type>(type)   ? "f8E5M2"
                                       : "";
}

bool tosac::isSupportedElementType(Type elementType) {
  return !getTableName(elementType).empty();
}

static ArrayRef<ParsedTypeRows> getTypeRows(StringRef name) {
  static const auto byOperator = [] {
    llvm::StringMap<std::vector<ParsedTypeRows>> result;
    for (const TypeRows &rows : typeTable) {
      ParsedTypeRows parsed{.since = rows.since};
      llvm::SplitString(rows.pattern, parsed.pattern);
      llvm::SplitString(rows.choices, parsed.choices);
      for (StringRef op : llvm::split(rows.operators, ' '))
        result[op].push_back(parsed);
    }
    return result;
  }();
  auto found = byOperator.find(name);
  if (found == byOperator.end())
    return {};
  return found->second;
}

static bool matchesWord(StringRef name, StringRef word) {
  if (word == "int")
    return name.starts_with("i") && name != "i1";
  if (word == "float")
    return name.contains('f');
  return word == "any" || word == name;
}

static bool matchesRows(ArrayRef<StringRef> names, const ParsedTypeRows &rows) {
  if (names.size() != rows.pattern.size())
    return false;
  StringRef chosen;
  for (auto [name, word] : llvm::zip_equal(names, rows.pattern)) {
    if (word == "T" && chosen.empty())
      chosen = name;
    if (!matchesWord(name, word == "T" ? chosen : word))
      return false;
  }
  return chosen.empty() || llvm::any_of(rows.choices, [&](StringRef word) {
           return matchesWord(chosen, word);
         });
}

static SmallVector<StringRef> getTableNames(TypeRange types) {
  SmallVector<StringRef> names;
  for (Type type : types)
    if (!isa<tosa::shapeType>(type))
      names.push_back(getTableName(getElementTypeOrSelf(type)));
  return names;
}

/// Arm's conformance suite counts a rank past that of level 8K as an error.
static std::optional<std::string> findRankViolation(Operation *op) {
  constexpr int64_t maxRank = 6;
  for (TypeRange types :
       {TypeRange(op->getOperands()), TypeRange(op->getResults())})
    for (Type type : types)
      if (auto tensor = dyn_cast<RankedTensorType>(type);
          tensor && tensor.getRank() > maxRank)
        return llvm::formatv(
            "has a tensor of rank {0}, past the {1} of level 8K",
            tensor.getRank(), maxRank);
  return std::nullopt;
}

std::optional<std::string> tosac::findTypeViolation(Operation *op,
                                                    Standard standard) {
  if (standard != Standard::Exported)
    if (std::optional<std::string> violation = findRankViolation(op))
      return violation;
  ArrayRef<ParsedTypeRows> table = getTypeRows(op->getName().stripDialect());
  if (table.empty())
    return std::nullopt;

  SmallVector<StringRef> operands = getTableNames(op->getOperandTypes());
  if (isa<tosa::ConcatOp>(op))
    operands.erase(llvm::unique(operands), operands.end());
  SmallVector<StringRef> results = getTableNames(op->getResultTypes());
  SmallVector<StringRef> names = operands;
  auto accumulator = dyn_cast_if_present<TypeAttr>(
      op->getInherentAttr("acc_type").value_or(Attribute()));
  if (accumulator)
    names.push_back(getTableName(accumulator.getValue()));
  llvm::append_range(names, results);

  if (llvm::any_of(table, [&](const ParsedTypeRows &rows) {
        return rows.since <= standard && matchesRows(names, rows);
      }))
    return std::nullopt;

  std::string message =
      llvm::formatv("has no form that takes ({0}) and gives ({1})",
                    llvm::join(operands, ", "), llvm::join(results, ", "));
  if (accumulator)
    message += (" through an accumulator of " + names[operands.size()]).str();
  return message;
}

#include "lib/Offload/DriverHeader.h"
#include "lib/Support/Json.h"
#include "lib/Target/Driver/Driver.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tosac;
using llvm::formatv;

static constexpr StringLiteral plainOpening =
    R"c(/* A driver in plain C99, from tosa-compile --print-driver. It is slow, and its
 * integer results are exact. Each function is weak, so one of the same name in
 * another file takes its place. */

#include <stddef.h>
#include <stdint.h>
#include <string.h>

)c";

// Every integer here fits a double, but for products, which use 64 bits.
static constexpr StringLiteral plainArithmetic =
    R"c(#define TOSAC_WEAK __attribute__((weak))

static double tosac_read(const void *data, int32_t type, size_t index) {
  switch (type) {
  case TOSAC_I8: return ((const int8_t *)data)[index];
  case TOSAC_U8: return ((const uint8_t *)data)[index];
  case TOSAC_I16: return ((const int16_t *)data)[index];
  case TOSAC_U16: return ((const uint16_t *)data)[index];
  case TOSAC_I32: return ((const int32_t *)data)[index];
  default: return ((const float *)data)[index];
  }
}

/* Adds the zero point, and clamps. */
static void tosac_write(const tosac_layer *l, void *data, size_t index, double value) {
  if (l->output.type == TOSAC_F32) {
    const float real = (float)value;
    ((float *)data)[index] =
        real < l->float_min ? l->float_min : real > l->float_max ? l->float_max : real;
    return;
  }
  int64_t whole = (int64_t)value + l->output.zero_point;
  whole = whole < l->min ? l->min : whole > l->max ? l->max : whole;
  if (l->output.type == TOSAC_I32)
    ((int32_t *)data)[index] = (int32_t)whole;
  else if (l->output.type == TOSAC_I16 || l->output.type == TOSAC_U16)
    ((uint16_t *)data)[index] = (uint16_t)whole;
  else
    ((uint8_t *)data)[index] = (uint8_t)whole;
}

/* An element less its zero point. An axis of size 1 repeats. */
static double tosac_element(const void *data, const tosac_tensor *t, int32_t n,
                            int32_t y, int32_t x, int32_t c) {
  size_t pixel = ((size_t)(t->n > 1 ? n : 0) * t->h + (t->h > 1 ? y : 0)) * t->w +
                 (t->w > 1 ? x : 0);
  return tosac_read(data, t->type, pixel * t->c + (t->c > 1 ? c : 0)) - t->zero_point;
}

static double tosac_apply_scale(double value, tosac_scale scale) {
  if (scale.shift == 0)
    return value;
  int64_t round = (int64_t)1 << (scale.shift - 1);
  if (scale.double_round && scale.shift > 31)
    round += value >= 0 ? 1 << 30 : -(1 << 30);
  return (double)(((int64_t)value * scale.multiplier + round) >> scale.shift);
}

/* One axis of packed weights: 0 to 3 for o, h, w and i. With a block, it is the
 * position within one. A list of them ends with the axis -1. */
typedef struct {
  int32_t axis, block;
} tosac_step;

/* Index i along an axis adds i / block * outer + i % block * inner. */
typedef struct {
  size_t block, outer, inner;
} tosac_stride;

static size_t tosac_offset(const tosac_stride *s, size_t index) {
  return s->block == 1 ? index * s->outer
                       : index / s->block * s->outer + index % s->block * s->inner;
}

static void tosac_find_strides(const tosac_layer *l, const tosac_step *steps,
                               tosac_stride strides[4]) {
  const int32_t extents[4] = {l->output.c, l->kernel_h, l->kernel_w, l->input.c};
  size_t count = 0, stride = 1;
  for (int axis = 0; axis < 4; ++axis)
    strides[axis] = (tosac_stride){1, 0, 0};
  for (; steps && steps[count].axis >= 0; ++count)
    if (steps[count].block)
      strides[steps[count].axis].block = steps[count].block;
  while (count-- > 0) {
    tosac_stride *s = &strides[steps[count].axis];
    *(steps[count].block ? &s->inner : &s->outer) = stride;
    stride *= steps[count].block ? s->block
                                 : (extents[steps[count].axis] + s->block - 1) / s->block;
  }
}

/* A convolution, a matmul or a pool, for one output element. */
static double tosac_window(const tosac_layer *l, const tosac_pointers *at,
                           const tosac_stride strides[4], int32_t n, int32_t y,
                           int32_t x, int32_t c) {
  const int dense = l->op == TOSAC_CONV2D || l->op == TOSAC_MATMUL;
  const int32_t own = c / (dense ? 1 : l->output.c / l->input.c);
  const size_t matrix = l->op == TOSAC_MATMUL ? (size_t)n * l->input.c * l->output.c : 0;
  double result = 0;
  int32_t count = 0;
  for (int32_t ky = 0; ky < l->kernel_h; ++ky) {
    for (int32_t kx = 0; kx < l->kernel_w; ++kx) {
      const int32_t row = y * l->stride_h + ky * l->dilation_h - l->pad_top;
      const int32_t column = x * l->stride_w + kx * l->dilation_w - l->pad_left;
      if (row < 0 || row >= l->input.h || column < 0 || column >= l->input.w)
        continue;
      const size_t tap = matrix + tosac_offset(&strides[0], c) +
                         tosac_offset(&strides[1], ky) + tosac_offset(&strides[2], kx);
      for (int32_t i = 0; i < (dense ? l->input.c : 1); ++i, ++count) {
        double value = tosac_element(at->input, &l->input, n, row, column, dense ? i : own);
        if (l->op == TOSAC_MAX_POOL2D)
          result = count == 0 || value > result || value != value ? value : result;
        else if (l->op == TOSAC_AVG_POOL2D)
          result += value;
        else
          result += value * (tosac_read(at->weights, l->weight_type,
                                        tap + tosac_offset(&strides[3], i)) -
                             l->weight_zero_point);
      }
    }
  }
  const int floats = l->input.type == TOSAC_F32;
  if (l->op == TOSAC_MAX_POOL2D)
    return result;
  if (l->op != TOSAC_AVG_POOL2D)
    return floats ? result + ((const float *)at->bias)[c]
                  : (double)((int64_t)result + ((const int32_t *)at->bias)[c]);
  if (floats)
    return result / count;
  int32_t bits = 0;
  while (((int64_t)1 << bits) < count)
    ++bits;
  const int64_t numerator = (((int64_t)1 << 30) + 1) << bits;
  return tosac_apply_scale(result, (tosac_scale){(int32_t)(numerator / count), 30 + bits, 0});
}

static double tosac_elementwise(const tosac_layer *l, const tosac_pointers *at,
                                int32_t n, int32_t y, int32_t x, int32_t c) {
  const double a =
      tosac_apply_scale(tosac_element(at->input, &l->input, n, y, x, c), l->input_scale);
  if (l->op == TOSAC_TABLE)
    return tosac_read(at->weights, TOSAC_I8, (size_t)(a + 128));
  if (l->op == TOSAC_RESCALE || l->op == TOSAC_CLAMP)
    return a;
  const double b =
      tosac_apply_scale(tosac_element(at->input2, &l->input2, n, y, x, c), l->input2_scale);
  switch (l->op) {
  case TOSAC_ADD: return a + b;
  case TOSAC_SUB: return a - b;
  case TOSAC_MAXIMUM: return a > b || a != a ? a : b;
  case TOSAC_MINIMUM: return a < b || a != a ? a : b;
  default:
    if (l->input.type == TOSAC_F32)
      return a * b;
    if (l->product_shift == 0) /* The low 32 bits, as a signed number. */
      return (double)((((int64_t)a * (int64_t)b & 0xFFFFFFFF) ^ 0x80000000) - 0x80000000);
    return tosac_apply_scale(a, (tosac_scale){(int32_t)b, l->product_shift, 0});
  }
}

static int tosac_run(const tosac_layer *l, const tosac_pointers *at,
                     const tosac_step *layout) {
  tosac_stride strides[4];
  size_t index = 0;
  if (l->version != TOSAC_LAYER_VERSION)
    return 1;
  tosac_find_strides(l, layout, strides);
  for (int32_t n = 0; n < l->output.n; ++n)
    for (int32_t y = 0; y < l->output.h; ++y)
      for (int32_t x = 0; x < l->output.w; ++x)
        for (int32_t c = 0; c < l->output.c; ++c) {
          double value = l->op <= TOSAC_MAX_POOL2D
                             ? tosac_window(l, at, strides, n, y, x, c)
                             : tosac_elementwise(l, at, n, y, x, c);
          if (l->rescales)
            value = tosac_apply_scale(
                value, (tosac_scale){at->multipliers[c], at->shifts[c], l->double_round});
          tosac_write(l, at->output, index++, value);
        }
  return 0;
}

)c";

static constexpr StringLiteral plainScratchpad =
    R"c(/* Transfers to and from this finish at once. */
static int32_t tosac_scratchpad[{0}];

static uint32_t tosac_move(unsigned char *memory, const tosac_transfer *t, int loads) {{
  unsigned char *local = (unsigned char *)tosac_scratchpad + t->address;
  for (size_t plane = 0; plane < t->planes; ++plane)
    for (size_t row = 0; row < t->rows; ++row, local += t->row_bytes) {{
      unsigned char *far = memory + plane * t->plane_stride + row * t->row_stride;
      memcpy(loads ? local : far, loads ? far : local, t->row_bytes);
    }
  return 0;
}

static int tosac_run_tile(const tosac_layer *l, const tosac_addresses *at,
                          const tosac_step *layout) {{
  char *base = (char *)tosac_scratchpad;
  const tosac_pointers pointers = {{
      base + at->input, base + at->input2, base + at->weights, base + at->bias,
      tosac_scratchpad + at->multipliers / 4, (int8_t *)base + at->shifts,
      base + at->output, base + at->scratch};
  return tosac_run(l, &pointers, layout);
}

)c";

static void printPlainTransfers(const Scratchpad &pad,
                                llvm::StringSet<> &defined, raw_ostream &os) {
  auto define = [&](StringRef type, StringRef name, StringRef parameters,
                    StringRef body) {
    if (defined.insert(name).second)
      os << "TOSAC_WEAK " << type << " " << name << "(void *context, "
         << parameters << ") {\n  (void)context;\n  " << body << "\n}\n\n";
  };
  define("uint32_t", pad.load,
         "const void *from, const tosac_transfer *transfer",
         "return tosac_move((unsigned char *)from, transfer, 1);");
  define("uint32_t", pad.store, "void *to, const tosac_transfer *transfer",
         "return tosac_move((unsigned char *)to, transfer, 0);");
  define("int", pad.wait, "uint32_t ticket", "(void)ticket;\n  return 0;");
}

namespace {
struct PlainFunction {
  bool runsTiles = false;
  /// By op.
  std::map<std::string, const CallRule *> calls;
};
} // namespace

static void printPlainFunction(StringRef name, const PlainFunction &function,
                               raw_ostream &os) {
  os << formatv("TOSAC_WEAK int {0}(void *context, const tosac_layer *layer, "
                "const tosac_{1} *at) {{\n  (void)context;\n"
                "  switch (layer->op) {{\n",
                name, function.runsTiles ? "addresses" : "pointers");
  for (const auto &[op, call] : function.calls) {
    std::string layout = "NULL";
    if (!call->layout.empty()) {
      layout = "(const tosac_step[]){";
      for (LayoutStep step : call->layout)
        layout += formatv("{{{0}, {1}}, ", step.axis, step.block);
      layout += "{-1, 0}}";
    }
    os << formatv(
        "  case TOSAC_{0}:\n    return tosac_run{1}(layer, at, {2});\n",
        StringRef(op).upper(), function.runsTiles ? "_tile" : "", layout);
  }
  os << "  default:\n    return 1;\n  }\n}\n\n";
}

llvm::Expected<std::string> tosac::getPlainDriver(const Profile &profile) {
  llvm::MapVector<StringRef, PlainFunction> functions;
  SmallVector<const Scratchpad *> pads;
  int64_t padBytes = 0;
  for (const Unit &unit : profile.units) {
    for (const OpRule *rule : getCallRules(unit)) {
      if (unit.scaling && unit.scaling->approximate)
        return llvm::createStringError(
            "--print-driver: the plain driver rescales as TOSA does, and " +
            quote(unit.name) + " may approximate; add --set=" + unit.pointer +
            "/scaling/approximate=false, and write the unit's rounding into "
            "tosac_apply_scale");
      PlainFunction &function = functions[rule->call->function];
      function.runsTiles = unit.driver->scratchpad.has_value();
      function.calls[rule->op] = rule->call.get();
    }
    if (unit.driver && unit.driver->scratchpad) {
      pads.push_back(&*unit.driver->scratchpad);
      padBytes = std::max(padBytes, pads.back()->bytes);
    }
  }
  if (functions.empty())
    return llvm::createStringError(
        "--print-driver: no rule of " + quote(profile.name) +
        " has a \"call\"; name a C function in each, as docs/drivers.md shows");

  std::string text = plainOpening.str();
  llvm::raw_string_ostream os(text);
  printDriverDeclarations(profile, os);
  os << plainArithmetic;
  // Units can share one array, since none keeps anything between its regions.
  if (!pads.empty())
    os << formatv(plainScratchpad.data(), llvm::divideCeil(padBytes, 4));
  llvm::StringSet<> defined;
  for (const Scratchpad *pad : pads)
    printPlainTransfers(*pad, defined, os);
  for (const auto &[name, function] : functions)
    printPlainFunction(name, function, os);
  text.pop_back();
  return text;
}

#include "lib/Offload/DriverHeader.h"

#include "lib/Offload/Contract.h"
#include "lib/Target/Driver/Call.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tosac;

static_assert(sizeof(CallLayer) == 47 * 4, "the C type below must follow");

static constexpr StringLiteral driverTypes = R"c(#ifndef TOSAC_LAYER_VERSION
/* A later version only adds members and values after these. */
#define TOSAC_LAYER_VERSION 1

enum {
  TOSAC_CONV2D, TOSAC_DEPTHWISE_CONV2D, TOSAC_MATMUL, TOSAC_AVG_POOL2D,
  TOSAC_MAX_POOL2D, TOSAC_ADD, TOSAC_SUB, TOSAC_MUL, TOSAC_MAXIMUM,
  TOSAC_MINIMUM, TOSAC_TABLE, TOSAC_RESCALE, TOSAC_CLAMP
};

enum { TOSAC_NONE, TOSAC_I8, TOSAC_U8, TOSAC_I16, TOSAC_U16, TOSAC_I32, TOSAC_F32 };

/* Dense, as [n][h][w][c]. A matmul has n matrices of w rows and c columns. An
 * elementwise op repeats an input along each axis where that has size 1. */
typedef struct {
  int32_t type, n, h, w, c, zero_point;
} tosac_tensor;

/* TOSA's apply_scale_32. A shift of 0 leaves the value as it is. */
typedef struct {
  int32_t multiplier, shift, double_round;
} tosac_scale;

/* A TOSA op with what is fused into it. In order:
 *   1. the inputs and the weights lose their zero points, and the inputs of an
 *      elementwise op are scaled;
 *   2. the op, to which a convolution or a matmul adds its bias;
 *   3. if `rescales`, apply_scale_32 with each channel's multiplier and shift;
 *   4. the output's zero point is added, and the result is clamped. */
typedef struct {
  int32_t version; /* TOSAC_LAYER_VERSION */
  int32_t index;   /* the op's number in the compiler's report */
  int32_t op;
  tosac_tensor input, input2, output;
  int32_t weight_type, weight_zero_point;
  int32_t kernel_h, kernel_w, stride_h, stride_w, dilation_h, dilation_w;
  int32_t pad_top, pad_bottom, pad_left, pad_right;
  tosac_scale input_scale, input2_scale;
  int32_t product_shift; /* of TOSAC_MUL */
  int32_t rescales, double_round;
  int32_t min, max;           /* for an integer output */
  float float_min, float_max; /* for a float output */
  int32_t scratch_bytes;
} tosac_layer;

/* What a layer lacks is null. The output overlaps none of the others. */
typedef struct {
  const void *input, *input2;
  const void *weights;        /* in the rule's layout; or a table's 256 values */
  const void *bias;           /* int32_t or float, for each output channel */
  const int32_t *multipliers; /* for each output channel */
  const int8_t *shifts;       /* for each output channel */
  void *output, *scratch;
} tosac_pointers;

/* The same, as offsets into a scratchpad. */
typedef struct {
  uint32_t input, input2, weights, bias, multipliers, shifts, output, scratch;
} tosac_addresses;

/* planes x rows x row_bytes bytes, never none. They are dense from `address` in
 * the scratchpad, and have these strides in main memory. */
typedef struct {
  uint32_t address, planes, rows, row_bytes, plane_stride, row_stride;
} tosac_transfer;
#endif

)c";

static constexpr StringLiteral transferPrototypes =
    R"c(/* You define these. The first two start a transfer and return a ticket for it.
 * The third returns 0 once that transfer and all earlier ones have finished; it
 * may be given a ticket again. */
uint32_t {0}(void *context, const void *from, const tosac_transfer *transfer);
uint32_t {1}(void *context, void *to, const tosac_transfer *transfer);
int {2}(void *context, uint32_t ticket);

)c";

static constexpr StringLiteral contextFunction =
    R"c(/* The inputs and outputs of {0}_run must be aligned to this, and to their
 * elements. */
#define {1}_TENSOR_ALIGNMENT {2}

/* Sets the pointer that the drivers are given, which {0}_init makes null. */
static inline void {0}_set_context(void *arena, void *context) {{
  const unsigned char *from = (const unsigned char *)&context;
  for (size_t i = 0; i < sizeof context; ++i)
    ((unsigned char *)arena)[{3} + i] = from[i];
}

)c";

void tosac::printDriverDeclarations(const Profile &profile, raw_ostream &os) {
  if (getDriverFunctions(profile).empty())
    return;
  os << driverTypes;
  llvm::StringSet<> declared;
  for (const Unit &unit : profile.units) {
    SmallVector<const OpRule *> rules = getCallRules(unit);
    if (rules.empty())
      continue;
    const std::optional<Scratchpad> &pad = unit.driver->scratchpad;
    os << "/* You define these. Each returns 0 once its "
       << (pad ? "tile" : "layer") << " is done. */\n";
    for (const OpRule *rule : rules)
      if (declared.insert(rule->call->function).second)
        os << "int " << rule->call->function
           << "(void *context, const tosac_layer *layer, const "
           << (pad ? "tosac_addresses" : "tosac_pointers") << " *at);\n";
    os << "\n";
    if (pad)
      os << llvm::formatv(transferPrototypes.data(), pad->load, pad->store,
                          pad->wait);
  }
}

void tosac::printDriverHeader(ModuleOp module, const ModelInterface &model,
                              const Profile &profile, raw_ostream &os) {
  IntegerAttr alignment = marks::driverAlignment.get(module);
  if (!alignment)
    return;
  os << llvm::formatv(contextFunction.data(), model.name,
                      StringRef(model.name).upper(),
                      alignment.getValue().getLimitedValue(), model.stateBytes);
  printDriverDeclarations(profile, os);
}

LogicalResult tosac::checkDriverNames(ModuleOp module, StringRef prefix) {
  if (!marks::driverAlignment.get(module))
    return success();
  const Profile *profile = getTargetProfile(module);
  if (!profile)
    return failure();
  for (StringRef name : getDriverFunctions(*profile)) {
    StringRef rest = name;
    bool isFunction =
        rest.consume_front(prefix) &&
        (rest.starts_with("_custom_") ||
         llvm::is_contained<StringRef>(
             {"_run", "_init", "_arena_bytes", "_set_context", "_run_region"},
             rest));
    bool mayBeMacro =
        name == name.upper() && name.starts_with(prefix.upper() + "_");
    if (isFunction || mayBeMacro)
      return emitError(module.getLoc())
             << "'" << name << "' is a function of the driver of '"
             << profile->name << "', and a name of the model '" << prefix
             << "'; rename the function, or choose another --name";
  }
  return success();
}

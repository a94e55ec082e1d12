// A fused group as a driver's function sees it. What this cannot describe, a
// rule with a call does not take.

#ifndef TOSAC_LIB_TARGET_DRIVER_CALL_H
#define TOSAC_LIB_TARGET_DRIVER_CALL_H

#include "lib/Target/Cost/Groups.h"
#include "lib/Target/Driver/Driver.h"
#include "lib/Target/Legality/Legality.h"

#include <cmath>

namespace tosac {

// The enumerations and structs down to `CallLayer` are those of the C header
// (lib/Offload/DriverHeader.cpp), byte for byte. Only ever add to their ends.

enum class CallOp : int32_t {
  Conv,
  Depthwise,
  Matmul,
  AvgPool,
  MaxPool,
  Add,
  Sub,
  Mul,
  Maximum,
  Minimum,
  Table,
  Rescale,
  Clamp,
};

enum class CallType : int32_t { None, I8, U8, I16, U16, I32, F32 };

/// The members of `tosac_pointers` and `tosac_addresses`.
enum class Slot {
  Input,
  Input2,
  Weights,
  Bias,
  Multipliers,
  Shifts,
  Output,
  Scratch,
};
constexpr int slotCount = 8;

/// Every tensor of a call has these four.
enum CallAxis { BatchAxis, RowAxis, ColumnAxis, ChannelAxis };

struct CallTensor {
  CallType type = CallType::None;
  std::array<int32_t, 4> shape = {};
  int32_t zeroPoint = 0;

  int64_t getElementBytes() const;
  int64_t getElements() const;
  int64_t getBytes() const { return getElements() * getElementBytes(); }
};

struct CallScale {
  int32_t multiplier = 0, shift = 0, doubleRound = 0;
};

struct CallLayer {
  int32_t version = 1, index = 0;
  CallOp op = CallOp::Conv;
  CallTensor input, input2, output;
  CallType weightType = CallType::None;
  int32_t weightZeroPoint = 0;
  std::array<int32_t, 2> kernel = {1, 1}, stride = {1, 1}, dilation = {1, 1};
  std::array<int32_t, 4> pad = {};
  CallScale inputScale, input2Scale;
  int32_t productShift = 0;
  int32_t rescales = 0, doubleRound = 0;
  int32_t min = 0, max = 0;
  float floatMin = -INFINITY, floatMax = INFINITY;
  int32_t scratchBytes = 0;
};

struct Call {
  CallLayer layer;
  const OpRule *rule = nullptr;
  mlir::Value input, input2, weights, result;
  /// Constants. The bias is the sum of these, each along the channels.
  llvm::SmallVector<mlir::Value, 2> biases;
  mlir::Value multipliers, shifts;
  /// If not, `weights` is a matmul's operand, which is passed as it is.
  bool packsWeights = false;

  bool multiplies() const { return layer.op <= CallOp::Matmul; }
  /// The extents of the weights of that many output channels, in the order of
  /// `weightAxisNames`.
  std::array<int64_t, 4> getWeightShape(int64_t channels) const;
  int64_t getScratchBytes(int64_t inputs, int64_t outputs) const {
    return rule->call->scratchBytes + rule->call->scratchPerInput * inputs +
           rule->call->scratchPerOutput * outputs;
  }
};

/// In the order of `CallOp`.
llvm::ArrayRef<llvm::StringRef> getCallOpNames();

/// The call for a group that `rule`, which has a call, takes.
std::optional<Call> getCall(const FusedGroup &group, const OpRule &rule);

/// How many of `chain`, the ops that follow `head`, one call can hold with it.
size_t countCallable(const OpRule &rule, mlir::Operation *head,
                     llvm::ArrayRef<mlir::Operation *> chain);

/// Whether one call can hold `head` and `source`, which computes an operand.
bool isCallableInput(const OpRule &rule, mlir::Operation *head,
                     mlir::Operation *source);

/// Why `op`, which meets the rest of `rule`, cannot become its call.
std::optional<FailedLimit>
findCallObstacle(const Unit &unit, const OpRule &rule, mlir::Operation *op);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_DRIVER_CALL_H

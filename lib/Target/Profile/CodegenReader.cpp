#include "lib/Target/Profile/CodegenReader.h"

#include "lib/Target/InstructionSet.h"
#include "lib/Target/Profile/Cpu.h"

#include "mlir/Support/LLVM.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;

namespace tosac {

static constexpr struct {
  StringRef name;
  int64_t KernelTuning::*member;
  int64_t min, max;
} tuningKeys[] = {
    {"alignment", &KernelTuning::alignment, 4, 64},
    {"chained_row_pixels", &KernelTuning::chainedRowPixels, 1, 1 << 30},
    {"float_latency", &KernelTuning::floatLatency, 0, 64},
    {"narrow_weight_pixels", &KernelTuning::narrowWeightPixels, 0, 1 << 30},
    {"task_macs", &KernelTuning::taskMacs, 1, 1 << 30},
    {"tile_rows", &KernelTuning::tileRows, 1, 128},
    {"unrolled_dots", &KernelTuning::unrolledDots, 1, 256},
    {"unrolled_tail", &KernelTuning::unrolledTail, 0, 256},
    {"unrolled_taps", &KernelTuning::unrolledTaps, 0, 256},
    {"wide_parameters", &KernelTuning::wideParameters, 0, 1 << 30},
    {"wide_weights", &KernelTuning::wideWeights, 0, 1 << 30},
    {"winograd_channels", &KernelTuning::winogradChannels, 1, 1 << 30},
    {"wrapping_rows", &KernelTuning::wrappingRows, 1, 128},
};

static KernelTuning readTuning(const Json *block, JsonReader &reader) {
  KernelTuning tuning;
  if (!reader.object(
          block, llvm::map_to_vector(tuningKeys,
                                     [](const auto &key) { return key.name; })))
    return tuning;
  for (const auto &[name, member, min, max] : tuningKeys)
    tuning.*member =
        reader.integer(block->find(name), min, max, tuning.*member);
  if (!llvm::isPowerOf2_64(tuning.alignment))
    reader.fail(*block->find("alignment"),
                "expected 4, 8, 16, 32 or 64, found " +
                    Twine(tuning.alignment));
  return tuning;
}

CodegenProfile readCodegen(const std::optional<Json> &block,
                           JsonReader &reader) {
  CodegenProfile codegen;
  codegen.triple = getNativeTriple();
  if (!block || !reader.object(
                    &*block, {"triple", "cpu", "features", "abi", "vector_bits",
                              "vector_registers", "dot", "emulate_dot", "tiles",
                              "l1_bytes", "l2_bytes", "tuning", "arena_bytes"}))
    return codegen;
  codegen.triple = llvm::Triple::normalize(
      reader.string(block->find("triple"), codegen.triple));
  codegen.cpu = reader.string(block->find("cpu"), codegen.cpu);
  for (const std::string &feature : reader.strings(block->find("features")))
    codegen.features.push_back(
        feature.starts_with('+') || feature.starts_with('-') ? feature
                                                             : "+" + feature);
  codegen.abi = reader.string(block->find("abi"));
  const Json *bits = block->find("vector_bits");
  codegen.vectorBits = reader.integer(bits, 32, 512, codegen.vectorBits);
  if (!llvm::isPowerOf2_32(codegen.vectorBits))
    reader.fail(*bits,
                "expected 32, 64, 128, 256 or 512, found " + bits->str());
  codegen.vectorRegisters = reader.integer(block->find("vector_registers"), 4,
                                           128, codegen.vectorRegisters);
  codegen.dot = static_cast<DotPrimitive>(
      reader.choice(block->find("dot"), getDotNames(), "dot primitive"));
  codegen.emulateDot = reader.boolean(block->find("emulate_dot"));
  if (const Json *tiles = block->find("tiles");
      reader.object(tiles, {"i8", "f32", "depthwise"})) {
    for (const Json &member : tiles->children()) {
      SmallVector<int64_t> size =
          reader.tuple(&member, 2, 128, "rows, columns");
      (member.key() == "i8"    ? codegen.i8Tile
       : member.key() == "f32" ? codegen.f32Tile
                               : codegen.depthwiseTile) = {
          static_cast<int>(size[0]), static_cast<int>(size[1])};
    }
  }
  codegen.l1Bytes = reader.integer(block->find("l1_bytes"), 1 << 10, 1 << 30,
                                   codegen.l1Bytes);
  codegen.l2Bytes = reader.integer(block->find("l2_bytes"), 1 << 10, 1 << 30,
                                   codegen.l2Bytes);
  codegen.arenaBytes =
      reader.integer(block->find("arena_bytes"), 0, int64_t(1) << 40);
  codegen.tuning = readTuning(block->find("tuning"), reader);
  if (!reader.failed())
    checkCpu(codegen, *block, reader);
  return codegen;
}

} // namespace tosac

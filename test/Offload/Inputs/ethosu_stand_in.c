/* Firmware for a model of one input and one output, with a stand-in for Arm's
 * core driver. That checks what the real one checks, and hands each call to
 * firmware.py. */

#include "model.h"

#include <assert.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define ALIGNED(bytes) __attribute__((aligned(bytes)))
static uint8_t arena[MODEL_ARENA_BYTES] ALIGNED(MODEL_ARENA_ALIGNMENT);
static model_input0_t
    input[MODEL_INPUT0_ELEMENTS] ALIGNED(MODEL_TENSOR_ALIGNMENT);
static model_output0_t
    output[MODEL_OUTPUT0_ELEMENTS] ALIGNED(MODEL_TENSOR_ALIGNMENT);

enum { Weights, Scratch, FastScratch, Inputs, Outputs, Bases };

static struct ethosu_driver {
  int isReserved;
} npu;
static int calls, answers;
static uintptr_t stackAtRun, stackBytes;

static void sendAll(const void *data, size_t bytes) {
  for (const char *at = data; bytes > 0;) {
    int done = write(calls, at, bytes);
    assert(done > 0);
    at += done, bytes -= done;
  }
}

static void receiveAll(int file, void *data, size_t bytes) {
  for (char *at = data; bytes > 0;) {
    int done = read(file, at, bytes);
    assert(done > 0);
    at += done, bytes -= done;
  }
}

struct ethosu_driver *ethosu_reserve_driver(void) {
  uintptr_t used = stackAtRun - (uintptr_t)__builtin_dwarf_cfa();
  stackBytes = used > stackBytes ? used : stackBytes;
  assert(!npu.isReserved);
  npu.isReserved = 1;
  return &npu;
}

void ethosu_release_driver(struct ethosu_driver *driver) {
  assert(driver == &npu && npu.isReserved);
  npu.isReserved = 0;
}

int ethosu_invoke_v3(struct ethosu_driver *driver, const void *payload,
                     const int payloadBytes, uint64_t *const bases,
                     const size_t *sizes, const int count, void *userArgument) {
  assert(driver == &npu && npu.isReserved && userArgument == &calls);
  assert(count == Bases && (uintptr_t)payload % 16 == 0);
  uint32_t words[2 + 2 * Bases] = {payloadBytes};
  uint8_t *at[Bases];
  for (int base = 0; base < Bases; ++base) {
    assert(bases[base] >> 32 == 0);
    at[base] = (uint8_t *)(uintptr_t)bases[base];
    words[2 + base] = bases[base];
    words[2 + Bases + base] = sizes[base];
    int isCallers = (base == Inputs && at[base] == (uint8_t *)input) ||
                    (base == Outputs && at[base] == (uint8_t *)output);
    words[1] += isCallers;
    assert(
        base == Weights || isCallers ||
        (at[base] >= arena && at[base] + sizes[base] <= arena + sizeof arena));
  }
  sendAll(words, sizeof words);
  sendAll(payload, payloadBytes);
  sendAll(at[Weights], sizes[Weights]);
  sendAll(at[Inputs], sizes[Inputs]);
  /* The NPU may write all of these, so no live tensor can be there. */
  memset(at[Scratch], 0xA5, sizes[Scratch]);
  memset(at[FastScratch], 0xA5, sizes[FastScratch]);
  receiveAll(answers, at[Outputs], sizes[Outputs]);
  return 0;
}

int main(void) {
  calls = open("calls", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  answers = open("answers", O_RDONLY);
  receiveAll(open("input.bin", O_RDONLY), input, sizeof input);
  model_init(arena);
  model_set_context(arena, &calls);
  __asm volatile("mov %0, sp" : "=r"(stackAtRun));
  int status = model_run(arena, input, output);
  assert(status == 0 && !npu.isReserved);
  sendAll((uint32_t[]){sizeof arena, stackBytes}, 8);
  sendAll(output, sizeof output);
  return 0;
}

/* A strict simulator of the chip that tilex.h describes. A transfer spoils its
 * destination when it is queued and moves the bytes only when it is waited for,
 * so a missing or late wait shows in the results. */
#include "tilex.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUEUE_LENGTH = 64, RUBBISH = 0xA5 };

typedef struct {
  bool is_load;
  uint8_t *main;
  uint32_t address;
  tilex_block block;
  uint64_t done_at;
} transfer;

static uint8_t *scratchpad;
static uint32_t capacity, queued, finished;
static transfer queue[QUEUE_LENGTH];
static uint64_t dma_free_at;
static tilex_counters counters;

static void require(bool holds, const char *rule) {
  if (!holds) {
    fprintf(stderr, "tile-x: %s\n", rule);
    exit(3);
  }
}

static uint64_t blocks(uint64_t count, uint64_t size) {
  return (count + size - 1) / size;
}
static uint64_t bytes_of(tilex_block block) {
  return (uint64_t)block.planes * block.rows * block.row_bytes;
}
static bool overlap(uint64_t a, uint64_t a_bytes, uint64_t b,
                    uint64_t b_bytes) {
  return a < b + b_bytes && b < a + a_bytes;
}

void tilex_reset(uint32_t scratchpad_bytes) {
  free(scratchpad);
  capacity = scratchpad_bytes;
  scratchpad = malloc(capacity);
  require(scratchpad != NULL, "no memory for the scratchpad");
  memset(scratchpad, RUBBISH, capacity);
  queued = finished = 0;
  dma_free_at = 0;
  counters = (tilex_counters){0};
}

tilex_counters tilex_count(void) {
  counters.pending = queued - finished;
  return counters;
}

static void move_rows(const transfer *job, bool spoil) {
  uint8_t *local = scratchpad + job->address;
  const tilex_block block = job->block;
  for (size_t plane = 0; plane < block.planes; plane++) {
    for (size_t row = 0; row < block.rows; row++, local += block.row_bytes) {
      uint8_t *main =
          job->main + plane * block.plane_stride + row * block.row_stride;
      uint8_t *to = job->is_load ? local : main;
      if (spoil) {
        memset(to, RUBBISH, block.row_bytes);
      } else {
        memcpy(to, job->is_load ? main : local, block.row_bytes);
      }
    }
  }
}

/* Whether a transfer that is still queued reads those bytes of the scratchpad
 * (or, with `loads`, writes them). */
static bool in_flight(bool loads, uint64_t address, uint64_t bytes) {
  for (uint32_t ticket = finished; ticket < queued; ticket++) {
    const transfer *job = &queue[ticket % QUEUE_LENGTH];
    if (job->is_load == loads &&
        overlap(address, bytes, job->address, bytes_of(job->block))) {
      return true;
    }
  }
  return false;
}

static uint32_t enqueue(transfer job) {
  const uint64_t bytes = bytes_of(job.block);
  require(bytes > 0 && job.address + bytes <= capacity,
          "a transfer is empty or leaves the scratchpad");
  require(queued - finished < QUEUE_LENGTH,
          "more than 64 transfers are queued");
  require(!job.is_load || !in_flight(false, job.address, bytes),
          "a load overwrites what a queued store reads");
  const uint64_t cycles =
      20 + 2 * (uint64_t)job.block.planes * job.block.rows + blocks(bytes, 8);
  dma_free_at = job.done_at =
      (dma_free_at > counters.cycles ? dma_free_at : counters.cycles) + cycles;
  counters.dma_cycles += cycles;
  counters.dma_bytes += bytes;
  move_rows(&job, true);
  queue[queued % QUEUE_LENGTH] = job;
  return ++queued;
}

uint32_t tilex_load(uint32_t address, const void *source, tilex_block block) {
  return enqueue((transfer){true, (uint8_t *)source, address, block, 0});
}

uint32_t tilex_store(void *destination, uint32_t address, tilex_block block) {
  return enqueue((transfer){false, destination, address, block, 0});
}

void tilex_wait(uint32_t ticket) {
  require(ticket <= queued, "no transfer has this ticket");
  for (; finished < ticket; finished++) {
    const transfer *job = &queue[finished % QUEUE_LENGTH];
    move_rows(job, false);
    counters.cycles =
        job->done_at > counters.cycles ? job->done_at : counters.cycles;
  }
}

static const void *operand(uint64_t address, uint64_t bytes, uint64_t output,
                           uint64_t output_bytes) {
  require(address + bytes <= capacity, "an operand leaves the scratchpad");
  require(!overlap(address, bytes, output, output_bytes),
          "the output overlaps an operand");
  require(!in_flight(true, address, bytes), "an operand is still being loaded");
  return scratchpad + address;
}

static int8_t requantise(const tilex_layer *layer, int32_t sum,
                         int32_t multiplier, int shift) {
  require(multiplier >= 0 && shift >= 2 && shift <= 62,
          "a multiplier or a shift is out of range");
  int64_t round = (int64_t)1 << (shift - 1);
  if (layer->double_round && shift > 31) {
    round += sum >= 0 ? 1 << 30 : -(1 << 30);
  }
  const int64_t value =
      (((int64_t)sum * multiplier + round) >> shift) + layer->output_zp;
  return (int8_t)(value < layer->min   ? layer->min
                  : value > layer->max ? layer->max
                                       : value);
}

static int32_t convolve(const tilex_layer *layer, const int8_t *input,
                        const int8_t *weights, size_t y, size_t x,
                        size_t channel) {
  const size_t depth = layer->input_channels,
               taps = (size_t)layer->kernel_h * layer->kernel_w;
  int32_t sum = 0;
  for (size_t tap = 0; tap < taps; tap++) {
    /* Padding above or to the left wraps around, and so fails the same test as
     * the other sides. */
    const size_t row =
        y * layer->stride_h + tap / layer->kernel_w - layer->pad_top;
    const size_t column =
        x * layer->stride_w + tap % layer->kernel_w - layer->pad_left;
    if (row >= layer->height || column >= layer->width) {
      continue;
    }
    const int8_t *pixel = input + (row * layer->width + column) * depth;
    if (layer->depthwise) {
      sum +=
          (pixel[channel] - layer->input_zp) * weights[tap * depth + channel];
      continue;
    }
    for (size_t i = 0; i < depth; i++) {
      sum += (pixel[i] - layer->input_zp) *
             weights[(channel * taps + tap) * depth + i];
    }
  }
  return sum;
}

static uint64_t output_extent(uint64_t input, uint64_t before, uint64_t after,
                              uint64_t kernel, uint64_t stride) {
  require(kernel >= 1 && kernel <= 11 && stride >= 1 && stride <= 2,
          "a kernel or a stride is out of range");
  require(before < kernel && after < kernel,
          "the padding is as large as the kernel");
  require(input > 0 && input + before + after >= kernel,
          "the input is smaller than the kernel");
  return (input + before + after - kernel) / stride + 1;
}

void tilex_run(const tilex_layer *l) {
  const uint64_t height = output_extent(l->height, l->pad_top, l->pad_bottom,
                                        l->kernel_h, l->stride_h);
  const uint64_t width = output_extent(l->width, l->pad_left, l->pad_right,
                                       l->kernel_w, l->stride_w);
  const uint64_t channels = l->output_channels,
                 taps = (uint64_t)l->kernel_h * l->kernel_w;
  const uint64_t depth = l->depthwise ? 1 : l->input_channels,
                 bytes = height * width * channels;
  require(!l->depthwise || l->input_channels == channels,
          "a depthwise layer changes the number of channels");
  require(l->bias % 4 == 0 && l->multipliers % 4 == 0,
          "32-bit operands are not aligned");
  require(bytes > 0 && l->output + bytes <= capacity,
          "the output is empty or leaves the scratchpad");
  require(!in_flight(true, l->output, bytes) &&
              !in_flight(false, l->output, bytes),
          "the output is in a transfer");
  const int8_t *input =
      operand(l->input, (uint64_t)l->height * l->width * l->input_channels,
              l->output, bytes);
  const int8_t *weights =
      operand(l->weights, channels * taps * depth, l->output, bytes);
  const int32_t *bias = operand(l->bias, 4 * channels, l->output, bytes);
  const int32_t *multipliers =
      operand(l->multipliers, 4 * channels, l->output, bytes);
  const int8_t *shifts = operand(l->shifts, channels, l->output, bytes);

  int8_t *output = (int8_t *)scratchpad + l->output;
  for (size_t pixel = 0; pixel < height * width; pixel++) {
    for (size_t c = 0; c < channels; c++) {
      const int32_t sum = bias[c] + convolve(l, input, weights, pixel / width,
                                             pixel % width, c);
      *output++ = requantise(l, sum, multipliers[c], shifts[c]);
    }
  }
  const uint64_t cycles =
      40 + height * width * taps * blocks(channels, 16) * blocks(depth, 16);
  counters.cycles += cycles;
  counters.engine_cycles += cycles;
  counters.macs += bytes * taps * depth;
}

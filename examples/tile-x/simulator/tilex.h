/* The driver of tile-x, an invented accelerator of a common kind: an int8
 * convolution engine that sees only its own scratchpad, and a DMA queue that
 * runs beside it. The CPU cannot address the scratchpad. tilex.c simulates the
 * chip.
 *
 * Cycles. A transfer takes 20, 2 more for each row, and 1 for every 8 bytes. A
 * layer takes 40, and for each output pixel and kernel tap 1 for every 16 x 16
 * block of channels (depthwise: for every 16 channels). The CPU's time is not
 * counted.
 */
#ifndef TILEX_H
#define TILEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* planes x rows x row_bytes bytes: strided in main memory, dense in the
 * scratchpad. */
typedef struct {
  uint32_t planes, rows, row_bytes;
  size_t plane_stride, row_stride;
} tilex_block;

/* Each queues a transfer and returns its ticket. Transfers finish in order.
 * Until one has been waited for, its source must not change and its destination
 * holds rubbish. */
uint32_t tilex_load(uint32_t address, const void *source, tilex_block block);
uint32_t tilex_store(void *destination, uint32_t address, tilex_block block);

/* Returns when that transfer and all earlier ones have finished. */
void tilex_wait(uint32_t ticket);

/* A convolution, a rescale and a clamp, as TOSA defines them. Weights have no
 * zero point, and there is no dilation. */
typedef struct {
  uint32_t input; /* int8 [height][width][input_channels] */
  uint32_t
      weights;   /* int8 [output_channels][kernel_h][kernel_w][input_channels];
                    depthwise: [kernel_h][kernel_w][channels] */
  uint32_t bias; /* int32 [output_channels], aligned to 4 bytes */
  uint32_t multipliers; /* int32 [output_channels], aligned to 4 bytes */
  uint32_t shifts;      /* int8 [output_channels] */
  uint32_t output; /* int8 [output height][output width][output_channels]; it
                      overlaps none of the others */
  uint32_t height, width, input_channels, output_channels;
  uint32_t kernel_h, kernel_w;                       /* 1 to 11 */
  uint32_t stride_h, stride_w;                       /* 1 to 2 */
  uint32_t pad_top, pad_bottom, pad_left, pad_right; /* less than the kernel */
  bool depthwise; /* with as many output channels as input channels */
  bool double_round;
  int8_t input_zp, output_zp, min, max;
} tilex_layer;

/* Returns when the layer is done. Queued transfers go on meanwhile. */
void tilex_run(const tilex_layer *layer);

/* The simulator's own. A broken rule ends the program with a message. */
typedef struct {
  uint64_t cycles, engine_cycles, dma_cycles, dma_bytes, macs, pending;
} tilex_counters;

void tilex_reset(uint32_t scratchpad_bytes);
tilex_counters tilex_count(void);

#endif

/* Joins a compiled model to tile-x's driver. The model's code does the rest:
 * tiles, halos, buffers and the order of transfers. */

#include "model.h"
#include "tilex.h"

static tilex_block toBlock(const tosac_transfer *transfer) {
  return (tilex_block){.planes = transfer->planes,
                       .rows = transfer->rows,
                       .row_bytes = transfer->row_bytes,
                       .plane_stride = transfer->plane_stride,
                       .row_stride = transfer->row_stride};
}

uint32_t engine_load(void *context, const void *from,
                     const tosac_transfer *transfer) {
  (void)context;
  return tilex_load(transfer->address, from, toBlock(transfer));
}

uint32_t engine_store(void *context, void *to, const tosac_transfer *transfer) {
  (void)context;
  return tilex_store(to, transfer->address, toBlock(transfer));
}

int engine_wait(void *context, uint32_t ticket) {
  (void)context;
  tilex_wait(ticket);
  return 0;
}

int engine_run(void *context, const tosac_layer *layer,
               const tosac_addresses *at) {
  (void)context;
  tilex_run(&(tilex_layer){.input = at->input,
                           .weights = at->weights,
                           .bias = at->bias,
                           .multipliers = at->multipliers,
                           .shifts = at->shifts,
                           .output = at->output,
                           .height = layer->input.h,
                           .width = layer->input.w,
                           .input_channels = layer->input.c,
                           .output_channels = layer->output.c,
                           .kernel_h = layer->kernel_h,
                           .kernel_w = layer->kernel_w,
                           .stride_h = layer->stride_h,
                           .stride_w = layer->stride_w,
                           .pad_top = layer->pad_top,
                           .pad_bottom = layer->pad_bottom,
                           .pad_left = layer->pad_left,
                           .pad_right = layer->pad_right,
                           .depthwise = layer->op == TOSAC_DEPTHWISE_CONV2D,
                           .double_round = layer->double_round,
                           .input_zp = layer->input.zero_point,
                           .output_zp = layer->output.zero_point,
                           .min = layer->min,
                           .max = layer->max});
  return 0;
}

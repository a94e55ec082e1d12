/* Runs each int8 matmul in oneDNN, exactly on every CPU.
 *
 * Without VNNI, oneDNN adds pairs of u8 x s8 products in 16 bits, which
 * saturate. So the input is made unsigned and multiplied in two halves. Neither
 * is above 128, and 2 * 128 * -128 just fits. */

#include "model.h"

#include <dnnl.h>

int onednn_matmul(void *context, const tosac_layer *layer,
                  const tosac_pointers *at) {
  (void)context;
  const size_t rows = layer->output.w, columns = layer->output.c,
               depth = layer->input.c;
  const int32_t noBias = 0;
  uint8_t *half = at->scratch;
  for (size_t n = 0; n < (size_t)layer->output.n; ++n) {
    const int8_t *a = (const int8_t *)at->input + n * rows * depth;
    const int8_t *b = (const int8_t *)at->weights + n * depth * columns;
    int32_t *c = (int32_t *)at->output + n * rows * columns;
    /* The first half takes the zero point and the bias. */
    for (int second = 0; second < 2; ++second) {
      for (size_t i = 0; i < rows * depth; ++i)
        half[i] = (a[i] + 128 + second) / 2;
      if (dnnl_gemm_u8s8s32(
              'N', 'N', second ? 'F' : 'R', rows, columns, depth, 1, half,
              depth, second ? 0 : layer->input.zero_point + 128, b, columns,
              layer->weight_zero_point, second, c, columns,
              second ? &noBias : at->bias) != dnnl_success)
        return 1;
    }
  }
  return 0;
}

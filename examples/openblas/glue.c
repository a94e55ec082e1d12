/* Runs each matmul in OpenBLAS. The compiler has made matmuls of the
 * convolutions. */

#include "model.h"

#include <cblas.h>
#include <string.h>

int blas_matmul(void *context, const tosac_layer *layer,
                const tosac_pointers *at) {
  (void)context;
  const size_t rows = layer->output.w, columns = layer->output.c,
               depth = layer->input.c;
  for (size_t n = 0; n < (size_t)layer->output.n; ++n) {
    const float *a = (const float *)at->input + n * rows * depth;
    const float *b = (const float *)at->weights + n * depth * columns;
    float *c = (float *)at->output + n * rows * columns;
    for (size_t row = 0; row < rows; ++row)
      memcpy(c + row * columns, at->bias, columns * sizeof *c);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, columns, depth,
                1, a, depth, b, columns, 1, c, columns);
  }
  return 0;
}

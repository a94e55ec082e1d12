/* Runs ../shapes/model.mlir on the simulated chip, and prints what it took. */

#include "model.h"
#include "tilex.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static uint8_t arena[MODEL_ARENA_BYTES]
    __attribute__((aligned(MODEL_ARENA_ALIGNMENT)));
static model_input0_t image[MODEL_INPUT0_ELEMENTS];
static model_output0_t scores[MODEL_OUTPUT0_ELEMENTS];

int main(void) {
  enum { Side = 16 };
  memset(image, -128, sizeof image);
  for (int i = 0; i < Side; ++i)
    image[i * Side + i] = 127;

  tilex_reset(128 * 1024);
  model_init(arena);
  if (model_run(arena, image, scores) != 0)
    return 1;
  int best = 0;
  for (int i = 1; i < MODEL_OUTPUT0_ELEMENTS; ++i)
    best = scores[i] > scores[best] ? i : best;
  printf("saw %c in %" PRIu64 " cycles\n", "-|\\/"[best], tilex_count().cycles);
  return 0;
}

/* Draws each of four strokes, and asks the network of ../shapes which it is. */

#include "model.h"

#include <stdio.h>
#include <string.h>

enum { Side = 16, Dark = -128, Bright = 127 };

static uint8_t arena[MODEL_ARENA_BYTES]
    __attribute__((aligned(MODEL_ARENA_ALIGNMENT)));
static model_input0_t image[MODEL_INPUT0_ELEMENTS];
static model_output0_t scores[MODEL_OUTPUT0_ELEMENTS];

static const char strokes[] = "-|\\/";

static void draw(char stroke) {
  memset(image, Dark, sizeof image);
  for (int i = 0; i < Side; ++i) {
    int row = stroke == '-' ? Side / 2 : i;
    int column = stroke == '|' ? Side / 2 : stroke == '/' ? Side - 1 - i : i;
    image[row * Side + column] = Bright;
  }
}

int main(void) {
  model_init(arena);
  for (const char *stroke = strokes; *stroke; ++stroke) {
    draw(*stroke);
    if (model_run(arena, image, scores) != 0)
      return 1;
    int best = 0;
    for (int i = 1; i < MODEL_OUTPUT0_ELEMENTS; ++i)
      if (scores[i] > scores[best])
        best = i;
    printf("drew %c, saw %c\n", *stroke, strokes[best]);
  }
  return 0;
}

// Draws four strokes, and asks the network of examples/shapes which is which.

#include "shapes.h"

#include <stdint.h>
#include <stdio.h>

enum { Side = 16, Strokes = 4 };

static const char symbols[Strokes] = {'-', '|', '\\', '/'};

// The model's only working memory. A second arena would be a second instance.
static _Alignas(64) unsigned char arena[SHAPES_ARENA_BYTES];

static void draw(int stroke, int8_t image[Side][Side]) {
  for (int y = 0; y < Side; ++y) {
    for (int x = 0; x < Side; ++x) {
      int distance[Strokes] = {y - Side / 2, x - Side / 2, y - x,
                               y + x - (Side - 1)};
      image[y][x] = distance[stroke] * distance[stroke] <= 1 ? 100 : -128;
    }
  }
}

int main(void) {
  shapes_init(arena);
  for (int stroke = 0; stroke < Strokes; ++stroke) {
    int8_t image[Side][Side], scores[Strokes];
    draw(stroke, image);
    int status = shapes_run(arena, &image[0][0], scores);
    if (status != 0) {
      fprintf(stderr, "shapes_run returned %d\n", status);
      return 1;
    }
    int best = 0;
    for (int other = 1; other < Strokes; ++other)
      if (scores[other] > scores[best])
        best = other;
    printf("drew %c, saw %c\n", symbols[stroke], symbols[best]);
  }
  return 0;
}

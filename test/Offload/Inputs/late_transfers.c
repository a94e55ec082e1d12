/* The plain driver of a profile from add_scratchpad.py, made strict. A transfer
 * spoils its destination when it starts and moves the bytes only when it is
 * waited for, and a call spoils its scratch. */

#define pad_load plainLoad
#define pad_store plainStore
#define pad_wait plainWait
#define convolve plainConvolve
#include "plain.c"
#undef pad_load
#undef pad_store
#undef pad_wait
#undef convolve

#include <assert.h>

enum { Length = 10, Rubbish = 0xA5 };

static struct {
  void *memory;
  tosac_transfer transfer;
  int loads;
} queue[Length];
static uint32_t started, finished;

static uint32_t start(void *memory, const tosac_transfer *t, int loads) {
  assert(t->planes && t->rows && t->row_bytes && started - finished < Length);
  assert(t->address % ALIGNMENT == 0);
  if (loads)
    memset((char *)tosac_scratchpad + t->address, Rubbish,
           t->planes * t->rows * t->row_bytes);
  else
    *(unsigned char *)memory = Rubbish;
  queue[started % Length].memory = memory;
  queue[started % Length].transfer = *t;
  queue[started % Length].loads = loads;
  return ++started;
}

uint32_t pad_load(void *context, const void *from, const tosac_transfer *t) {
  return start((void *)from, t, 1);
}

uint32_t pad_store(void *context, void *to, const tosac_transfer *t) {
  return start(to, t, 0);
}

int pad_wait(void *context, uint32_t ticket) {
  assert(ticket > 0 && ticket <= started);
  for (; finished < ticket; ++finished)
    tosac_move(queue[finished % Length].memory,
               &queue[finished % Length].transfer,
               queue[finished % Length].loads);
  return 0;
}

int convolve(void *context, const tosac_layer *layer,
             const tosac_addresses *at) {
  assert((at->input | at->weights | at->bias | at->multipliers | at->shifts |
          at->output | at->scratch) %
             ALIGNMENT ==
         0);
  const tosac_tensor in = layer->input, out = layer->output;
  assert(layer->op != TOSAC_CONV2D ||
         layer->scratch_bytes >=
             8 + in.h * in.w * in.c + 2 * out.h * out.w * out.c);
  memset((char *)tosac_scratchpad + at->scratch, Rubbish, layer->scratch_bytes);
  return plainConvolve(context, layer, at);
}

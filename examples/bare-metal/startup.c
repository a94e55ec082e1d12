/* From reset to main on a Cortex-M55. Output and files go to the debugger or
 * the emulator by semihosting. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern char dataImage[], dataBegin[], dataEnd[], bssBegin[], bssEnd[];
extern char stackTop[], stackLimit[];

int main(void);
void initialise_monitor_handles(void);

void reset(void) {
  /* Helium and the FPU are off until CPACR grants access to them. */
  *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20;
  __asm volatile("dsb\nisb" ::: "memory");
  /* A stack overflow faults instead of overwriting data. */
  __asm volatile("msr msplim, %0" : : "r"(stackLimit));

  memcpy(dataBegin, dataImage, dataEnd - dataBegin);
  memset(bssBegin, 0, bssEnd - bssBegin);
  initialise_monitor_handles();
  int status = main();
  fflush(NULL);
  _Exit(status);
}

static void fault(void) {
  __asm volatile("msr msplim, %0" : : "r"(0));
  fputs("the processor faulted\n", stderr);
  _Exit(EXIT_FAILURE);
}

/* Faults that are not enabled escalate to the hard fault. */
__attribute__((section(".vectors"), used)) static const struct {
  char *stack;
  void (*reset)(void), (*nmi)(void), (*hardFault)(void);
} vectors = {stackTop, reset, fault, fault};

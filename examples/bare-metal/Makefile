# Firmware for Arm's MPS3 AN547 board (Cortex-M55), which QEMU emulates.
#
#   make -f examples/bare-metal/Makefile run

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
MODEL = $(HERE)../shapes/model.mlir
TOSA_COMPILE ?= tosa-compile
CFLAGS = -mcpu=cortex-m55 -mfloat-abi=hard -std=c99 -Os -Wall -Wextra -I.
LDFLAGS = -nostartfiles --specs=rdimon.specs -Wl,--gc-sections,-z,noexecstack -T $(HERE)an547.ld

firmware.elf: $(HERE)main.c $(HERE)startup.c model.o $(HERE)an547.ld
	arm-none-eabi-gcc $(CFLAGS) $(LDFLAGS) $(filter %.c %.o,$^) -lm -o $@

model.o: $(MODEL)
	$(TOSA_COMPILE) $< --target=cortex-m55 --config=size --input-shape=1x16x16x1 -o $@

.PHONY: run
run: firmware.elf
	qemu-system-arm -machine mps3-an547 -nographic -monitor none -serial none -semihosting -kernel $<

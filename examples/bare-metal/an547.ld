/* The AN547's memories. The core boots from ITCM, and the board's SRAM stands in for flash. */
MEMORY {
  ITCM (rx) : ORIGIN = 0x00000000, LENGTH = 512K
  FLASH (rx) : ORIGIN = 0x01000000, LENGTH = 2M
  RAM (rw) : ORIGIN = 0x21000000, LENGTH = 4M
}

ENTRY(reset)

SECTIONS {
  .vectors : { KEEP(*(.vectors)) } > ITCM
  .text : { *(.text*) *(.rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .data : ALIGN(8) { dataBegin = .; *(.data*) dataEnd = .; } > RAM AT > FLASH
  dataImage = LOADADDR(.data);
  .bss (NOLOAD) : { bssBegin = .; *(.bss*) *(COMMON) bssEnd = .; } > RAM
  /* The C library's stdio takes its buffers from here. The model uses no heap. */
  end = ALIGN(8);
  stackTop = ORIGIN(RAM) + LENGTH(RAM);
  stackLimit = stackTop - 4K;
}

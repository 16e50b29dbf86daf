ENTRY(_start)

SECTIONS {
    .text 0x08000000 : { KEEP(*(.start)) *(.text*) *(.rodata*) . = ALIGN(4); }
    .game 0x02000000 (NOLOAD) : { *(.bss.game) }
    .bss 0x03000000 (NOLOAD) : { *(.bss*) *(COMMON) }
    .data : { *(.data*) }
    /DISCARD/ : { *(.ARM.exidx*) *(.comment) }
}

ASSERT(SIZEOF(.data) == 0, "the start-up code copies no initialised variables")

ENTRY(_start)
SECTIONS {
    .text 0x08000000 : { *(.header) *(.text*) *(.rodata*) . = ALIGN(4); }
    .data 0x03000000 : AT(LOADADDR(.text) + SIZEOF(.text)) { *(.data*) . = ALIGN(4); }
    .bss (NOLOAD) : { *(.bss*) }
    data_from = LOADADDR(.data);
    data_until = data_from + SIZEOF(.data);
    /DISCARD/ : { *(.ARM.*) *(.comment) }
}

; Start-up for the Game Boy test card. It clears no memory and copies no initialised globals.
        .module start
        .globl _main
        .area _HEADER (ABS)
        .org 0x40               ; the vertical blank only ends a HALT
        reti
        .org 0x100
        nop
        jp start
        .org 0x150
start:
        ld sp, #0xE000
        jp _main

        .area _CODE
        .area _DATA

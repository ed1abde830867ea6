@ Header and start-up for the GBA test card. Memory starts zeroed on the emulator, so none is cleared.
        .section .header, "ax"
        .arm
        .global _start
_start:
        b start
        .space 156              @ no logo
        .ascii "TESTCARD\0\0\0\0"
        .ascii "VHTC"           @ game code
        .ascii "00"
        .byte 0x96
        .space 13               @ build.py fills in the checksum
        .space 16               @ a clock's pins are mapped here
start:
        ldr r0, =data_from
        ldr r1, =data_until
        mov r2, #0x03000000
copy:
        cmp r0, r1
        ldrlo r3, [r0], #4
        strlo r3, [r2], #4
        blo copy
        ldr r0, =on_interrupt
        ldr r1, =0x03007FFC
        str r0, [r1]
        ldr r0, =main
        bx r0

@ Only the vertical blank interrupts, to end a halt.
on_interrupt:
        ldr r0, =0x04000202
        mov r1, #1
        strh r1, [r0]
        bx lr
        .pool

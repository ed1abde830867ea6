; Power-on, and the vertical blank interrupt that shows what the C code has prepared.
	.module start
	.globl _main, _scroll_x, _scroll_y, _blanked

	.area _HEADER (ABS)
	.org 0x40
	jp vblank
	.org 0x100
	nop
	jp boot

	.area _CODE
boot:
	di
	ld sp, #0xE000
	ld hl, #0xC000
clear:
	xor a
	ld (hl+), a
	ld a, h
	cp #0xC4
	jr nz, clear
	; Only high RAM can be reached while sprites are being copied.
	ld hl, #copy_sprites
	ld c, #0x80
install:
	ld a, (hl+)
	ldh (c), a
	inc c
	ld a, c
	cp #0x8A
	jr nz, install
	jp _main

copy_sprites:
	ld a, #0xC0
	ldh (0x46), a
	ld a, #40
copying:
	dec a
	jr nz, copying
	ret

vblank:
	push af
	call 0xFF80
	ld a, (_scroll_y)
	ldh (0x42), a
	ld a, (_scroll_x)
	ldh (0x43), a
	ld a, #1
	ld (_blanked), a
	pop af
	reti

	.area _DATA

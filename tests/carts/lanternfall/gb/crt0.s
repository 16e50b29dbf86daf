; Start-up, and the routines whose timing matters. The build fills in the header.
	.module crt0
	.globl _main

	.area _HEADER (ABS)
	.org 0x40
	reti

	.org 0x100
	nop
	jp start

	.org 0x150
start:
	di
	ld sp, #0xE000
1$:	ldh a, (0x44)		; The display may be switched off only in vblank.
	cp #144
	jr c, 1$
	xor a
	ldh (0x40), a
	ld h, #0x80
	call clear_8k
	ld hl, #0xC000		; The stack is in here, so no call.
2$:	xor a
	ld (hl+), a
	bit 5, h
	jr z, 2$
	ld hl, #0xFF80
3$:	ld (hl+), a
	bit 7, l
	jr nz, 3$
	ld hl, #0xFF80
	ld de, #dma
	ld b, #dma_end - dma
4$:	ld a, (de)
	ld (hl+), a
	inc de
	dec b
	jr nz, 4$
	jp _main

clear_8k:
	ld l, a
1$:	ld (hl+), a
	bit 5, h
	jr z, 1$
	ret

dma:				; Runs from high RAM, and copies the sprites from $C000.
	ld a, #0xC0
	ldh (0x46), a
	ld a, #40
1$:	dec a
	jr nz, 1$
	ret
dma_end:

	.area _CODE

; Forgets a vblank that came during long work. ei takes effect only once the halt has begun.
_sleep_until_vblank::
	di
	xor a
	ldh (0x0F), a
	ei
	halt
	nop
	ret

_copy_sprites::
	jp 0xFF80

; Video RAM is free in modes 0 and 1, and stays free through the mode 2 that follows.
; void vram_put(u8 *to (de), u8 value (a))
_vram_put::
	ld b, a
1$:	ldh a, (0x41)
	and #2
	jr nz, 1$
	ld a, b
	ld (de), a
	ret

; void vram_copy_cell(u8 *to (de), const u8 *from (bc)): 16 bytes to an aligned address.
_vram_copy_cell::
	ld h, b
	ld l, c
1$:	ldh a, (0x41)
	and #2
	jr nz, 1$
	ld a, (hl+)
	ld (de), a
	inc e
	ld a, (hl+)
	ld (de), a
	inc e
	ld a, e
	and #15
	jr nz, 1$
	ret

	.area _HOME
	.area _INITIALIZER
	.area _GSINIT
	.area _GSFINAL
	.area _DATA
	.area _INITIALIZED

@ The header, start-up, the interrupt handler and the art. The build fills in the header's checksum.
	.section .start, "ax"
	.arm
	.global _start
_start:
	b entry
	.org 0xA0
	.ascii "LANTERNFALL\0"
	.ascii "ZLFE00"
	.byte 0x96
	.org 0xC0
entry:
	b start			@ Over the clock's port. By this distance mGBA knows it is no multiboot image.
	.org 0xE4
start:
	mov r0, #3		@ RegisterRamReset: clears both work RAMs.
	swi 0x10000
	ldr r0, =0x03007FFC
	adr r1, interrupt
	str r1, [r0]
	ldr r0, =main
	bx r0

interrupt:			@ Acknowledges vblank to the hardware and to the BIOS.
	mov r1, #1
	ldr r0, =0x04000202
	strh r1, [r0]
	ldr r0, =0x03007FF8
	strh r1, [r0]
	bx lr

	.thumb
	.global sleep_until_vblank
	.thumb_func
sleep_until_vblank:
	swi 5
	bx lr
	.pool

@ The marks by which emulators and flash carts detect the save chip and the clock.
	.balign 4
	.asciz "SRAM_V113"
	.balign 4
	.asciz "SIIRTC_V001"

	.section .rodata
	.balign 4
	.global art
art:
	.incbin "art.bin"

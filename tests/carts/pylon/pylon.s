; Pylon: two players gather sparks. ../README.md has the rules and the memory.
; All of a frame's work is done in the NMI, and ends long before the frame does.

PPU_CTRL   = $2000
PPU_MASK   = $2001
PPU_STATUS = $2002
PPU_SCROLL = $2005
PPU_ADDR   = $2006
PPU_DATA   = $2007
PULSE      = $4000
OAM_DMA    = $4014
APU_STATUS = $4015
JOYPAD     = $4016
APU_FRAME  = $4017

BUTTON_A      = $80
BUTTON_B      = $40
BUTTON_SELECT = $20
BUTTON_START  = $10
BUTTON_UP     = $08
BUTTON_DOWN   = $04
BUTTON_LEFT   = $02
BUTTON_RIGHT  = $01

.enum scenes
    title
    field
    paused
    won
.endenum

; The field, in tiles.
WEST  = 8
EAST  = 23
NORTH = 10
SOUTH = 17

SPARKS_TO_WIN = 5
STEP_FRAMES   = 8
BATTERY_MARK  = $5A

.segment "HEADER"
    .byte "NES", $1A, 1, 1, %00000011 ; battery, vertical mirroring

.include "tiles.s"

.zeropage
frames:   .res 2
random:   .res 2
scene:    .res 1
winner:   .res 1
held:     .res 2
pressed:  .res 2
column:   .res 2
row:      .res 2
score:    .res 2
spark_column: .res 1
spark_row:    .res 1
step_wait:    .res 2
charge:   .res 1
glitched: .res 1
warm:     .res 1
warm_mark: .res 5
scratch:  .res 1

.segment "OAM"
sprites:  .res 256

.segment "BATTERY"
mark:     .res 2
boots:    .res 1
wins:     .res 1

.macro aim_at tile_column, tile_row
    lda #>($2000 + tile_row * 32 + tile_column)
    sta PPU_ADDR
    lda #<($2000 + tile_row * 32 + tile_column)
    sta PPU_ADDR
.endmacro

.code

.proc reset
    sei
    cld
    ldx #$40
    stx APU_FRAME
    ldx #$FF
    txs
    inx
    stx PPU_CTRL
    stx PPU_MASK
    bit PPU_STATUS
    jsr await_vblank
    jsr check_warm_mark
    lda #0
    tax
clear:
    .repeat 8, page
    sta page * $100, x
    .endrepeat
    inx
    bne clear
    sty warm
    jsr leave_warm_mark
    jsr count_boot
    jsr await_vblank
    jsr draw_field
    lda #$F0
    ldx #0
hide:
    sta sprites, x
    inx
    bne hide
    lda #1
    sta random
    sta APU_STATUS
    ; Turning the NMI on while the vblank flag stands would raise it at once.
    bit PPU_STATUS
    lda #$80
    sta PPU_CTRL
idle:
    jmp idle
.endproc

.proc await_vblank
    bit PPU_STATUS
    bpl await_vblank
    rts
.endproc

; Y becomes 1 if RAM has outlasted the last start, which tells a reset from a power-on.
.proc check_warm_mark
    ldy #1
    ldx #4
next:
    lda warm_mark, x
    cmp name, x
    beq same
    ldy #0
same:
    dex
    bpl next
    rts
.endproc

.proc leave_warm_mark
    ldx #4
next:
    lda name, x
    sta warm_mark, x
    dex
    bpl next
    rts
.endproc

.proc count_boot
    lda mark
    cmp #BATTERY_MARK
    bne blank
    eor mark + 1
    cmp #$FF
    beq count
blank:
    lda #BATTERY_MARK
    sta mark
    eor #$FF
    sta mark + 1
    lda #0
    sta boots
    sta wins
count:
    inc boots
    rts
.endproc

.proc draw_field
    aim_at 0, 0
    lda #0
    ldy #4
    tax
blank:
    sta PPU_DATA
    inx
    bne blank
    dey
    bne blank
    aim_at 13, 4
letter:
    lda name, x
    sta PPU_DATA
    inx
    cpx #5
    bne letter
    .repeat ::SOUTH - ::NORTH + 1, line
    aim_at WEST, (NORTH + line)
    jsr draw_floor
    .endrepeat
    lda #$3F
    sta PPU_ADDR
    ldx #0
    stx PPU_ADDR
colour:
    lda palette, x
    sta PPU_DATA
    inx
    cpx #32
    bne colour
    rts
.endproc

.proc draw_floor
    lda #TILE_FLOOR
    ldx #EAST - WEST + 1
next:
    sta PPU_DATA
    dex
    bne next
    rts
.endproc

.proc nmi
    jsr show
    inc frames
    bne counted
    inc frames + 1
counted:
    jsr stir
    jsr read_pads
    jsr play
    jsr place_sprites
.endproc
irq:
    rti

.proc show
    lda #>sprites
    sta OAM_DMA
    aim_at WEST, 8
    lda score
    jsr show_digit
    aim_at EAST, 8
    lda score + 1
    jsr show_digit
    aim_at 13, 20
    ldx scene
    ldy banner_starts, x
    ldx #5
letter:
    lda banners, y
    sta PPU_DATA
    iny
    dex
    bne letter
    lda #$3F
    sta PPU_ADDR
    stx PPU_ADDR
    ldy glitched
    lda backdrops, y
    sta PPU_DATA
    stx PPU_SCROLL
    stx PPU_SCROLL
    lda #$80
    sta PPU_CTRL
    lda #%00011110
    sta PPU_MASK
    rts
.endproc

.proc show_digit
    clc
    adc #TILE_ZERO
    sta PPU_DATA
    rts
.endproc

; Eight turns of a 16-bit shift register.
.proc stir
    ldx #8
turn:
    asl random
    rol random + 1
    bcc next
    lda random
    eor #$39
    sta random
next:
    dex
    bne turn
    rts
.endproc

.proc read_pads
    ldx #1
    stx JOYPAD
    dex
    stx JOYPAD
    jsr read_pad
    inx
.endproc
.proc read_pad
    ldy #8
next:
    lda JOYPAD, x
    lsr
    rol scratch
    dey
    bne next
    lda held, x
    eor #$FF
    and scratch
    sta pressed, x
    lda scratch
    sta held, x
    rts
.endproc

.proc play
    lda pressed
    and #BUTTON_START
    bne start
    lda scene
    cmp #scenes::field
    bne done
    jsr charge_pylon
    ldx #0
    jsr move
    ldx #1
    jmp move
start:
    ldx scene
    lda scene_after_start, x
    sta scene
    cpx #scenes::title
    beq new_round
done:
    rts
.endproc

.proc new_round
    ldx #1
next:
    lda first_columns, x
    sta column, x
    lda #NORTH + 3
    sta row, x
    lda #0
    sta score, x
    sta winner
    sta charge
    dex
    bpl next
.endproc
.proc drop_spark
    lda random
    and #EAST - WEST
    clc
    adc #WEST
    sta spark_column
    lda random + 1
    and #SOUTH - NORTH
    adc #NORTH
    sta spark_row
    rts
.endproc

; Player X steps when a direction goes down, and again every STEP_FRAMES while it is held.
.proc move
    lda pressed, x
    and #$0F
    bne step
    lda held, x
    and #$0F
    beq done
    dec step_wait, x
    bne done
step:
    ldy #STEP_FRAMES
    sty step_wait, x
    lsr
    bcs right
    lsr
    bcs left
    ldy row, x
    lsr
    bcs down
    cpy #NORTH
    beq done
    dec row, x
    bne gather
down:
    cpy #SOUTH
    beq done
    inc row, x
    bne gather
left:
    lda column, x
    cmp #WEST
    beq done
    dec column, x
    bne gather
right:
    lda column, x
    cmp #EAST
    beq done
    inc column, x
    bne gather
done:
    rts
.endproc

.proc gather
    lda column, x
    cmp spark_column
    bne done
    lda row, x
    cmp spark_row
    bne done
    lda pitches, x
    jsr beep
    inc score, x
    lda score, x
    cmp #SPARKS_TO_WIN
    bcs win
    jmp drop_spark
win:
    inx
    stx winner
    inc wins
    lda #scenes::won
    sta scene
done:
    rts
.endproc

.proc beep
    sta PULSE + 2
    lda #%10000100
    sta PULSE
    lda #%00001000
    sta PULSE + 1
    lda #%00100000
    sta PULSE + 3
    rts
.endproc

; The planted glitch. Each right press on the second controller adds to the charge, and any other
; drains it.
.proc charge_pylon
    lda pressed + 1
    beq done
    ldx charge
    ldy #0
    sty charge
    cmp overload, x
    bne done
    inx
    cpx #OVERLOAD_LENGTH
    beq overflow
    stx charge
done:
    rts
overflow:
    lda #1
    sta glitched
    lda #$FF
    jmp beep
.endproc

.proc place_sprites
    ldx #0
    ldy #0
    jsr place_player
    inx
    jsr place_player
    lda spark_row
    jsr place_row
    lda #TILE_SPARK
    sta sprites + 1, y
    lda #2
    sta sprites + 2, y
    lda spark_column
    jmp place_column
.endproc

.proc place_player
    lda row, x
    jsr place_row
    lda #TILE_PLAYER
    sta sprites + 1, y
    txa
    sta sprites + 2, y
    lda column, x
.endproc
.proc place_column
    asl
    asl
    asl
    sta sprites + 3, y
    .repeat 4
    iny
    .endrepeat
    rts
.endproc

; Row 0, before the first round, becomes line 255, which is off the screen.
.proc place_row
    asl
    asl
    asl
    sec
    sbc #1
    sta sprites, y
    rts
.endproc

name:          .byte "PYLON"
banners:       .byte "START", "     ", "PAUSE", " WON "
banner_starts: .byte 0, 5, 10, 15
scene_after_start: .byte scenes::field, scenes::paused, scenes::field, scenes::title
first_columns: .byte WEST + 2, EAST - 2
pitches:       .byte $7E, $A9
backdrops:     .byte $0F, $16
overload:
    .byte BUTTON_B, BUTTON_SELECT, BUTTON_UP, BUTTON_A
    .byte BUTTON_A, BUTTON_LEFT, BUTTON_SELECT, BUTTON_B
OVERLOAD_LENGTH = * - overload
palette:
    .repeat 4
    .byte $0F, $30, $00, $00
    .endrepeat
    .byte $0F, $21, $00, $00, $0F, $2A, $00, $00, $0F, $28, $00, $00, $0F, $30, $00, $00

.segment "VECTORS"
    .word nmi, reset, irq

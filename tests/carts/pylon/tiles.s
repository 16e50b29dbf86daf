; The tiles, in one colour, as rows of eight pixels from the top.

.macro tile r0, r1, r2, r3, r4, r5, r6
    .byte r0, r1, r2, r3, r4, r5, r6
    .res 9
    tile_count .set tile_count + 1
.endmacro

; Makes the character stand for the next tile in strings.
.macro glyph character, r0, r1, r2, r3, r4, r5, r6
    .charmap character, tile_count
    tile r0, r1, r2, r3, r4, r5, r6
.endmacro

.segment "TILES"
tile_count .set 1
    .res 16
TILE_FLOOR = tile_count
    tile $00, $00, $00, $10, $00, $00, $00
TILE_PLAYER = tile_count
    tile $3C, $7E, $DB, $FF, $7E, $24, $66
TILE_SPARK = tile_count
    tile $10, $54, $38, $FE, $38, $54, $10
TILE_ZERO = tile_count
    tile $3C, $66, $6E, $76, $66, $66, $3C
    tile $18, $38, $18, $18, $18, $18, $7E
    tile $3C, $66, $06, $0C, $18, $30, $7E
    tile $7C, $06, $06, $3C, $06, $06, $7C
    tile $66, $66, $66, $7E, $06, $06, $06
    tile $7E, $60, $7C, $06, $06, $66, $3C
    glyph 'A', $3C, $66, $66, $7E, $66, $66, $66
    glyph 'E', $7E, $60, $60, $7C, $60, $60, $7E
    glyph 'L', $60, $60, $60, $60, $60, $60, $7E
    glyph 'N', $66, $76, $7E, $6E, $66, $66, $66
    glyph 'O', $3C, $66, $66, $66, $66, $66, $3C
    glyph 'P', $7C, $66, $66, $7C, $60, $60, $60
    glyph 'R', $7C, $66, $66, $7C, $78, $6C, $66
    glyph 'S', $3E, $60, $60, $3C, $06, $06, $7C
    glyph 'T', $7E, $18, $18, $18, $18, $18, $18
    glyph 'U', $66, $66, $66, $66, $66, $66, $3C
    glyph 'W', $63, $63, $63, $6B, $7F, $77, $63
    glyph 'Y', $66, $66, $66, $3C, $18, $18, $18
    glyph ' ', $00, $00, $00, $00, $00, $00, $00

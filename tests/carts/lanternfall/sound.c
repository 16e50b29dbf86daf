// Music on the second square channel with its bass on the wave channel, and beeps on the first.
#include "game.h"

// One character a beat. c to b and C to B are two octaves of C major, and a dot holds the note.
typedef struct {
    u8 frames_per_beat;
    const char *melody, *bass; // The bass has one note to four beats.
} Tune;

static const Tune tunes[] = {
    {16, "a.C.E.D.C.b.a.g.f.a.C.E.D...b...a.C.E.G.A.G.E.C.D.C.b.g.a.......", "aaeeffggaaccfgaa"},
    {12, "e.g.C.g.a.C.g...f.a.g.e.d.e.d...e.g.C.D.E.D.C.a.g.a.b.D.C.......", "ccfcfcggccafggcc"},
    {7, "aaE.aaD.aaC.b.g.aaE.aaF.E.D.C.b.", "aafgaffe"},
    {8, "cegCgCE.G...", "cgc"},
};

static const u16 periods[] = {1750, 1783, 1547, 1602, 1650, 1673, 1714,  // a to g
                              1899, 1915, 1798, 1825, 1849, 1860, 1881}; // A to G

static u8 playing, background, beat, timer;

static void play_note(u8 reg, char note) {
    u16 period = periods[note >= 'a' ? note - 'a' : note - 'A' + 7];
    platform_sound(reg, (u8)period);
    platform_sound(reg + 1, 0x80 | period >> 8);
}

void sound_start(void) {
    platform_sound(0x26, 0x80);
    platform_sound(0x24, 0x77);
    platform_sound(0x25, 0xFF);
    platform_sound(0x10, 0x00);
    platform_sound(0x11, 0x80);
    platform_sound(0x16, 0x40);
    platform_sound(0x17, 0x83);
    platform_sound(0x1A, 0x40);  // On the GBA, this selects which wave bank is written.
    for (u8 i = 0; i < 8; i++) { // A triangle.
        platform_sound(0x30 + i, 0x01 + i * 0x22);
        platform_sound(0x38 + i, 0xFE - i * 0x22);
    }
    platform_sound(0x1A, 0x80);
    platform_sound(0x1C, 0x40);
}

void sound_play(u8 tune) {
    if (tune != TUNE_JINGLE)
        background = tune;
    playing = tune;
    beat = 0;
    timer = 0;
}

void sound_tick(void) {
    const Tune *tune;
    if (timer--)
        return;
    if (!tunes[playing].melody[beat])
        sound_play(background);
    tune = &tunes[playing];
    timer = tune->frames_per_beat - 1;
    if (tune->melody[beat] != '.')
        play_note(0x18, tune->melody[beat]);
    if (!(beat & 3))
        play_note(0x1D, tune->bass[beat >> 2]);
    beat++;
}

void sound_beep(u8 pitch) {
    platform_sound(0x12, 0x91);
    platform_sound(0x13, 0x80);
    platform_sound(0x14, 0x80 | pitch);
}

// The passing of frames: input, luck and fades.
#include "game.h"

enum { REPEAT_DELAY = 20, REPEAT_PERIOD = 8 };

static void run_frame(u8 accepting) {
    u8 keys;
    game.input.accepted = accepting;
    platform_wait();
    sound_tick();
    keys = platform_keys();
    game.busy = 1;
    game.input.accepted = 0;
    if (++game.frames[0] == 0)
        game.frames[1]++;
    game.input.pressed = 0;
    if (game.input.slow && (game.frames[0] & 3))
        return;
    game.input.pressed = keys & ~game.input.held;
    game.input.held = keys;
}

void next_frame(void) {
    run_frame(0);
}

void wait_frames(u8 count) {
    while (count--)
        next_frame();
}

u8 await_input(void) {
    run_frame(1);
    return game.input.pressed;
}

u8 await_repeating_input(void) {
    u8 pressed = await_input();
    u8 directions = game.input.held & KEY_DIRECTIONS;
    if (pressed || !directions) {
        game.input.repeat_timer = REPEAT_DELAY;
        return pressed;
    }
    if (--game.input.repeat_timer)
        return 0;
    game.input.repeat_timer = REPEAT_PERIOD;
    return directions;
}

u8 random_byte(void) {
    u16 state = game.random[0] | (u16)game.random[1] << 8;
    state = state * 25173u + 13849u;
    game.random[0] = (u8)state;
    game.random[1] = state >> 8;
    return game.random[1];
}

// Called when the player acts, so that waiting changes the luck.
void stir_random(void) {
    game.random[0] += game.frames[0];
}

void fade_out(void) {
    game.scene = SCENE_FADE;
    for (u8 step = 1; step <= FADE_STEPS; step++) {
        video_fade(step);
        wait_frames(3);
    }
    for (u8 slot = 0; slot < SPRITES_MAX; slot++)
        video_sprite(slot, 0, 0, 0);
}

void fade_in(u8 scene) {
    for (u8 step = FADE_STEPS; step--;) {
        video_fade(step);
        wait_frames(3);
    }
    game.scene = scene;
}

void copy_bytes(void *to, const void *from, u8 size) {
    u8 *out = to;
    const u8 *in = from;
    while (size--)
        *out++ = *in++;
}

void fill_bytes(void *to, u8 value, u8 size) {
    u8 *out = to;
    while (size--)
        *out++ = value;
}

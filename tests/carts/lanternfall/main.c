// From power-on to the ending. The start-up code has cleared all RAM.
#include "game.h"

// Returns whether the player chose CONTINUE.
static u8 title(void) {
    u8 saved = save_exists(), choice;
    video_load_picture(PICTURE_TITLE);
    fade_in(SCENE_TITLE);
    game.input.slow = 1;
    while (!(await_input() & (KEY_START | KEY_A))) {
    }
    menu_begin();
    if (saved)
        menu_add(T("CONTINUE"), 0);
    menu_add(T("NEW GAME"), 0);
    choice = menu_run(MENU_TITLE, 0);
    fade_out();
    return saved && choice == 0;
}

static void new_game(void) {
    game.player.x = 2;
    game.player.y = 3;
    map_load();
    keyboard_run();
    sound_play(TUNE_WORLD);
    world_enter();
    say(T("@! Come downstairs, quickly!"));
}

static void ending(void) {
    fade_out();
    sound_play(TUNE_TITLE);
    video_load_picture(PICTURE_ENDING);
    fade_in(SCENE_ENDING);
    say(T("One by one, the boats came home.|Thank you, @!"));
}

int main(void) {
    game.busy = 1;
    platform_start();
    sound_start();
    vault_create();
    platform_read_clock();
    if (title()) {
        load_game();
        sound_play(TUNE_WORLD);
        world_enter();
    } else {
        new_game();
    }
    world_run();
    ending();
    for (;;)
        next_frame();
}

/* The game-independent engines: closed loops that press, read, compare and replan. Each needs a
 * profile, and an action that has looked at the scene. Each ends the action. */
#ifndef CW_ENGINES_H
#define CW_ENGINES_H

#include "runtime/actions/action.h"

/* `map` is NULL for the player's own. */
void cw_walk_to(cw_action *action, const char *map, int x, int y);

/* Whoever has this `id` (a number or a text) or, if that is NULL, whatever is at x, y. */
void cw_talk_to(cw_action *action, const json_t *id, int x, int y);

void cw_advance_dialog(cw_action *action);

/* `entry` is an id or a label. */
void cw_select_menu_entry(cw_action *action, const json_t *entry);
/* What the profile's `menu` returned, as `observe menu` gives it; NULL if it is malformed. */
json_t *cw_menu_normalize(const json_t *menu, cw_error *error);

void cw_enter_text(cw_action *action, const char *text, bool submit);

/* ---- What the menu and the keyboard share ---- */

typedef struct cw_cell {
    int row, column;
} cw_cell;

/* Zero before the first move towards a target. */
typedef struct cw_steering {
    cw_cell last;
    int moves, stalls;
    bool columns_first;
} cw_steering;

/* Presses one direction that takes a cursor from `at` towards `target`, and waits for `focus`. */
bool cw_steer(cw_action *action, cw_steering *steering, cw_cell at, cw_cell target, cw_focus focus);

/* Taps, and waits until the scene or the hook's answer is no longer `before`. Stops the action if
 * nothing happens: a second tap could count twice. */
bool cw_confirm(cw_action *action, uint16_t button, cw_hook hook, const json_t *before);

#endif

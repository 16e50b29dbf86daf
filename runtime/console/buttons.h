/* Buttons: their names, and lists of what was held. */
#ifndef CW_BUTTONS_H
#define CW_BUTTONS_H

#include "drivers/support.h"

#include <jansson.h>

/* The cw_button with this name, in any letter case, or zero. */
uint16_t cw_button_named(const char *name);

/* A new list of the names of `buttons`. */
json_t *cw_buttons_to_json(uint16_t buttons);

/* The chord that a list of names makes. Refuses a name that is not among `available`. */
bool cw_buttons_from_json(const json_t *names, uint16_t available, uint16_t *chord,
                          cw_error *error);
/* The same for a text such as "up+a". */
bool cw_buttons_from_text(const char *text, uint16_t available, uint16_t *chord, cw_error *error);

/* Appends to an array of cw_input, joining equal neighbours. */
void cw_inputs_push(GArray *inputs, cw_input input);

#endif

/* Writing a new profile's folder: empty, inherited, or from what discovery found. */
#ifndef CW_DRAFT_H
#define CW_DRAFT_H

#include "runtime/tools/discover.h"

typedef struct cw_draft {
    const cw_rom *rom;
    const char *dir;
    const char *symbols; /* the path of a .sym or ELF file to link into the folder, or NULL */
} cw_draft;

/* A name for the ROM's profile, from its file's. The caller frees it. */
char *cw_draft_name(const cw_rom *rom);
/* Refuses a folder that holds a profile or a proof already. */
bool cw_draft_check_dir(const char *dir, cw_error *error);

bool cw_draft_write_empty(const cw_draft *draft, bool of_screen, cw_error *error);
/* `base` names a profile beside the new one, or one that ships. */
bool cw_draft_write_inherited(const cw_draft *draft, const char *base, cw_error *error);
/* `channels` are Playproof's, or NULL. Unless `from_power_on`, the proof lacks its opening. */
bool cw_draft_write_discovered(const cw_draft *draft, const cw_discovery *discovery,
                               const json_t *channels, bool from_power_on, cw_error *error);

/* For the last of these: writes the files, with these parts put into their frames. */
bool cw_draft_write(const cw_draft *draft, const char *preface, const char *body, const char *proof,
                    cw_error *error);

#endif

/* The parts of the gambatte machine. docs/adr/exact-states-on-libretro.md gives the reasons. */
#ifndef CW_LIBRETRO_GAMBATTE_H
#define CW_LIBRETRO_GAMBATTE_H

#include "drivers/libretro/worker/machine.h"

enum { CW_GB_ROM_BANK = 0x4000, CW_GB_RAM_BANK = 0x2000 };
enum { CW_GB_CARTRIDGE_TYPE = 0x147, CW_GB_RAM_SIZE = 0x149 }; /* in the header */

/* gambatte_state.c: the core's own savestate, a list of labelled fields of fixed sizes. */

typedef struct cw_gambatte_field {
    size_t offset;
    size_t size;
} cw_gambatte_field;

/* Learns where each field lies, from a state that the core wrote. */
bool cw_gambatte_index_fields(const uint8_t *state, size_t size);
/* Whether a state has exactly those fields, which the core itself never checks. */
bool cw_gambatte_has_same_fields(const uint8_t *state, size_t size);
/* Gives a state from an older gambatte the fields that the loaded one has added since. */
void cw_gambatte_upgrade_state(GByteArray *state);
cw_gambatte_field cw_gambatte_field_named(const char *label);
uint32_t cw_gambatte_get(const uint8_t *state, const char *label);
void cw_gambatte_set(uint8_t *state, const char *label, uint32_t value);

/* gambatte_objects.c: the C++ objects that hold all of the machine but its memory. */

/* Call it with the game loaded and no frame run. */
bool cw_gambatte_find_objects(void);
/* The last word of the machine that has this value, or NULL. */
void *cw_gambatte_find_word(uintptr_t value);
/* A save between these two calls has no effect on the machine. */
void cw_gambatte_hold_machine(void);
void cw_gambatte_put_machine_back(void);
/* Writes the objects without their addresses, and returns the number of bytes. */
size_t cw_gambatte_save_objects(uint8_t *out);
/* False, with nothing changed, if the bytes come from another build of the core. */
bool cw_gambatte_load_objects(const uint8_t *saved, size_t size);
int cw_gambatte_mapped_rom_bank(void);

/* gambatte_idle.c */

/* Takes the power-on state, and leaves the machine in another: load it again afterwards. */
bool cw_gambatte_find_idle_units(const uint8_t *state, size_t size);
/* Keeps saving fast. The game cannot tell, but the state's bytes can. */
void cw_gambatte_update_idle_units(void);

/* gambatte_battery.c */

/* The bytes of RAM on the cartridge. The core rounds that up to whole banks. */
size_t cw_gambatte_cartridge_ram_size(void);
bool cw_gambatte_has_clock(void);
/* These work on a state of the core. */
bool cw_gambatte_import_save(uint8_t *state, const cw_retro_bytes *save, cw_error *error);
void cw_gambatte_export_save(const uint8_t *state, cw_retro_bytes *out);

#endif

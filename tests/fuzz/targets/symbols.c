/* A symbol file, as a profile reads it: the profile loads, or says what is wrong. */
#include "tests/fuzz/target.h"

#include <elf.h>

static const char PROFILE[] =
    "return { id = 'fuzz', version = 1, roms = { { sha256 = '%s', symbols = 'game.sym' } },"
    "  fields = { x = { type = 'u8', source = 'fuzz', address = 'x' } } }";

static bool feed(GBytes *input) {
    static cw_play *play;
    if (!play) {
        play = fuzz_open(CARTS "lanternfall.gb", NULL, "none");
        char *text = g_strdup_printf(PROFILE, play->console->rom->sha256);
        g_autoptr(GBytes) source = g_bytes_new_take(text, strlen(text));
        g_free(fuzz_write("profile.lua", source));
    }
    g_free(fuzz_write("game.sym", input));
    cw_error error;
    g_autoptr(cw_profile) profile = cw_profile_load(fuzz_folder(), play->console->rom, &error);
    int field = profile && cw_profile_declare(profile, &play->console->memory, &error)
                    ? cw_profile_field(profile, "x", &error)
                    : -1;
    int64_t value;
    bool valid;
    return (field >= 0 && cw_profile_read_fields(profile, &play->console->memory, &field, 1, &value,
                                                 &valid, &error)) ||
           fuzz_refused(&error);
}

static void add_elf(GPtrArray *seeds) {
    typedef struct file {
        Elf32_Ehdr header;
        Elf32_Shdr sections[3];
        Elf32_Sym symbols[2];
        char names[4];
    } file;
    const file elf = {
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
         ET_EXEC,
         EM_ARM,
         EV_CURRENT,
         .e_shoff = offsetof(file, sections),
         .e_ehsize = sizeof(Elf32_Ehdr),
         .e_shentsize = sizeof(Elf32_Shdr),
         .e_shnum = 3},
        {[1] = {.sh_type = SHT_SYMTAB,
                .sh_offset = offsetof(file, symbols),
                .sh_size = sizeof elf.symbols,
                .sh_link = 2,
                .sh_entsize = sizeof(Elf32_Sym)},
         {.sh_type = SHT_STRTAB, .sh_offset = offsetof(file, names), .sh_size = sizeof elf.names}},
        {[1] = {.st_name = 1, .st_value = 0xC100, .st_info = STT_OBJECT, .st_shndx = SHN_ABS}},
        "\0x"};
    g_ptr_array_add(seeds, g_bytes_new(&elf, sizeof elf));
}

static void seed(GPtrArray *seeds) {
    fuzz_add_text(seeds, "; a remark\n[labels]\nBOOT:0000 start\n01:4000 y\n01:D000 x\n");
    fuzz_add_text(seeds, "\xEF\xBB\xBF"
                         "0000c100 g 00000001 x\r\n0000C101\ty\r\n");
    add_elf(seeds);
}

const fuzz_target fuzz_symbols = {"symbols", seed, feed, 1000};

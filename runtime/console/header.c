#include "runtime/console/header.h"

#include "runtime/console/files.h"

enum {
    GB_LOGO = 0x104,
    GB_TITLE = 0x134,
    GB_COLOUR_FLAG = 0x143,
    GB_SIZE_CODE = 0x148,
    GB_HEADER_END = 0x150,
    GBA_TITLE = 0xA0,
    GBA_FIXED_BYTE = 0xB2,
    GBA_HEADER_END = 0xC0,
    NDS_ARM9_ENTRY = 0x24,
    NDS_ARM9_ADDRESS = 0x28,
    NDS_MAIN_RAM = 0x02, /* the top byte of its addresses */
    NDS_LOGO_CHECKSUM = 0x15C,
};

static void read_title(cw_header *header, const uint8_t *text, size_t size) {
    for (size_t i = 0; i < size && g_ascii_isprint(text[i]); i++)
        header->title[i] = (char)text[i];
    g_strchomp(header->title);
}

static bool is_gb(const uint8_t *data, size_t size) {
    return size >= GB_HEADER_END && memcmp(data + GB_LOGO, "\xCE\xED\x66\x66", 4) == 0;
}

/* A branch, then the fixed byte, or the blank logo of an image that was never fixed up. */
static bool is_gba(const uint8_t *data, size_t size) {
    static const uint8_t blank_logo[0x98];
    return size >= GBA_HEADER_END && data[3] == 0xEA &&
           (data[GBA_FIXED_BYTE] == 0x96 || memcmp(data + 4, blank_logo, sizeof blank_logo) == 0);
}

/* Homebrew can begin with a GBA loader for flash cartridges. Where a GBA has its logo, it then
 * still says where in the DS's memory its program goes. */
static bool is_nds(const uint8_t *data, size_t size) {
    if (is_gba(data, size) && data[NDS_ARM9_ENTRY + 3] == NDS_MAIN_RAM &&
        data[NDS_ARM9_ADDRESS + 3] == NDS_MAIN_RAM)
        return true;
    return size >= CW_HEADER_PROBE_SIZE && memcmp(data + NDS_LOGO_CHECKSUM, "\x56\xCF", 2) == 0 &&
           memcmp(data + GBA_HEADER_END, "\x24\xFF\xAE\x51", 4) == 0;
}

cw_header cw_header_read(const uint8_t *data, size_t size) {
    cw_header header = {0};
    if (is_gb(data, size)) {
        bool colour = data[GB_COLOUR_FLAG] & 0x80;
        header.system = colour ? CW_SYSTEM_GBC : CW_SYSTEM_GB;
        header.name = colour ? "gbc" : "gb";
        header.min_size = (size_t)0x8000 << (data[GB_SIZE_CODE] <= 8 ? data[GB_SIZE_CODE] : 0);
        header.max_size = 8 * CW_MIB;
        read_title(&header, data + GB_TITLE, 16);
    } else if (is_nds(data, size)) {
        header.name = "nds";
        read_title(&header, data, 12);
    } else if (is_gba(data, size)) {
        header.system = CW_SYSTEM_GBA;
        header.name = "gba";
        header.min_size = GBA_HEADER_END + 4;
        header.max_size = 32 * CW_MIB;
        read_title(&header, data + GBA_TITLE, 12);
    } else if (size >= 16 && memcmp(data, "NES\x1A", 4) == 0) {
        header.name = "nes";
        header.min_size = 16 + data[4] * (size_t)0x4000 + data[5] * (size_t)0x2000;
    }
    return header;
}

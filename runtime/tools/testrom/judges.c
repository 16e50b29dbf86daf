#include "runtime/tools/testrom/judges.h"

enum { RUNNING = 0x80, NEEDS_RESET = 0x81, TEXT_AT = 4, QUOTED_BYTES = 160 };

G_GNUC_PRINTF(2, 3) static cw_finding find(cw_verdict verdict, const char *format, ...) {
    cw_finding finding = {.verdict = verdict};
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(finding.message, sizeof finding.message, format, arguments);
    va_end(arguments);
    return finding;
}

static bool is_game_boy(const cw_console *console) {
    return console->rom->image.system == CW_SYSTEM_GB ||
           console->rom->image.system == CW_SYSTEM_GBC;
}

static bool serves(const cw_console *console, cw_probe probe) {
    return console->core->readings.probes & probe;
}

/* The end of a ROM's text, as one line of printable ASCII. The caller frees it. */
static char *quote(const uint8_t *text, size_t size) {
    GString *line = g_string_new("");
    for (size_t i = size - MIN(size, QUOTED_BYTES); i < size; i++)
        if (g_ascii_isgraph(text[i]))
            g_string_append_c(line, (char)text[i]);
        else if (line->len && line->str[line->len - 1] != ' ')
            g_string_append_c(line, ' ');
    return g_strchomp(g_string_free(line, false));
}

static bool says(const GByteArray *text, const char *word) {
    return text->len && memmem(text->data, text->len, word, strlen(word));
}

static cw_finding judge_serial(const cw_evidence *evidence) {
    const GByteArray *sent = evidence->serial;
    bool failed = says(sent, "Failed");
    if (!failed && !says(sent, "Passed"))
        return (cw_finding){0};
    g_autofree char *text = quote(sent->data, sent->len);
    return find(failed ? CW_FAILED : CW_PASSED, "%s", text);
}

const cw_region *cw_cartridge_ram(const cw_console *console) {
    for (int i = 0; i < console->memory.region_count; i++)
        if (g_str_equal(console->memory.regions[i].name, "sram"))
            return &console->memory.regions[i];
    return NULL;
}

/* A status, three bytes of signature, and a text. */
static const cw_region *signed_ram(const cw_evidence *evidence) {
    const cw_region *ram = cw_cartridge_ram(evidence->console);
    return ram && ram->size > TEXT_AT && memcmp(ram->data + 1, "\xDE\xB0\x61", 3) == 0 ? ram : NULL;
}

bool cw_evidence_asks_for_reset(const cw_evidence *evidence) {
    const cw_region *ram = signed_ram(evidence);
    return ram && ram->data[0] == NEEDS_RESET;
}

static cw_finding judge_ram(const cw_evidence *evidence) {
    const cw_region *ram = signed_ram(evidence);
    if (!ram || ram->data[0] == RUNNING || ram->data[0] == NEEDS_RESET)
        return (cw_finding){0};
    const uint8_t *start = ram->data + TEXT_AT;
    g_autofree char *text = quote(start, strnlen((const char *)start, ram->size - TEXT_AT));
    return find(ram->data[0] ? CW_FAILED : CW_PASSED, "Status %d%s%s", ram->data[0],
                *text ? ": " : ".", text);
}

static uint32_t value_of(const cw_registers *registers, const char *name) {
    for (int i = 0; i < registers->count; i++)
        if (g_str_equal(registers->each[i].name, name))
            return registers->each[i].value;
    return 0;
}

/* Six Fibonacci numbers pass, and six times 0x42 fails. Anything else is `otherwise`. */
static cw_finding read_game_boy_registers(const cw_registers *registers, cw_verdict otherwise) {
    static const char *const names[] = {"b", "c", "d", "e", "h", "l"};
    uint8_t held[G_N_ELEMENTS(names)];
    for (size_t i = 0; i < sizeof held; i++)
        held[i] = value_of(registers, names[i]);
    cw_verdict verdict = memcmp(held, (uint8_t[]){3, 5, 8, 13, 21, 34}, sizeof held) == 0
                             ? CW_PASSED
                         : memcmp(held, "\x42\x42\x42\x42\x42\x42", sizeof held) == 0 ? CW_FAILED
                                                                                      : otherwise;
    return find(verdict, "B, C, D, E, H and L hold %d, %d, %d, %d, %d and %d.", held[0], held[1],
                held[2], held[3], held[4], held[5]);
}

/* A program that merely uses LD B,B reports nothing, unless it is known to report by registers. */
static cw_finding read_breakpoint(const cw_evidence *evidence, const cw_registers *registers) {
    bool expected = evidence->judge == CW_JUDGE_REGISTERS && registers->count;
    return read_game_boy_registers(registers, expected ? CW_FAILED : CW_NO_REPORT);
}

static uint32_t word_at(const cw_console *console, uint32_t address) {
    uint32_t word = 0;
    cw_memory_read(&console->memory, address, CW_BANK_MAPPED, &word, sizeof word);
    return word;
}

/* A zero in a register proves nothing by itself, so the program must have parked after this:
 *
 *     stmfd sp!, {r0-r12};  movs r12, RESULT;  (print it);  ldmfd sp!, {r0-r12};  b .
 */
static cw_finding judge_arm_registers(const cw_console *console) {
    const uint32_t push = 0xE92D1FFF, move = 0xE1B0C000, pop = 0xE8BD1FFF, park = 0xEAFFFFFE;
    const uint32_t longest_printing = 1024;
    const cw_registers *registers = &console->core->readings.registers;
    uint32_t pc = value_of(registers, "pc");
    if (word_at(console, pc) != park || word_at(console, pc - 4) != pop)
        return (cw_finding){0};
    for (uint32_t at = pc - 8; pc - at < longest_printing; at -= 4) {
        uint32_t result = word_at(console, at) - move;
        if (result > 12 || word_at(console, at - 4) != push)
            continue;
        g_autofree char *name = g_strdup_printf("r%" PRIu32, result);
        uint32_t value = value_of(registers, name);
        return find(value ? CW_FAILED : CW_PASSED, "%s holds %" PRIu32 ".", name, value);
    }
    return (cw_finding){0};
}

/* Mooneye's tests end in `ld b,b; nop; jr -3`, and some leave any numbers there when they fail. */
static bool has_ended(const cw_console *console) {
    const uint32_t ending = 0xFD180040, pc = value_of(&console->core->readings.registers, "pc");
    return word_at(console, pc - 1) == ending || word_at(console, pc - 2) == ending;
}

static cw_finding judge_registers(const cw_evidence *evidence) {
    const cw_console *console = evidence->console;
    const cw_registers *now = &console->core->readings.registers;
    if (!serves(console, CW_PROBE_REGISTERS))
        return (cw_finding){0};
    if (!is_game_boy(console))
        return judge_arm_registers(console);
    if (has_ended(console))
        return read_game_boy_registers(now, CW_FAILED);
    /* Without breakpoints there is what the program leaves in them as it waits for ever. */
    return serves(console, CW_PROBE_BREAKPOINTS) ? read_breakpoint(evidence, &evidence->breakpoint)
                                                 : read_game_boy_registers(now, CW_NO_REPORT);
}

static cw_finding judge_screen(const cw_evidence *evidence) {
    cw_screen wanted = cw_bitmap_view(evidence->reference), shown = evidence->screen;
    if (wanted.width != shown.width || wanted.height != shown.height)
        return find(CW_FAILED, "The screen is %d by %d, and the reference %d by %d.", shown.width,
                    shown.height, wanted.width, wanted.height);
    cw_pixel_difference found = cw_pixels_compare(wanted, shown, evidence->rule);
    if (!found.count)
        return find(CW_PASSED, "The screen is the reference.");
    return find(CW_FAILED, "%d of %d pixels differ from the reference, first at %d,%d.",
                found.count, found.total, found.x, found.y);
}

static const struct {
    const char *name;
    cw_finding (*weigh)(const cw_evidence *evidence);
} judges[CW_JUDGE_COUNT] = {
    [CW_JUDGE_SERIAL] = {"serial", judge_serial},
    [CW_JUDGE_RAM] = {"ram", judge_ram},
    [CW_JUDGE_REGISTERS] = {"registers", judge_registers},
    [CW_JUDGE_SCREEN] = {"screen", judge_screen},
};

const char *cw_judge_name(cw_judge judge) {
    return judge < CW_JUDGE_COUNT ? judges[judge].name : NULL;
}

cw_judge cw_judge_named(const char *name) {
    cw_judge judge = 0;
    while (judge < CW_JUDGE_COUNT && g_ascii_strcasecmp(name, judges[judge].name) != 0)
        judge++;
    return judge;
}

static bool is_heard(const cw_evidence *evidence, cw_judge judge) {
    return evidence->judge == CW_JUDGE_ANY ? judge != CW_JUDGE_SCREEN : judge == evidence->judge;
}

/* Where two judges disagree, the failure counts. */
cw_finding cw_evidence_weigh(const cw_evidence *evidence, bool final) {
    cw_finding worst = {.judge = evidence->judge};
    for (cw_judge judge = 0; judge < CW_JUDGE_COUNT; judge++) {
        if (!is_heard(evidence, judge))
            continue;
        cw_finding finding = judges[judge].weigh(evidence);
        finding.judge = judge;
        bool may_change = judge == CW_JUDGE_SCREEN && finding.verdict == CW_FAILED && !final;
        if (finding.verdict > worst.verdict && !may_change)
            worst = finding;
    }
    return worst;
}

void cw_evidence_gather(cw_evidence *evidence) {
    const cw_readings *readings = &evidence->console->core->readings;
    evidence->screen = evidence->console->memory.screen;
    g_byte_array_append(evidence->serial, readings->serial, readings->serial_size);
    if (readings->breakpoint.count && !read_breakpoint(evidence, &evidence->breakpoint).verdict)
        evidence->breakpoint = readings->breakpoint;
}

const char *cw_evidence_lack(const cw_evidence *evidence) {
    const cw_console *console = evidence->console;
    bool is_known = console->rom->image.system != CW_SYSTEM_OTHER;
    cw_judge judge = evidence->judge;
    bool any = judge == CW_JUDGE_ANY;
    if ((judge == CW_JUDGE_SERIAL || (any && is_game_boy(console))) &&
        !serves(console, CW_PROBE_SERIAL))
        return "a serial port";
    if ((judge == CW_JUDGE_REGISTERS || (any && is_known)) && !serves(console, CW_PROBE_REGISTERS))
        return "registers";
    if ((judge == CW_JUDGE_RAM || (any && !is_known)) && !cw_cartridge_ram(console))
        return "cartridge RAM";
    return NULL;
}

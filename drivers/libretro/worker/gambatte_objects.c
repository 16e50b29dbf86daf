/* Gambatte's savestate leaves out part of the machine, and writing it changes the machine. But
 * the whole machine is three allocations: its memory, one object for the mapper, and one for all
 * else. This file finds them, and copies the two objects word for word.
 *
 * A word that points into an allocation, or into the core's own image, is stored as an offset from
 * its start, so the copy holds no address and loads in any process that runs the same build.
 */
#include "drivers/libretro/worker/gambatte.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef struct span {
    uint8_t *start;
    size_t size;
} span;

/* What a word can point into. The first two are what is copied. */
enum { MACHINE, MAPPER, MEMORY, CODE, SPAN_COUNT, NO_SPAN = SPAN_COUNT };
enum { MAX_ALLOCATIONS = 256, MAX_OBJECT_SIZE = 1 << 14 };

static span allocations[MAX_ALLOCATIONS]; /* the process's first, which include the three */
static atomic_size_t allocation_count;
static span spans[SPAN_COUNT];
static span globals;
static uint64_t build;                   /* a digest of the core's file */
static const uintptr_t *rom_bank_window; /* where the machine keeps the switchable ROM bank */
static uintptr_t first_rom_bank_window;
static uint8_t held_machine[MAX_OBJECT_SIZE];

/* These replace C++'s operator new and new[] for every core. Zeroes keep what a core forgets to
 * initialize from differing between processes. */
CW_API void *cw_operator_new(size_t size) __asm__("_Znwm");
CW_API void *cw_operator_new_array(size_t size) __asm__("_Znam");

void *cw_operator_new(size_t size) {
    void *start = calloc(1, MAX(size, 1));
    if (!start)
        abort();
    size_t index = allocation_count < MAX_ALLOCATIONS ? allocation_count++ : MAX_ALLOCATIONS;
    if (index < MAX_ALLOCATIONS)
        allocations[index] = (span){start, size};
    return start;
}

void *cw_operator_new_array(size_t size) {
    return cw_operator_new(size);
}

#ifdef __SANITIZE_ADDRESS__
CW_API const char *__asan_default_options(void) {
    return "alloc_dealloc_mismatch=0"; /* operator delete frees what came from calloc above */
}
#endif

static bool holds(span range, uintptr_t address) {
    return address - (uintptr_t)range.start <= range.size && range.start;
}

/* An earlier allocation at the same place has been freed, so the latest one counts. */
static span allocation_holding(uintptr_t address) {
    for (size_t i = MIN(allocation_count, MAX_ALLOCATIONS); i-- > 0;)
        if (holds(allocations[i], address))
            return allocations[i];
    return (span){0};
}

static uintptr_t *words_of(span object) {
    return (uintptr_t *)object.start;
}

static size_t word_count(span object) {
    return object.size / sizeof(uintptr_t);
}

static int find_code(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    if (!g_str_equal(object->dlpi_name, cw_host.core_path))
        return 0;
    spans[CODE].start = (uint8_t *)object->dlpi_addr; /* NOLINT(performance-no-int-to-ptr) */
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD)
            spans[CODE].size = MAX(spans[CODE].size, segment->p_vaddr + segment->p_memsz);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            globals = (span){spans[CODE].start + segment->p_vaddr, segment->p_memsz};
    }
    return 1;
}

/* The machine begins with its table of memory windows: two for ROM, then two for work RAM. */
static bool is_machine(span object, uintptr_t work_ram) {
    return object.size >= 4 * sizeof work_ram && object.size <= MAX_OBJECT_SIZE &&
           words_of(object)[2] == work_ram && words_of(object)[3] == work_ram + 0x1000;
}

/* One of the core's globals points to it. Allocations that none points to may have been freed. */
static bool find_machine(uintptr_t work_ram) {
    for (size_t i = 0; i < word_count(globals); i++) {
        uintptr_t word = words_of(globals)[i];
        span object = allocation_holding(word);
        if ((uintptr_t)object.start == word && is_machine(object, work_ram)) {
            spans[MACHINE] = object;
            rom_bank_window = &words_of(object)[1];
            first_rom_bank_window = *rom_bank_window;
            return true;
        }
    }
    return false;
}

/* The mapper is the only other allocation that the machine points to. */
static bool find_mapper(void) {
    for (size_t i = 0; i < word_count(spans[MACHINE]); i++) {
        uintptr_t word = words_of(spans[MACHINE])[i];
        span target = allocation_holding(word);
        if (!target.start || holds(spans[MACHINE], word) || holds(spans[MEMORY], word))
            continue;
        if (spans[MAPPER].start || target.size > MAX_OBJECT_SIZE)
            return false;
        spans[MAPPER] = target;
    }
    return spans[MAPPER].start;
}

bool cw_gambatte_find_objects(void) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(cw_host.core_path, FALSE, NULL);
    if (!file)
        return false;
    build = XXH3_64bits(g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    uintptr_t work_ram = (uintptr_t)cw_host.core.get_memory_data(RETRO_MEMORY_SYSTEM_RAM);
    spans[MEMORY] = allocation_holding(work_ram);
    return spans[MEMORY].start && dl_iterate_phdr(find_code, NULL) && find_machine(work_ram) &&
           find_mapper();
}

void *cw_gambatte_find_word(uintptr_t value) {
    for (size_t i = word_count(spans[MACHINE]); i-- > 0;)
        if (words_of(spans[MACHINE])[i] == value)
            return &words_of(spans[MACHINE])[i];
    return NULL;
}

void cw_gambatte_hold_machine(void) {
    memcpy(held_machine, spans[MACHINE].start, spans[MACHINE].size);
}

void cw_gambatte_put_machine_back(void) {
    memcpy(spans[MACHINE].start, held_machine, spans[MACHINE].size);
}

int cw_gambatte_mapped_rom_bank(void) {
    return 1 + (intptr_t)(*rom_bank_window - first_rom_bank_window) / CW_GB_ROM_BANK;
}

/* Saved objects: the build, then for each object its words, and for each word its span. */
static size_t saved_size(void) {
    size_t words = word_count(spans[MACHINE]) + word_count(spans[MAPPER]);
    return sizeof build + words * (sizeof(uintptr_t) + 1);
}

static uint8_t *save_object(span object, uint8_t *out) {
    uint8_t *targets = out + object.size;
    for (size_t i = 0; i < word_count(object); i++) {
        uintptr_t word = words_of(object)[i];
        uint8_t target = 0;
        while (target < SPAN_COUNT && !holds(spans[target], word))
            target++;
        if (target != NO_SPAN)
            word -= (uintptr_t)spans[target].start;
        memcpy(out + i * sizeof word, &word, sizeof word);
        targets[i] = target;
    }
    return targets + word_count(object);
}

/* The core sets its pointers to the picture and to the current line anew before it draws. */
static void forget_picture(void) {
    uintptr_t *words = words_of(spans[MACHINE]), picture = cw_video_buffer();
    for (size_t i = 0; picture && i + 1 < word_count(spans[MACHINE]); i++)
        if (words[i] == picture)
            words[i] = words[i + 1] = 0;
}

size_t cw_gambatte_save_objects(uint8_t *out) {
    forget_picture();
    memcpy(out, &build, sizeof build);
    save_object(spans[MAPPER], save_object(spans[MACHINE], out + sizeof build));
    return saved_size();
}

static const uint8_t *load_object(span object, const uint8_t *saved) {
    const uint8_t *targets = saved + object.size;
    memcpy(object.start, saved, object.size);
    for (size_t i = 0; i < word_count(object); i++)
        if (targets[i] < SPAN_COUNT)
            words_of(object)[i] += (uintptr_t)spans[targets[i]].start;
    return targets + word_count(object);
}

bool cw_gambatte_load_objects(const uint8_t *saved, size_t size) {
    if (size != saved_size() || memcmp(saved, &build, sizeof build) != 0)
        return false;
    load_object(spans[MAPPER], load_object(spans[MACHINE], saved + sizeof build));
    return true;
}

#include "runtime/tools/fuzz/pages.h"

#include <string.h>

/* A page of level 0 holds bytes. Any other holds FAN pages of the level below. */
enum { LEAF = 256, FAN_BITS = 4, FAN = 1 << FAN_BITS, TOP = 5, ALLOCATOR_OVERHEAD = 16 };

struct cw_page {
    atomic_uint holders;
    uint32_t number; /* while a file is written */
    uint8_t level;
    cw_page *below[];
};

static size_t span_of(int level) {
    return (size_t)LEAF << FAN_BITS * level;
}

static size_t size_of(int level) {
    return sizeof(cw_page) + (level ? FAN * sizeof(cw_page *) : LEAF);
}

static cw_page *new_page(int level, const void *contents, atomic_size_t *account) {
    cw_page *page = g_malloc(size_of(level));
    *page = (cw_page){.holders = 1, .level = level};
    memcpy(page->below, contents, size_of(level) - sizeof *page);
    *account += size_of(level) + ALLOCATOR_OVERHEAD;
    return page;
}

static cw_page *hold(cw_page *page) {
    if (page)
        page->holders++;
    return page;
}

static void drop(cw_page *page, atomic_size_t *account) {
    if (!page || --page->holders > 0)
        return;
    for (int i = 0; page->level && i < FAN; i++)
        drop(page->below[i], account);
    *account -= size_of(page->level) + ALLOCATOR_OVERHEAD;
    g_free(page);
}

static cw_page *below(const cw_page *page, int index) {
    return page ? page->below[index] : NULL;
}

cw_paged cw_paged_hold(cw_paged state) {
    hold(state.root);
    return state;
}

void cw_paged_clear(cw_paged *state) {
    drop(g_steal_pointer(&state->root), state->account);
}

/* ---- Folding ---- */

void cw_desk_init(cw_desk *desk, atomic_size_t *account) {
    *desk = (cw_desk){{.account = account}, g_byte_array_sized_new(1)};
}

void cw_desk_clear(cw_desk *desk) {
    cw_paged_clear(&desk->paged);
    g_clear_pointer(&desk->flat, g_byte_array_unref);
}

/* Fills two arrays up with zeros to the same whole number of pages of level 1. */
static void pad(GByteArray *flat, size_t size) {
    size_t had = flat->len, padded = (size + span_of(1) - 1) / span_of(1) * span_of(1);
    memset(g_byte_array_set_size(flat, (guint)padded)->data + had, 0, padded - had);
}

static cw_page *fold(const cw_desk *desk, const uint8_t *flat, cw_page *old, int level, size_t at) {
    if (at >= desk->flat->len)
        return NULL;
    if (level <= 1 && memcmp(flat + at, desk->flat->data + at, span_of(level)) == 0)
        return hold(old);
    if (level == 0)
        return new_page(0, flat + at, desk->paged.account);
    cw_page *parts[FAN];
    for (int i = 0; i < FAN; i++)
        parts[i] = fold(desk, flat, below(old, i), level - 1, at + i * span_of(level - 1));
    return new_page(level, parts, desk->paged.account);
}

void cw_desk_fold(cw_desk *desk, GByteArray **flat) {
    GByteArray *taken = *flat;
    uint32_t size = taken->len, longest = MAX(size, desk->flat->len);
    g_assert(size <= span_of(TOP));
    pad(taken, longest);
    pad(desk->flat, longest);
    cw_page *root = fold(desk, taken->data, desk->paged.root, TOP, 0);
    drop(desk->paged.root, desk->paged.account);
    desk->paged.root = root;
    desk->paged.size = size;
    *flat = desk->flat;
    desk->flat = g_byte_array_set_size(taken, size);
}

static void unfold(GByteArray *flat, const cw_page *page, const cw_page *old, int level,
                   size_t at) {
    if (page == old || at >= flat->len)
        return;
    if (level == 0 && page)
        memcpy(flat->data + at, page->below, LEAF);
    else if (level == 0)
        memset(flat->data + at, 0, LEAF);
    for (int i = 0; level > 0 && i < FAN; i++)
        unfold(flat, below(page, i), below(old, i), level - 1, at + i * span_of(level - 1));
}

void cw_desk_unfold(cw_desk *desk, cw_paged state) {
    pad(desk->flat, MAX(state.size, desk->flat->len));
    unfold(desk->flat, state.root, desk->paged.root, TOP, 0);
    g_byte_array_set_size(desk->flat, state.size);
    cw_paged_hold(state);
    cw_paged_clear(&desk->paged);
    desk->paged = state;
}

/* ---- In a file: see docs/formats.md ---- */

static void write_page(cw_page *page, GPtrArray *numbered, GByteArray *out) {
    if (!page || page->number)
        return;
    uint32_t numbers[FAN];
    for (int i = 0; page->level && i < FAN; i++) {
        write_page(page->below[i], numbered, out);
        numbers[i] = page->below[i] ? page->below[i]->number : 0;
    }
    g_byte_array_append(out, &(uint8_t){page->level}, 1);
    g_byte_array_append(out, page->level ? (const void *)numbers : (const void *)page->below,
                        page->level ? sizeof numbers : LEAF);
    g_ptr_array_add(numbered, hold(page));
    page->number = numbered->len;
}

void cw_pages_write(cw_paged state, GPtrArray *numbered, GByteArray *out) {
    write_page(state.root, numbered, out);
    const uint32_t ending[] = {state.root ? state.root->number : 0, state.size};
    g_byte_array_append(out, (const uint8_t *)ending, sizeof ending);
}

static bool find_page(const GPtrArray *numbered, uint32_t number, int level, cw_page **page) {
    *page = number && number <= numbered->len ? numbered->pdata[number - 1] : NULL;
    return *page ? (*page)->level == level : number == 0;
}

static cw_page *read_page(const uint8_t *data, const GPtrArray *numbered, atomic_size_t *account) {
    int level = *data++;
    if (level == 0)
        return new_page(0, data, account);
    uint32_t numbers[FAN];
    cw_page *parts[FAN];
    memcpy(numbers, data, sizeof numbers);
    for (int i = 0; i < FAN; i++)
        if (level > TOP || !find_page(numbered, numbers[i], level - 1, &parts[i]))
            return NULL;
    for (int i = 0; i < FAN; i++)
        hold(parts[i]);
    return new_page(level, parts, account);
}

bool cw_pages_read(const uint8_t *data, size_t size, GPtrArray *numbered, cw_paged *state) {
    uint32_t ending[2];
    while (size > sizeof ending) {
        size_t taken = 1 + (*data ? sizeof(uint32_t[FAN]) : LEAF);
        cw_page *page = taken <= size ? read_page(data, numbered, state->account) : NULL;
        if (!page)
            return false;
        g_ptr_array_add(numbered, page);
        data += taken;
        size -= taken;
    }
    if (size != sizeof ending)
        return false;
    memcpy(ending, data, sizeof ending);
    state->size = ending[1];
    return state->size <= span_of(TOP) && find_page(numbered, ending[0], TOP, &state->root);
}

void cw_pages_forget(GPtrArray *numbered, atomic_size_t *account) {
    for (guint i = 0; i < numbered->len; i++) {
        cw_page *page = numbered->pdata[i];
        page->number = 0;
        drop(page, account);
    }
    g_ptr_array_unref(numbered);
}

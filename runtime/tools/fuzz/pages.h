/* States as trees of small pages, in which a state shares all that it has in common with the one
 * before it. A tree never changes, and any thread may hold one. NULL stands for zeros. */
#ifndef CW_FUZZ_PAGES_H
#define CW_FUZZ_PAGES_H

#include "drivers/support.h"

#include <stdatomic.h>

typedef struct cw_page cw_page;

typedef struct cw_paged {
    cw_page *root;
    uint32_t size;
    atomic_size_t *account; /* counts the bytes of all the pages of a search */
} cw_paged;

cw_paged cw_paged_hold(cw_paged state);
void cw_paged_clear(cw_paged *state);

/* One state in both forms, so that its neighbours are quickly turned from one into the other. */
typedef struct cw_desk {
    cw_paged paged;
    GByteArray *flat;
} cw_desk;

void cw_desk_init(cw_desk *desk, atomic_size_t *account);
void cw_desk_clear(cw_desk *desk);
/* Takes these bytes, 256 MiB at most, and leaves an array to use again in their place. */
void cw_desk_fold(cw_desk *desk, GByteArray **flat);
void cw_desk_unfold(cw_desk *desk, cw_paged state);

/* In a file, pages are numbered from 1, and a state brings only those that no earlier one has.
 * `numbered` lists them. It starts empty, and ends in cw_pages_forget. */
void cw_pages_write(cw_paged state, GPtrArray *numbered, GByteArray *out);
/* False if the bytes are damaged. Otherwise `numbered` holds the state for the caller. */
bool cw_pages_read(const uint8_t *data, size_t size, GPtrArray *numbered, cw_paged *state);
void cw_pages_forget(GPtrArray *numbered, atomic_size_t *account);

#endif

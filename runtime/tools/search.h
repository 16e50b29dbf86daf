/* RAM search: narrowing down the addresses, each with the types that it may still have. */
#ifndef CW_SEARCH_H
#define CW_SEARCH_H

#include "runtime/tools/ram.h"

typedef enum cw_comparison {
    CW_CHANGED,
    CW_UNCHANGED,
    CW_UP,
    CW_DOWN,
    CW_BY,     /* now less before is the operand */
    CW_EQUALS, /* now is the operand */
} cw_comparison;

typedef struct cw_search cw_search;

/* `list` is "all", or types with commas between them: "u8,s16be,bcd3". `memory` is the live one,
 * and must outlast the search. */
cw_search *cw_search_new(const cw_memory *memory, const char *list, cw_error *error);
void cw_search_free(cw_search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_search, cw_search_free)

/* Makes the present memory what the next comparison looks back to. */
void cw_search_mark(cw_search *search);
/* Keeps the candidates for which the comparison holds, and marks. */
void cw_search_keep(cw_search *search, cw_comparison comparison, int64_t operand);
/* Brings back what the last comparison dropped. */
void cw_search_undo(cw_search *search);

/* The addresses that are left. */
size_t cw_search_count(const cw_search *search);
/* A new list of the first of them: {address, bank, values: {type: present value}}. */
json_t *cw_search_list(const cw_search *search, size_t limit);

#endif

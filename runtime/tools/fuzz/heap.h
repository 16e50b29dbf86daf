/* A queue of bids, the cheapest first: a binary heap in a GArray, whose bids know their places.
 * A search moves bids all the time, and a GSequence spends most of that on cache misses. */
#ifndef CW_FUZZ_HEAP_H
#define CW_FUZZ_HEAP_H

#include "drivers/support.h"

typedef struct cw_bid {
    double cost;
    uint32_t frames; /* among equals the later state goes first: it has more behind it */
    guint *place;    /* kept equal to the bid's index */
    void *owner;
} cw_bid;

/* Puts the bid in the place of the one at `index`, or adds it if that is the heap's length. */
void cw_heap_put(GArray *heap, guint index, cw_bid bid);
void cw_heap_remove(GArray *heap, guint index);
/* Makes each bid's place its rank. Otherwise it is only about as large. */
void cw_heap_sort(GArray *heap);

#endif

#include "runtime/tools/fuzz/heap.h"

static bool precedes(const cw_bid *first, const cw_bid *second) {
    return first->cost != second->cost ? first->cost < second->cost
                                       : first->frames > second->frames;
}

static void set(cw_bid *bids, guint index, cw_bid bid) {
    bids[index] = bid;
    *bid.place = index;
}

void cw_heap_put(GArray *heap, guint index, cw_bid bid) {
    if (index == heap->len)
        g_array_set_size(heap, index + 1);
    cw_bid *bids = &g_array_index(heap, cw_bid, 0);
    for (; index > 0 && precedes(&bid, &bids[(index - 1) / 2]); index = (index - 1) / 2)
        set(bids, index, bids[(index - 1) / 2]);
    for (guint child; (child = 2 * index + 1) < heap->len; index = child) {
        child += child + 1 < heap->len && precedes(&bids[child + 1], &bids[child]);
        if (!precedes(&bids[child], &bid))
            break;
        set(bids, index, bids[child]);
    }
    set(bids, index, bid);
}

void cw_heap_remove(GArray *heap, guint index) {
    cw_bid last = g_array_index(heap, cw_bid, heap->len - 1);
    if (index < g_array_set_size(heap, heap->len - 1)->len)
        cw_heap_put(heap, index, last);
}

static int by_precedence(const void *a, const void *b) {
    return precedes(b, a) - precedes(a, b);
}

void cw_heap_sort(GArray *heap) {
    g_array_sort(heap, by_precedence);
    for (guint i = 0; i < heap->len; i++)
        *g_array_index(heap, cw_bid, i).place = i;
}

#include "tests/unit/fixtures.h"

#include "runtime/tools/fuzz/heap.h"
#include "runtime/tools/fuzz/pages.h"

enum { STATES = 60, BIDS = 500 };

typedef struct family {
    atomic_size_t account;
    GByteArray *flat[STATES];
    cw_paged paged[STATES];
} family;

/* Each state is an earlier one with a few bytes changed, and often another size. */
static void breed(family *states) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    cw_desk desk;
    cw_desk_init(&desk, &states->account);
    g_autoptr(GByteArray) spare = g_byte_array_new();
    for (int i = 0; i < STATES; i++) {
        GByteArray *flat = states->flat[i] = g_byte_array_new();
        if (i > 0) {
            int parent = g_rand_int_range(random, 0, i);
            cw_desk_unfold(&desk, states->paged[parent]);
            g_byte_array_append(flat, states->flat[parent]->data, states->flat[parent]->len);
        }
        guint size = i % 3 ? flat->len : (guint)g_rand_int_range(random, 1, 200000);
        while (flat->len < size)
            g_byte_array_append(flat, &(uint8_t){flat->len % 9000 < 4500 ? 0 : i + 1}, 1);
        g_byte_array_set_size(flat, size);
        for (int change = 0; change < 5; change++)
            flat->data[g_rand_int_range(random, 0, (int)size)] ^= 0x55;
        g_byte_array_append(g_byte_array_set_size(spare, 0), flat->data, size);
        cw_desk_fold(&desk, &spare);
        states->paged[i] = cw_paged_hold(desk.paged);
    }
    cw_desk_clear(&desk);
}

static void assert_unfolds_to(cw_desk *desk, cw_paged paged, const GByteArray *flat) {
    cw_desk_unfold(desk, paged);
    assert_int_equal(desk->flat->len, flat->len);
    assert_memory_equal(desk->flat->data, flat->data, flat->len);
}

static void disband(family *states) {
    for (int i = 0; i < STATES; i++) {
        cw_paged_clear(&states->paged[i]);
        g_byte_array_unref(states->flat[i]);
    }
    assert_int_equal(states->account, 0);
}

static void states_share_pages_and_unfold_in_any_order(void **unused) {
    (void)unused;
    family states = {0};
    breed(&states);
    cw_desk desk;
    cw_desk_init(&desk, &states.account);
    size_t flat_bytes = 0;
    for (int i = 0; i < STATES; i++) {
        int next = i * 37 % STATES;
        assert_unfolds_to(&desk, states.paged[next], states.flat[next]);
        flat_bytes += states.flat[next]->len;
    }
    assert_in_range(states.account, 1, flat_bytes / 3);
    cw_desk_clear(&desk);
    disband(&states);
}

static void states_come_back_from_their_records(void **unused) {
    (void)unused;
    family states = {0};
    breed(&states);
    cw_desk desk;
    cw_desk_init(&desk, &states.account);
    GPtrArray *written = g_ptr_array_new(), *read = g_ptr_array_new();
    for (int i = 0; i < STATES; i++) {
        g_autoptr(GByteArray) record = g_byte_array_new();
        cw_pages_write(states.paged[i], written, record);
        cw_paged copy = {.account = &states.account};
        assert_true(cw_pages_read(record->data, record->len, read, &copy));
        assert_unfolds_to(&desk, copy, states.flat[i]);
    }
    cw_pages_forget(written, &states.account);
    cw_pages_forget(read, &states.account);
    cw_desk_clear(&desk);
    disband(&states);
}

static bool reads(const uint8_t *record, size_t size) {
    atomic_size_t account = 0;
    g_autofree uint8_t *exact = g_memdup2(record, size);
    GPtrArray *read = g_ptr_array_new();
    cw_paged state = {.account = &account};
    bool done = cw_pages_read(exact, size, read, &state);
    cw_pages_forget(read, &account);
    assert_int_equal(account, 0);
    return done;
}

static void a_damaged_record_is_refused(void **unused) {
    (void)unused;
    enum { LEAF_RECORD = 257, ROOT = 8, SIZE_TOP = 1 };
    atomic_size_t account = 0;
    cw_desk desk;
    cw_desk_init(&desk, &account);
    g_autoptr(GByteArray) flat = g_byte_array_append(g_byte_array_new(), (uint8_t[]){7}, 1);
    g_autoptr(GByteArray) record = g_byte_array_new();
    GPtrArray *written = g_ptr_array_new();
    cw_desk_fold(&desk, &flat);
    cw_pages_write(desk.paged, written, record);
    cw_pages_forget(written, &account);
    cw_desk_clear(&desk);

    assert_true(reads(record->data, record->len));
    for (size_t size = 0; size < record->len; size++)
        assert_false(reads(record->data, size));
    const struct {
        size_t at;
        uint8_t value;
    } damages[] = {
        {LEAF_RECORD, 2},         {LEAF_RECORD, 200},      /* a level */
        {LEAF_RECORD + 1, 2},     {record->len - ROOT, 1}, /* a page to come; a leaf as the root */
        {record->len - ROOT, 99}, {record->len - SIZE_TOP, 0xFF},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        g_autofree uint8_t *damaged = g_memdup2(record->data, record->len);
        damaged[damages[i].at] = damages[i].value;
        assert_false(reads(damaged, record->len));
    }
}

static void bids_leave_a_heap_in_order_and_know_their_places(void **unused) {
    (void)unused;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) heap = g_array_new(false, false, sizeof(cw_bid));
    guint places[BIDS];
    for (int i = 0; i < 3 * BIDS; i++) {
        cw_bid bid = {g_rand_int_range(random, 0, 40), g_rand_int(random), &places[i % BIDS], NULL};
        cw_heap_put(heap, i < BIDS ? heap->len : places[i % BIDS], bid);
    }
    for (int i = 0; i < BIDS; i += 2)
        cw_heap_remove(heap, places[i]);
    assert_int_equal(heap->len, BIDS / 2);
    for (int i = 1; i < BIDS; i += 2)
        assert_ptr_equal(g_array_index(heap, cw_bid, places[i]).place, &places[i]);
    for (cw_bid last = {.cost = -1}; heap->len; cw_heap_remove(heap, 0)) {
        cw_bid head = g_array_index(heap, cw_bid, 0);
        assert_true(head.cost > last.cost || (head.cost == last.cost && head.frames < last.frames));
        last = head;
        if (heap->len == BIDS / 4)
            cw_heap_sort(heap);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(states_share_pages_and_unfold_in_any_order),
        cmocka_unit_test(states_come_back_from_their_records),
        cmocka_unit_test(a_damaged_record_is_refused),
        cmocka_unit_test(bids_leave_a_heap_in_order_and_know_their_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/unit/fixtures.h"

#include "runtime/tools/wav.h"

static void a_file_takes_samples_up_to_4_gib(void **state) {
    (void)state;
    enum { CHUNK = 1 << 20, HEADER_SIZE = 44, RATE = 32768 };
    g_autofree int16_t(*samples)[2] = g_malloc0(CHUNK * sizeof *samples);
    cw_wav *wav = cw_wav_new("/dev/null");
    cw_error error;
    for (size_t left = (UINT32_MAX - HEADER_SIZE) / sizeof *samples; left; left -= MIN(left, CHUNK))
        assert_true(cw_wav_add(wav, (cw_sound){samples, MIN(left, CHUNK), RATE}, &error));
    assert_false(cw_wav_add(wav, (cw_sound){samples, 1, RATE}, &error));
    assert_int_equal(error.status, CW_BOUND_EXCEEDED);
    assert_true(cw_wav_finish(wav, &error));
    cw_wav_free(wav);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_takes_samples_up_to_4_gib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

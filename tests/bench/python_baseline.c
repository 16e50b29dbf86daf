/* What python.py compares an environment with: the same steps from C. */
#include "cartwright_batch.h"

cw_batch *baseline_open(const char *path, const uint8_t *state, size_t size) {
    cw_rom *rom = cw_rom_open(path, NULL);
    cw_snapshot *start = cw_snapshot_from_bytes(state, size, NULL);
    cw_batch *batch =
        cw_batch_open(rom, &(cw_batch_options){.starts = &start, .start_count = 1}, NULL);
    cw_snapshot_free(start);
    cw_rom_close(rom);
    return batch && cw_batch_reset(batch, NULL, &(cw_batch_output){0}, NULL) ? batch : NULL;
}

bool baseline_steps(cw_batch *batch, const int64_t *actions, size_t count, uint8_t *screen) {
    double reward;
    cw_batch_output output = {{.screens = screen}, .rewards = &reward};
    for (size_t i = 0; i < count; i++)
        if (!cw_batch_step(batch, &actions[i], &output, NULL))
            return false;
    return true;
}

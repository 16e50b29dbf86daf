/* The probes, as far as they are the same for every system. */
#include "drivers/mgba/machine.h"

enum { SAMPLE_RATE = 32768 };

/* The core mixes at a multiple of our rate, in blocks that divide evenly. */
static void take_sample(struct mAVStream *stream, int16_t left, int16_t right) {
    cw_mgba *machine = (cw_mgba *)((char *)stream - offsetof(cw_mgba, probes.stream));
    cw_mgba_probes *probes = &machine->probes;
    probes->left += left;
    probes->right += right;
    if (++probes->summed < machine->system->mixing_rate(machine) / SAMPLE_RATE)
        return;
    int16_t mean[] = {(int16_t)(probes->left / probes->summed),
                      (int16_t)(probes->right / probes->summed)};
    g_array_append_vals(probes->samples, mean, 1);
    probes->left = probes->right = probes->summed = 0;
}

void cw_mgba_probe(cw_core *core, unsigned wanted) {
    cw_mgba *machine = (cw_mgba *)core;
    cw_mgba_probes *probes = &machine->probes;
    if (!probes->samples) {
        probes->samples = g_array_new(FALSE, FALSE, sizeof *core->readings.sound.samples);
        probes->serial = g_byte_array_new();
        probes->stream.postAudioFrame = take_sample;
    }
    core->readings =
        (cw_readings){.probes = wanted & machine->system->probes, .sound.rate = SAMPLE_RATE};
    machine->mcore->setAVStream(machine->mcore, wanted & CW_PROBE_SOUND ? &probes->stream : NULL);
    machine->system->probe(machine);
}

void cw_mgba_clear_readings(cw_mgba *machine) {
    g_array_set_size(machine->probes.samples, 0);
    g_byte_array_set_size(machine->probes.serial, 0);
    machine->core.readings.breakpoint.count = 0;
}

void cw_mgba_show_readings(cw_mgba *machine) {
    cw_readings *readings = &machine->core.readings;
    readings->sound.samples = (void *)machine->probes.samples->data;
    readings->sound.count = machine->probes.samples->len;
    readings->serial = machine->probes.serial->data;
    readings->serial_size = machine->probes.serial->len;
    if (readings->probes & CW_PROBE_REGISTERS)
        readings->registers = machine->system->registers(machine);
}

void cw_mgba_free_probes(cw_mgba *machine) {
    g_clear_pointer(&machine->probes.samples, g_array_unref);
    g_clear_pointer(&machine->probes.serial, g_byte_array_unref);
}

void cw_mgba_route_tones(struct GBAudio *tones, uint8_t volumes, uint8_t routes) {
    bool enabled = tones->enable;
    tones->enable = false; /* or these writes would also move the channels on */
    GBAudioWriteNR50(tones, volumes);
    GBAudioWriteNR51(tones, routes);
    tones->enable = enabled;
}

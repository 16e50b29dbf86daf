/* The Game Boy's registers, serial port and breakpoints. */
#include "drivers/mgba/gb/lane.h"

cw_registers cw_gb_registers(const cw_mgba *machine) {
    static const char *const names[] = {"a", "f", "b", "c", "d", "e", "h", "l", "sp", "pc"};
    const struct SM83Core *cpu = ((const cw_gb *)machine)->cpu;
    const uint16_t values[] = {cpu->a, cpu->f.packed, cpu->b, cpu->c,  cpu->d,
                               cpu->e, cpu->h,        cpu->l, cpu->sp, cpu->pc};
    cw_registers registers = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        cw_registers_add(&registers, names[i], values[i]);
    return registers;
}

static void ignore_data(struct GBSIODriver *port, uint8_t value) {
    (void)port, (void)value;
}

static uint8_t note_transfer(struct GBSIODriver *port, uint8_t control) {
    cw_gb *self = (cw_gb *)((char *)port - offsetof(cw_gb, serial_port));
    if (GBRegisterSCIsEnable(control) && GBRegisterSCIsShiftClock(control))
        g_byte_array_append(self->base.probes.serial, &self->gb->memory.io[GB_REG_SB], 1);
    return control;
}

void cw_gb_probe(cw_mgba *machine) {
    cw_gb *self = (cw_gb *)machine;
    unsigned probes = machine->core.readings.probes;
    self->serial_port = (struct GBSIODriver){.writeSB = ignore_data, .writeSC = note_transfer};
    GBSIOSetDriver(&self->gb->sio, probes & CW_PROBE_SERIAL ? &self->serial_port : NULL);
    if (!self->lane)
        return;
    self->lane->watcher = probes & CW_PROBE_BREAKPOINTS ? self : NULL;
    cw_gb_sound_install(self->lane);
}

void cw_gb_tick_watching(cw_gb *self) {
    struct SM83Core *cpu = self->cpu;
    while (cpu->cycles >= cpu->nextEvent)
        cpu->irqh.processEvents(cpu);
    bool fetches = !cpu->irqPending && (cpu->executionState == SM83_CORE_FETCH ||
                                        cpu->executionState == SM83_CORE_HALT_BUG);
    SM83Tick(cpu);
    /* The opcode stays on the bus only if the instruction is over in one cycle. */
    if (fetches && cpu->executionState == SM83_CORE_FETCH && cpu->bus == CW_GB_BREAKPOINT)
        self->base.core.readings.breakpoint = cw_gb_registers(&self->base);
}

void cw_gb_run_frame_watching(cw_gb *self) {
    struct SM83Core *cpu = self->cpu;
    while (self->gb->video.frameCounter == self->frame_at_start ||
           cpu->executionState != SM83_CORE_FETCH) {
        if (cpu->cycles >= cpu->nextEvent)
            cpu->irqh.processEvents(cpu);
        else
            cw_gb_tick_watching(self);
    }
}

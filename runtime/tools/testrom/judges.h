/* The ways in which test ROMs report. A judge sees the machine, and never a name or a title. */
#ifndef CW_TESTROM_JUDGES_H
#define CW_TESTROM_JUDGES_H

#include "runtime/console/console.h"
#include "runtime/tools/pixels.h"

typedef enum cw_verdict {
    CW_NO_REPORT,
    CW_PASSED,
    CW_FAILED,
    CW_NOT_JUDGED,
} cw_verdict;

typedef enum cw_judge {
    CW_JUDGE_SERIAL,
    CW_JUDGE_RAM,
    CW_JUDGE_REGISTERS,
    CW_JUDGE_SCREEN,
    CW_JUDGE_COUNT,
    CW_JUDGE_ANY = CW_JUDGE_COUNT, /* whichever of the first three gets a report */
} cw_judge;

typedef struct cw_evidence {
    const cw_console *console;
    cw_judge judge;
    GByteArray *serial;      /* all that was sent */
    cw_registers breakpoint; /* at the latest that could be a report */
    cw_screen screen;
    const cw_bitmap *reference;
    cw_pixel_rule rule;
} cw_evidence;

typedef struct cw_finding {
    cw_verdict verdict;
    cw_judge judge;
    char message[256];
} cw_finding;

/* "serial", "ram", "registers" or "screen"; and back, with CW_JUDGE_ANY for any other name. */
const char *cw_judge_name(cw_judge judge);
cw_judge cw_judge_named(const char *name);

/* What the evidence says now. Until it is `final`, a screen that differs may yet come right. */
cw_finding cw_evidence_weigh(const cw_evidence *evidence, bool final);

/* Takes in what the console's last frame showed. */
void cw_evidence_gather(cw_evidence *evidence);

/* What the judge would need and the core does not show, such as "the serial port"; or NULL. */
const char *cw_evidence_lack(const cw_evidence *evidence);

/* Whether the cartridge's RAM asks for the reset button. */
bool cw_evidence_asks_for_reset(const cw_evidence *evidence);

/* The cartridge's RAM, or NULL. */
const cw_region *cw_cartridge_ram(const cw_console *console);

#endif

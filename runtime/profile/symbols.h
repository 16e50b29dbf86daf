/* Names of addresses, from an assembler's .sym file or from an ELF file. */
#ifndef CW_SYMBOLS_H
#define CW_SYMBOLS_H

#include "runtime/profile/declaration.h"

/* If the ROM's entry names a file in `symbols`, makes its `addresses` answer for every name in
 * that file too. A name that both have means what the file says. May raise. */
void cw_symbols_attach(const cw_declaration *entry);

#endif

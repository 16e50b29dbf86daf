/* What a text box has said, put together from glimpses of it: while it prints, scrolls and is
 * cleared. A page is what appeared between two clearings. */
#ifndef CW_TRANSCRIPT_H
#define CW_TRANSCRIPT_H

#include "runtime/console/json.h"

/* Zero is an empty transcript. */
typedef struct cw_transcript {
    json_t *pages; /* those that are finished */
    GString *page; /* the lines of the present one */
    char *last_seen;
} cw_transcript;

/* Adds a glimpse: the lines that are on the screen now. "" is a closed or cleared box. */
void cw_transcript_see(cw_transcript *transcript, const char *text);
/* The same under an open menu. A question that was lost from sight while its menu opened is not
 * asked a second time. */
void cw_transcript_see_question(cw_transcript *transcript, const char *text);

/* Finishes the present page, although the box may still show it. */
void cw_transcript_end_page(cw_transcript *transcript);
/* How many pages are finished. */
size_t cw_transcript_mark(const cw_transcript *transcript);
/* A new list of the pages from a mark on, the present one included, each as one line. */
json_t *cw_transcript_since(const cw_transcript *transcript, size_t mark);

void cw_transcript_clear(cw_transcript *transcript);

#endif

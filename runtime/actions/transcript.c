#include "runtime/actions/transcript.h"

static void append_page(json_t *pages, const GString *page) {
    g_autofree char *line = g_strdup(page ? page->str : "");
    if (*g_strstrip(g_strdelimit(line, "\n", ' ')))
        json_array_append_new(pages, cw_json_string(line));
}

/* What `text` adds to the box as it was last seen, perhaps after scrolling some lines off the
 * top; NULL if it is no continuation. */
static const char *continuation(const char *last_seen, const char *text) {
    for (const char *kept = last_seen; kept && *kept;) {
        if (g_str_has_prefix(text, kept))
            return text + strlen(kept);
        kept = strchr(kept, '\n');
        kept = kept ? kept + 1 : NULL;
    }
    return NULL;
}

void cw_transcript_end_page(cw_transcript *transcript) {
    if (!transcript->page)
        return;
    append_page(transcript->pages, transcript->page);
    g_string_truncate(transcript->page, 0);
}

void cw_transcript_see(cw_transcript *transcript, const char *text) {
    if (!transcript->pages) {
        transcript->pages = json_array();
        transcript->page = g_string_new("");
    }
    char *seen = g_strstrip(g_strdup(text));
    const char *added = continuation(transcript->last_seen, seen);
    if (!added)
        cw_transcript_end_page(transcript);
    g_string_append(transcript->page, added ?: seen);
    g_free(transcript->last_seen);
    transcript->last_seen = seen;
}

void cw_transcript_see_question(cw_transcript *transcript, const char *text) {
    g_autofree char *line = g_strstrip(g_strdelimit(g_strdup(text), "\n", ' '));
    size_t count = json_array_size(transcript->pages);
    const char *last_page = json_string_value(json_array_get(transcript->pages, count - 1));
    if (!last_page || *transcript->last_seen || !g_str_has_suffix(last_page, line)) {
        cw_transcript_see(transcript, text);
        return;
    }
    g_free(transcript->last_seen);
    transcript->last_seen = g_strstrip(g_strdup(text));
}

size_t cw_transcript_mark(const cw_transcript *transcript) {
    return json_array_size(transcript->pages);
}

json_t *cw_transcript_since(const cw_transcript *transcript, size_t mark) {
    json_t *pages = json_array();
    for (size_t i = mark; i < json_array_size(transcript->pages); i++)
        json_array_append(pages, json_array_get(transcript->pages, i));
    append_page(pages, transcript->page);
    return pages;
}

void cw_transcript_clear(cw_transcript *transcript) {
    json_decref(transcript->pages);
    if (transcript->page)
        g_string_free(transcript->page, true);
    g_free(transcript->last_seen);
    *transcript = (cw_transcript){0};
}

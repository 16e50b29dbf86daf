/* The lines of a movie's text, however an editor saved it. */
#include "runtime/tools/movie/format.h"

GBytes *cw_movie_text(GBytes *file) {
    size_t size, converted_size;
    const char *data = g_bytes_get_data(file, &size);
    size_t mark = cw_bom_size(data, size);
    char *converted =
        cw_bytes_begin(file, "\xFF\xFE") || cw_bytes_begin(file, "\xFE\xFF")
            ? g_convert(data, (gssize)size, "UTF-8", "UTF-16", NULL, &converted_size, NULL)
            : NULL;
    return converted ? g_bytes_new_take(converted, converted_size)
                     : g_bytes_new_from_bytes(file, mark, size - mark);
}

cw_lines cw_lines_of(GBytes *text) {
    size_t size;
    const char *data = g_bytes_get_data(text, &size) ?: "";
    return (cw_lines){.next = data, .stop = data + size};
}

bool cw_lines_next(cw_lines *lines) {
    while (lines->next < lines->stop) {
        const char *text = lines->next, *end = text;
        while (end < lines->stop && *end != '\n' && *end != '\r')
            end++;
        bool crlf = lines->stop - end >= 2 && end[0] == '\r' && end[1] == '\n';
        lines->next = end + (end < lines->stop) + crlf;
        lines->number++;
        while (text < end && g_ascii_isspace(*text))
            text++;
        while (text < end && g_ascii_isspace(end[-1]))
            end--;
        lines->text = text;
        lines->end = end;
        if (text < end)
            return true;
    }
    return false;
}

bool cw_lines_at_remark(const cw_lines *lines) {
    return *lines->text == '#' || *lines->text == ';' || *lines->text == '/';
}

char *cw_lines_key(const cw_lines *lines, const char **value) {
    gssize length = lines->end - lines->text;
    /* Older emulators write names in the Windows code page. */
    char *key = g_utf8_validate(lines->text, length, NULL)
                    ? NULL
                    : g_convert(lines->text, length, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL);
    /* A NUL can end the converted line just after a space. */
    key = g_strchomp(key ?: g_utf8_make_valid(lines->text, length));
    char *gap = key + strcspn(key, " \t");
    *value = gap + strspn(gap, " \t");
    *gap = '\0';
    return key;
}

bool cw_lines_check_count(size_t count, cw_error *error) {
    return count <= CW_MAX_MOVIE_TEXT_LINES ||
           cw_fail(error, CW_BOUND_EXCEEDED, "it has more than %d lines that are not frames",
                   CW_MAX_MOVIE_TEXT_LINES);
}

void cw_append_line(GString *out, const char *key, const char *value) {
    size_t start = out->len;
    if (key)
        g_string_append_printf(out, "%s ", key);
    g_strdelimit(g_string_append(out, value)->str + start, "\r\n", ' ');
    g_string_append_c(out, '\n');
}

void cw_append_header(GString *out, json_t *header) {
    const char *key;
    json_t *value;
    json_object_foreach(header, key, value) {
        g_autofree char *number = g_strdup_printf("%lld", json_integer_value(value));
        cw_append_line(out, key, json_string_value(value) ?: number);
    }
}

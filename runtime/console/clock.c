#include "runtime/console/clock.h"

static bool in_range(int64_t instant) {
    return instant >= CW_CLOCK_FIRST && instant <= CW_CLOCK_LAST;
}

bool cw_clock_parse(const char *text, int64_t *instant, cw_error *error) {
    /* GLib wants a time with seconds. */
    static const char *const paddings[] = {"", ":00", "T00:00:00"};
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) parsed = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(paddings) && !parsed; i++) {
        g_autofree char *whole = g_strconcat(text, paddings[i], NULL);
        parsed = g_date_time_new_from_iso8601(whole, utc);
    }
    if (!parsed)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The clock \"%.64s\" is not an ISO 8601 time such as 2024-01-01T12:00:00Z.",
                       text);
    *instant = g_date_time_to_unix(parsed);
    return in_range(*instant) ||
           cw_fail(error, CW_BOUND_EXCEEDED,
                   "The clock %s is outside the years 2000 to 2099, which cartridges count.", text);
}

char *cw_clock_format(int64_t instant) {
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(instant);
    return time ? g_date_time_format_iso8601(time) : NULL;
}

/* On Game Boy the footer is ten 32-bit registers and a time of 32 or 64 bits; on GBA eight bytes
 * and a time of 64. */
int64_t cw_clock_of_save(GBytes *save) {
    size_t size = 0;
    const uint8_t *data = save ? g_bytes_get_data(save, &size) : NULL;
    size_t footer = cw_save_footer_size(size);
    size_t time_size = footer == 44 ? 4 : footer == 48 || footer == 16 ? 8 : 0;
    uint64_t instant = 0;
    for (size_t i = 1; i <= time_size; i++)
        instant = instant << 8 | data[size - i];
    return in_range((int64_t)instant) ? (int64_t)instant : CW_CLOCK_DEFAULT;
}

#include "runtime/tools/fuzz/search.h"

#include <math.h>

enum { WIDTH = 640, HEIGHT = 260, LEFT = 72, RIGHT = 620, TOP = 34, BOTTOM = 226, MOST_TICKS = 5 };

/* The first of 1, 2, 5, 10, ... that reaches `most` in a few ticks. */
static double tick_for(double most) {
    double tick = pow(10, floor(log10(MAX(most / MOST_TICKS, 1))));
    return tick * (tick * MOST_TICKS >= most       ? 1
                   : 2 * tick * MOST_TICKS >= most ? 2
                   : 5 * tick * MOST_TICKS >= most ? 5
                                                   : 10);
}

static double number_at(const json_t *history, size_t index, size_t column) {
    return json_number_value(json_array_get(json_array_get(history, index), column));
}

char *cw_fuzz_plot(const json_t *report) {
    const json_t *history = json_object_get(report, "history");
    size_t count = json_array_size(history);
    double seconds = MAX(number_at(history, count - 1, 0), 1), cells = 1;
    for (size_t i = 0; i < count; i++)
        cells = MAX(cells, number_at(history, i, 2));
    int unit = seconds > 5 * 3600 ? 3600 : seconds > 5 * 60 ? 60 : 1;
    int64_t time_tick = (int64_t)tick_for(seconds / unit), cell_tick = (int64_t)tick_for(cells);
    cells = ceil(cells / (double)cell_tick) * (double)cell_tick;

    GString *svg = g_string_new("");
    g_string_printf(svg,
                    "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' fill='#9ba3b7' "
                    "font-family='sans-serif' font-size='15'><rect width='100%%' height='100%%' "
                    "fill='#191c25'/><text x='%d' y='18' fill='#e8eaf0'>Cells over time</text>\n",
                    WIDTH, HEIGHT, LEFT);
    for (int64_t at = 0; (double)at <= cells; at += cell_tick) {
        int y = BOTTOM - (int)((BOTTOM - TOP) * (double)at / cells);
        g_string_append_printf(svg,
                               "<path d='M%d %dH%d' stroke='#2e3444'/><text x='%d' y='%d' "
                               "text-anchor='end'>%" PRId64 "</text>\n",
                               LEFT, y, RIGHT, LEFT - 8, y + 4, at);
    }
    for (int64_t at = 0; (double)(at * unit) <= seconds; at += time_tick)
        g_string_append_printf(
            svg, "<text x='%d' y='%d' text-anchor='middle'>%" PRId64 " %s</text>\n",
            LEFT + (int)((RIGHT - LEFT) * (double)(at * unit) / seconds), BOTTOM + 20, at,
            unit == 1    ? "s"
            : unit == 60 ? "min"
                         : "h");
    g_string_append_printf(
        svg, "<polyline fill='none' stroke='#f5b94a' stroke-width='2' points='%d,%d", LEFT, BOTTOM);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(svg, " %d,%d",
                               LEFT + (int)((RIGHT - LEFT) * number_at(history, i, 0) / seconds),
                               BOTTOM - (int)((BOTTOM - TOP) * number_at(history, i, 2) / cells));
    return g_string_free(g_string_append(svg, "'/></svg>\n"), false);
}

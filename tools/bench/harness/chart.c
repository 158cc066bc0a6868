/* The manual's chart: a line for each set, with a dot for each of its cases at xd's speed relative
 * to the fastest rival. The cases that xd loses have a colour of their own. */
#include "report.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 820, LEFT = 130, RIGHT = 690, TOP = 66, LINE = 22, MAX_SETS = 128 };

/* The axis is logarithmic, between these powers of two. Ratios beyond it are drawn at its ends. */
enum { LEAST_POWER = -2, MOST_POWER = 5 };

static const char won_colour[] = "#1f6feb", lost_colour[] = "#d1242f";

static double position_of(double ratio) {
    const double power = fmin(fmax(log2(ratio), LEAST_POWER), MOST_POWER);
    return LEFT + (power - LEAST_POWER) / (MOST_POWER - LEAST_POWER) * (RIGHT - LEFT);
}

static void draw_frame(FILE *file, int bottom) {
    fprintf(
        file,
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%d' height='%d' "
        "font-family='sans-serif' font-size='11' fill='#24292f' text-anchor='end'>\n"
        "<rect width='100%%' height='100%%' fill='white'/>\n"
        "<text x='10' y='20' font-size='14' text-anchor='start'>Speed of xd over the fastest "
        "rival, on %s, %s</text>\n"
        "<text x='10' y='38' text-anchor='start'>A dot is one case: <tspan fill='%s'>xd is "
        "faster</tspan> or <tspan fill='%s'>slower</tspan>. A bar is the geometric mean.</text>\n"
        "<text x='%d' y='%d'>mean</text><text x='%d' y='%d'>least</text>\n",
        WIDTH, bottom + 26, WIDTH, bottom + 26, results()->cpu, results()->isa, won_colour,
        lost_colour, RIGHT + 55, TOP - 12, RIGHT + 110, TOP - 12);
    for (int power = LEAST_POWER; power <= MOST_POWER; power++) {
        const double ratio = exp2(power), x = position_of(ratio);
        fprintf(file,
                "<path d='M%.0f %dV%d' stroke='%s'/>"
                "<text x='%.0f' y='%d' text-anchor='middle'>%gx</text>\n",
                x, TOP - LINE / 2, bottom, power ? "#e4e8ec" : "#57606a", x, bottom + 14, ratio);
    }
}

/* A dot is a stroke of no length with round ends, so that one path holds all of a colour. */
static void draw_dots(FILE *file, const char *set, int y, bool lost) {
    fprintf(file,
            "<path stroke='%s' stroke-opacity='.6' stroke-width='3' stroke-linecap='round' d='M0 0",
            lost ? lost_colour : won_colour);
    for (int i = 0; i < results()->count; i++) {
        const row_t *row = &results()->rows[i];
        const double ratio = ratio_of(row);
        if (strcmp(row->set, set) == 0 && ratio > 0 && (ratio < 1) == lost)
            fprintf(file, "M%.0f %dh0", position_of(ratio), y + i * 5 % 13 - 6);
    }
    fputs("'/>\n", file);
}

static void draw_set(FILE *file, const char *set, int y) {
    const summary_t summary = summary_of(set);
    draw_dots(file, set, y, false);
    draw_dots(file, set, y, true);
    fprintf(file,
            "<path d='M%.0f %dv18' stroke='#24292f' stroke-width='2'/><text x='%d' y='%d'>%s</text>"
            "<text x='%d' y='%d'>%.2f</text><text x='%d' y='%d'>%.2f</text>\n",
            position_of(summary.mean), y - 9, LEFT - 12, y + 4, set, RIGHT + 55, y + 4,
            summary.mean, RIGHT + 110, y + 4, summary.least);
}

void write_chart(FILE *file) {
    const char *sets[MAX_SETS];
    int count = 0;
    for (const row_t *row = results()->rows; row < results()->rows + results()->count; row++)
        if (best_peer(row) && count < MAX_SETS &&
            (count == 0 || strcmp(sets[count - 1], row->set) != 0))
            sets[count++] = row->set;
    draw_frame(file, TOP + count * LINE - LINE / 2);
    for (int i = 0; i < count; i++)
        draw_set(file, sets[i], TOP + i * LINE);
    fputs("</svg>\n", file);
}

/* The README's chart: GFLOP/s of xd and of the best peer, on the untransposed f64 cubes. */
#include "report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 820, HEIGHT = 330, LEFT = 46, TOP = 62, BOTTOM = 286, MAX_BARS = 32, GRID = 10 };

static const char own_colour[] = "#1f6feb", peer_colour[] = "#b4bcc6";

/* Returns m if the row is an untransposed f64 cube of the set small or large, and otherwise 0. */
static int cube_of(const row_t *row) {
    static const char prefix[] = "f64 NN ";
    if ((strcmp(row->set, "small") != 0 && strcmp(row->set, "large") != 0) ||
        strncmp(row->label, prefix, strlen(prefix)) != 0)
        return 0;
    const int edge = (int)strtol(row->label + strlen(prefix), NULL, 10);
    char cube[sizeof row->label];
    snprintf(cube, sizeof cube, "%s%dx%dx%d", prefix, edge, edge, edge);
    return strcmp(cube, row->label) == 0 ? edge : 0;
}

static double rate_of(const row_t *row, int contestant) {
    return row->flops / row->seconds[contestant] * 1e-9;
}

static void draw_bar(FILE *file, double x, double width, double height, const char *colour) {
    fprintf(file, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'/>\n", x,
            BOTTOM - height, width, height, colour);
}

static void draw_frame(FILE *file, double top_rate) {
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%d' height='%d' "
            "font-family='sans-serif' font-size='11' fill='#24292f' text-anchor='middle'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n"
            "<text x='%d' y='20' font-size='14' text-anchor='start'>GFLOP/s in f64 on one core of "
            "%s, %s</text>\n"
            "<text x='%d' y='%d'>m = n = k</text>\n",
            WIDTH, HEIGHT, WIDTH, HEIGHT, LEFT, results()->cpu, results()->isa, WIDTH / 2,
            HEIGHT - 8);
    for (int i = 0; i < 2; i++)
        fprintf(file,
                "<rect x='%d' y='31' width='10' height='10' fill='%s'/>"
                "<text x='%d' y='40' text-anchor='start'>%s</text>\n",
                LEFT + 50 * i, i ? peer_colour : own_colour, LEFT + 14 + 50 * i,
                i ? "the fastest peer on that shape" : "xd");
    for (int rate = 0; rate <= top_rate; rate += GRID) {
        const double y = BOTTOM - (BOTTOM - TOP) * rate / top_rate;
        fprintf(file,
                "<path d='M%d %.1fH%d' stroke='#e4e8ec'/>"
                "<text x='%d' y='%.1f' text-anchor='end'>%d</text>\n",
                LEFT, y, WIDTH - 10, LEFT - 6, y + 4, rate);
    }
}

void write_chart(FILE *file) {
    const row_t *rows[MAX_BARS];
    int count = 0;
    double top_rate = GRID;
    for (const row_t *row = results()->rows; row < results()->rows + results()->count; row++)
        if (cube_of(row) && count < MAX_BARS) {
            rows[count++] = row;
            const double most = fmax(rate_of(row, 0), rate_of(row, best_peer(row)));
            top_rate = fmax(top_rate, ceil(most / GRID) * GRID);
        }
    draw_frame(file, top_rate);
    for (int i = 0; i < count; i++) {
        const double step = (WIDTH - 10.0 - LEFT) / count, middle = LEFT + (i + 0.5) * step;
        const double scale = (BOTTOM - TOP) / top_rate, own = rate_of(rows[i], 0);
        draw_bar(file, middle - 0.38 * step, 0.38 * step, own * scale, own_colour);
        fprintf(file, "<text x='%.1f' y='%d'>%d</text>\n", middle, BOTTOM + 16, cube_of(rows[i]));
        if (!best_peer(rows[i]))
            continue;
        const double peer = rate_of(rows[i], best_peer(rows[i]));
        draw_bar(file, middle, 0.38 * step, peer * scale, peer_colour);
        fprintf(file, "<text x='%.1f' y='%.1f'>%.2fx</text>\n", middle,
                BOTTOM - fmax(own, peer) * scale - 5, own / peer);
    }
    fputs("</svg>\n", file);
}

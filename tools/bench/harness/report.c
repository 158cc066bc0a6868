#include "report.h"

#include "../../common/common.h"
#include "../../common/json.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <xd/xd.h>

static const char *current_set;

results_t *results(void) {
    static results_t *shared;
    if (!shared)
        shared =
            mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!shared || shared == MAP_FAILED)
        die("out of memory for the results");
    return shared;
}

void begin_set(const char *name, const char *title) {
    current_set = name;
    printf("%s\n  %-32s %-8s %12s %8s %8s  %-17s %6s\n", title, "work", "tier", "ns", "GFLOP/s",
           "of roof", "best peer", "ratio");
}

int best_peer(const row_t *row) {
    int best = 0;
    for (int i = 1; i < row->count; i++)
        if (best == 0 || row->seconds[i] < row->seconds[best])
            best = i;
    return best;
}

double ratio_of(const row_t *row) {
    const int best = best_peer(row);
    return best ? row->seconds[best] / row->seconds[0] : 0;
}

static void store_row(row_t *row) {
    snprintf(row->set, sizeof row->set, "%s", current_set);
    if (results()->count == MAX_ROWS)
        die("too many rows");
    results()->rows[results()->count++] = *row;
    fflush(stdout);
}

void report_row(row_t *row) {
    const double own = row->seconds[0];
    const int best = best_peer(row);
    char rate[16] = "", share[16] = "";
    if (row->flops > 0)
        snprintf(rate, sizeof rate, "%.1f", row->flops / own * 1e-9);
    if (row->roof > 0)
        snprintf(share, sizeof share, "%.0f%%", 100 * row->roof / own);
    printf("  %-32s %-8s %12.1f %8s %8s", row->label, row->tier, own * 1e9, rate, share);
    if (best)
        printf("  %-17s %5.2fx", row->names[best], ratio_of(row));
    putchar('\n');
    store_row(row);
}

void report_figure(const char *label, double value, const char *unit) {
    row_t row = {.value = value};
    snprintf(row.label, sizeof row.label, "%s", label);
    snprintf(row.tier, sizeof row.tier, "%s", unit);
    printf("  %-41s %12.1f %s\n", label, value, unit);
    store_row(&row);
}

summary_t summary_of(const char *set) {
    summary_t v = {0};
    const results_t *all = results();
    for (int i = 0; i < all->count; i++) {
        const row_t *row = &all->rows[i];
        if (strcmp(row->set, set) != 0 || !best_peer(row))
            continue;
        const double ratio = ratio_of(row);
        if (!v.count++ || ratio < v.least) {
            v.least = ratio;
            v.worst = row;
        }
        v.mean += log(ratio);
        v.bound += row->roof > 0 ? log(ratio * fmax(1, row->seconds[0] / row->roof)) : -INFINITY;
    }
    v.mean = v.count ? exp(v.mean / v.count) : 0;
    v.bound = v.count ? exp(v.bound / v.count) : 0;
    return v;
}

static void write_json_times(const row_t *row) {
    json_text("tier", row->tier);
    json_printf("flops", "%.0f", row->flops);
    if (best_peer(row))
        json_printf("ratio", "%.3f", ratio_of(row));
    if (row->roof > 0)
        json_printf("of_roof", "%.3f", row->roof / row->seconds[0]);
    json_open("seconds", '{');
    for (int i = 0; i < row->count; i++)
        json_printf(row->names[i], "%.4g", row->seconds[i]);
    json_close('}');
}

void write_json(FILE *file) {
    const results_t *r = results();
    json_begin(file, 2); /* a line for each row */
    json_text("xd", xd_version());
    json_text("cpu", r->cpu);
    json_text("isa", r->isa);
    json_number("cores", r->cores);
    json_printf("seed", "%lu", r->seed);
    json_open("rows", '[');
    for (const row_t *row = r->rows; row < r->rows + r->count; row++) {
        json_open(NULL, '{');
        json_text("set", row->set);
        json_text("work", row->label);
        if (row->count > 0) {
            write_json_times(row);
        } else {
            json_printf("value", "%g", row->value);
            json_text("unit", row->tier);
        }
        json_close('}');
    }
    json_close(']');
    json_close('}');
    fputc('\n', file);
}

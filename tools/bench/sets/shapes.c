#include "sets.h"

#include "../../common/shape_text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const char *const transposes[] = {"NN", "NT", "TN", "TT"};

static void add(shapes_t *list, xd_data_t type, const char *trans, int m, int n, int k) {
    list->shapes[list->count++] = make_shape(type, trans, m, n, k, 0, 1, 1);
}

void add_listed(shapes_t *list, const char *text) {
    char options[32] = "", word[32];
    for (int length = 0; sscanf(text, "%31s%n", word, &length) == 1; text += length) {
        if (isalpha((unsigned char)*word)) {
            memcpy(options, word, sizeof options);
            continue;
        }
        char shape[4 * sizeof word];
        const char *again = strchr(word, 'x') ? "" : word;
        snprintf(shape, sizeof shape, "%s %s %s %s", word, again, again, options);
        draft_t draft = {0};
        if (!add_words(&draft, shape) || !finish_draft(&draft))
            die("%s: %s", shape, draft.fault);
        list->shapes[list->count++] = draft.shape;
    }
}

/* Adds a shape of these sizes, which is most often in f64 and untransposed. */
static void add_varied(shapes_t *list, const int sizes[3]) {
    const xd_data_t type = random_below(4) ? XD_DATATYPE_F64 : XD_DATATYPE_F32;
    add(list, type, transposes[random_below(2) ? 0 : random_below(4)], sizes[0], sizes[1],
        sizes[2]);
}

static void draw_sizes(int sizes[3], int most) {
    for (int i = 0; i < 3; i++)
        sizes[i] = 1 + random_below(most);
}

static void add_random(shapes_t *list, int count) {
    for (int sizes[3]; count > 0; count--) {
        draw_sizes(sizes, 40);
        add_varied(list, sizes);
    }
}

void list_random(shapes_t *list) {
    add_random(list, 300);
}

/* A quarter of the shapes are blocks of larger matrices, with one leading dimension of 64 to 1024
 * that is a power of two. */
void list_lopsided(shapes_t *list) {
    for (int i = 0, sizes[3]; i < 150; i++) {
        draw_sizes(sizes, 60);
        sizes[random_below(3)] = 40 + random_below(361);
        add_varied(list, sizes);
        if (i % 4 != 3)
            continue;
        xd_gemm_shape_t *s = &list->shapes[list->count - 1];
        int ld = 64 << random_below(5);
        while (ld < s->lda || ld < s->ldb || ld < s->ldc)
            ld *= 2;
        s->lda = s->ldb = s->ldc = ld;
    }
}

void list_settled(shapes_t *list) {
    add_listed(list, "TN,lda=512 32 f32,TN,lda=512 64 NN 64 100 128 150 190");
    list_lopsided(list);
    add_random(list, 50);
}

/* Adds cubes in f64 and then in f32: one for each of the ascending `edges`, and `draws` more with
 * random edges in the same range. */
static void add_listed_and_drawn(shapes_t *list, const int edges[], int count, int draws) {
    for (xd_data_t type = XD_DATATYPE_F64; type <= XD_DATATYPE_F32; type++)
        for (int i = 0; i < count + draws; i++) {
            const int edge =
                i < count ? edges[i] : edges[0] + random_below(edges[count - 1] - edges[0] + 1);
            add(list, type, "NN", edge, edge, edge);
        }
}

void list_medium(shapes_t *list) {
    static const int edges[] = {64, 80, 96, 128, 160, 192, 256};
    add_listed_and_drawn(list, edges, COUNT(edges), 4);
}

void list_callers(shapes_t *list) {
    static const int edges[] = {64, 96, 300, 600};
    add_listed_and_drawn(list, edges, COUNT(edges), 1);
}

void list_cubes(shapes_t *list) {
    for (int edge = 2; edge <= 256; edge++)
        add(list, XD_DATATYPE_F64, "NN", edge, edge, edge);
}

/* Each way to have one or two of m, n and k equal to 1. */
void list_thin(shapes_t *list) {
    static const int sizes[] = {2, 3, 5, 8, 13, 23, 32, 64, 100, 128, 200, 256, 1000};
    for (int ones = 1; ones <= 6; ones++)
        for (const int *size = sizes; size < sizes + COUNT(sizes); size++)
            for (int t = 0; t < COUNT(transposes); t += 3)
                add(list, XD_DATATYPE_F64, transposes[t], ones & 1 ? 1 : *size,
                    ones & 2 ? 1 : *size, ones & 4 ? 1 : *size);
}

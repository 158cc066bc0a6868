#include "sets.h"

static const char *const transposes[] = {"NN", "NT", "TN", "TT"};

static void add(shapes_t *list, xd_data_t type, const char *trans, int m, int n, int k) {
    list->shapes[list->count++] = make_shape(type, trans, m, n, k, 0, 1, 1);
}

static void add_cubes(shapes_t *list, xd_data_t type, const char *trans, const int edges[]) {
    for (; *edges; edges++)
        add(list, type, trans, *edges, *edges, *edges);
}

static void add_plain(shapes_t *list, xd_data_t type, const int sizes[][3], int count) {
    for (int i = 0; i < count; i++)
        add(list, type, "NN", sizes[i][0], sizes[i][1], sizes[i][2]);
}

void list_small(shapes_t *list) {
    /* From block-sparse, discontinuous Galerkin and spectral-element codes. */
    static const int applied[][3] = {{5, 13, 13}, {13, 5, 5},   {4, 4, 13},  {26, 13, 5},
                                     {56, 9, 56}, {35, 9, 35},  {20, 9, 20}, {8, 64, 8},
                                     {64, 8, 8},  {10, 100, 10}};
    add_cubes(list, XD_DATATYPE_F64, "NN",
              (int[]){2, 3, 4, 5, 6, 8, 9, 12, 13, 16, 23, 24, 32, 48, 64, 0});
    add_plain(list, XD_DATATYPE_F64, applied, COUNT(applied));
    for (int i = 1; i < COUNT(transposes); i++)
        add_cubes(list, XD_DATATYPE_F64, transposes[i], (int[]){5, 13, 23, 32, 0});
    for (int edge = 13; edge <= 23; edge += 10)
        list->shapes[list->count++] =
            make_shape(XD_DATATYPE_F64, "NN", edge, edge, edge, 0, 2.5, 0.5);
    add_cubes(list, XD_DATATYPE_F32, "NN", (int[]){5, 8, 13, 23, 32, 64, 0});
}

void list_random(shapes_t *list) {
    while (list->count < 100) {
        const xd_data_t type = random_below(4) ? XD_DATATYPE_F64 : XD_DATATYPE_F32;
        const char *trans = transposes[random_below(2) ? 0 : random_below(4)];
        const int m = 1 + random_below(40), n = 1 + random_below(40);
        add(list, type, trans, m, n, 1 + random_below(40));
    }
}

void list_batched(shapes_t *list) {
    add_cubes(list, XD_DATATYPE_F64, "NN", (int[]){4, 5, 8, 13, 23, 32, 0});
    add(list, XD_DATATYPE_F64, "NN", 5, 13, 13);
}

void list_large(shapes_t *list) {
    static const int sizes[][3] = {{256, 256, 256},  {1024, 1024, 1024}, {2048, 2048, 2048},
                                   {2048, 64, 2048}, {64, 2048, 2048},   {2048, 2048, 64}};
    add_plain(list, XD_DATATYPE_F64, sizes, COUNT(sizes));
    add_plain(list, XD_DATATYPE_F32, sizes, COUNT(sizes));
}

/* In f64 and f32: the listed edges, and `draws` more from the first of them to the last. */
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

void list_packed(shapes_t *list) {
    add(list, XD_DATATYPE_F64, "NN", 2048, 16, 2048);
}

void list_small_syrks(shapes_t *list) {
    add_cubes(list, XD_DATATYPE_F64, "NN", (int[]){4, 8, 13, 16, 23, 32, 48, 64, 0});
    add_cubes(list, XD_DATATYPE_F64, "TN", (int[]){5, 13, 32, 64, 0});
    add(list, XD_DATATYPE_F64, "NN", 40, 40, 8);
    add(list, XD_DATATYPE_F64, "NN", 20, 20, 300);
}

void list_large_syrks(shapes_t *list) {
    add(list, XD_DATATYPE_F64, "NN", 1024, 1024, 1024);
    add(list, XD_DATATYPE_F64, "TN", 1024, 1024, 1024);
}

void list_gemvs(shapes_t *list) {
    static const int sizes[][3] = {{8, 1, 8},      {23, 1, 23},     {64, 1, 64},
                                   {200, 1, 200},  {1000, 1, 1000}, {4000, 1, 3000},
                                   {10000, 1, 30}, {30, 1, 10000}};
    add_plain(list, XD_DATATYPE_F64, sizes, COUNT(sizes));
}

void list_distances(shapes_t *list) {
    static const int sizes[][3] = {{256, 256, 64},   {1000, 1000, 64},  {3000, 3000, 64},
                                   {4000, 200, 100}, {1000, 1000, 256}, {500, 500, 1024}};
    add_plain(list, XD_DATATYPE_F64, sizes, COUNT(sizes));
}

void list_ffts(shapes_t *list) {
    for (const int *n =
             (const int[]){16, 64, 256, 1000, 1009, 1024, 2187, 4096, 65536, 100003, 1 << 20, 0};
         *n; n++)
        add(list, XD_DATATYPE_C32, "NN", *n, 1, 1);
}

void list_fortran(shapes_t *list) {
    add(list, XD_DATATYPE_F64, "NN", 13, 13, 13);
}

void list_huge(shapes_t *list) {
    add(list, XD_DATATYPE_F64, "NN", 4096, 4096, 4096);
}

void list_gpu_batched(shapes_t *list) {
    add_cubes(list, XD_DATATYPE_F64, "NN", (int[]){4, 5, 8, 13, 16, 23, 32, 0});
}

void list_routed(shapes_t *list) {
    for (int f32 = 0; f32 < 2; f32++)
        add_cubes(list, f32 ? XD_DATATYPE_F32 : XD_DATATYPE_F64, "NN",
                  (int[]){64, 128, 256, 512, 1024, 2048, 4096, 0});
}

#include "show.h"

static void show_elements(hid_t space) {
    hsize_t offsets[3];
    size_t lengths[3], sequences, elements;
    hid_t iterator = MUST(H5Ssel_iter_create(space, 2, 0));
    for (long long left = H5Sget_select_npoints(space); left > 0; left -= elements) {
        MUST(H5Ssel_iter_get_seq_list(iterator, 3, 7, &sequences, &elements, offsets, lengths));
        for (size_t at = 0; at < sequences; at++)
            for (size_t byte = 0; byte < lengths[at]; byte += 2) printf("%llu ", (unsigned long long)offsets[at] + byte);
    }
    printf("\n");
    MUST(H5Ssel_iter_close(iterator));
}

static void describe(const char *what, hid_t space) {
    hsize_t a[64] = {0}, b[4] = {0}, c[4] = {0}, d[4] = {0};
    unsigned char bytes[4096];
    size_t size = 0;
    printf("-- %s\n", what);
    SHOW(H5Sget_simple_extent_type(space));
    SHOW(H5Sget_simple_extent_npoints(space));
    int rank = SHOW(H5Sget_simple_extent_dims(space, a, b));
    SHOW_ALL(a, rank);
    SHOW_ALL(b, rank);
    SHOW(H5Sis_simple(space));
    SHOW(H5Sget_select_type(space));
    long long count = SHOW(H5Sget_select_npoints(space));
    int is_valid = SHOW(H5Sselect_valid(space));
    if (count > 0 && SHOW(H5Sget_select_bounds(space, a, b)) >= 0) {
        SHOW_ALL(a, rank);
        SHOW_ALL(b, rank);
    }
    if (SHOW(H5Sget_select_elem_npoints(space)) > 1) {
        SHOW(H5Sget_select_elem_pointlist(space, 1, count - 1, a));
        SHOW_ALL(a, (count - 1) * rank);
    }
    if (SHOW(H5Sget_select_hyper_nblocks(space)) > 1) {
        SHOW(H5Sget_select_hyper_blocklist(space, 1, 1, a));
        SHOW_ALL(a, 2 * rank);
    }
    if (SHOW(H5Sis_regular_hyperslab(space)) > 0) {
        SHOW(H5Sget_regular_hyperslab(space, a, b, c, d));
        for (int axis = 0; axis < rank; axis++) printf("%g %g\n", (double)a[axis], (double)c[axis] * d[axis]);
    }
    if (is_valid && count > 0 && rank > 0) show_elements(space);
    MUST(H5Sencode2(space, NULL, &size, D));
    MUST(H5Sencode2(space, bytes, &size, D));
    SHOW_ALL(bytes, size);
    hid_t decoded = MUST(H5Sdecode(bytes));
    SHOW(H5Sextent_equal(space, decoded));
    SHOW(H5Sget_select_npoints(decoded));
    MUST(H5Sclose(decoded));
}

static herr_t visit(void *element, hid_t type, unsigned rank, const hsize_t *point, void *stop) {
    printf("%d of %zu bytes, ", *(int *)element, H5Tget_size(type));
    SHOW_ALL(point, rank);
    return *(int *)element == *(int *)stop ? 5 : 0;
}

static herr_t supply(const void **piece, size_t *size, void *next) {
    static const int values[] = {-1, -2, -3, -4, -5, -6, -7, -8};
    *piece = values + *(int *)next, *size = 2 * sizeof(int), *(int *)next += 2;
    return 0;
}

static herr_t accept(const void *piece, size_t size, void *unused) {
    SHOW_ALL((const int *)piece, size / sizeof(int));
    return unused != NULL;
}

static void buffers(void) {
    int values[12], stop = 9, next = 0, room[4];
    double fill = 7.9;
    for (int at = 0; at < 12; at++) values[at] = at;
    hid_t space = H5Screate_simple(2, DIMS(3, 4), NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, DIMS(0, 1), DIMS(1, 2), DIMS(3, 2), NULL);
    SHOW(H5Diterate(values, H5T_NATIVE_INT, space, visit, &stop));
    SHOW(H5Dgather(space, values, H5T_NATIVE_INT, sizeof room, room, accept, NULL));
    SHOW(H5Dgather(space, values, H5T_NATIVE_INT, sizeof room, room, NULL, NULL));
    SHOW(H5Dscatter(supply, &next, H5T_NATIVE_INT, space, values));
    SHOW_ALL(values, 12);
    SHOW(H5Dfill(&fill, H5T_NATIVE_DOUBLE, values, H5T_NATIVE_INT, space));
    SHOW_ALL(values, 12);
    SHOW(H5Dfill(NULL, H5T_NATIVE_INT, values, H5T_NATIVE_INT, space));
    SHOW_ALL(values, 12);
}

int main(void) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    describe("scalar", H5Screate(H5S_SCALAR));
    describe("null", H5Screate(H5S_NULL));
    describe("empty", H5Screate_simple(2, DIMS(0, 3), DIMS(H5S_UNLIMITED, 3)));
    SHOW(H5Screate_simple(1, DIMS(4), DIMS(3)));
    SHOW(H5Screate_simple(33, DIMS(4), NULL));
    SHOW(H5Sselect_hyperslab(H5Screate(H5S_SCALAR), H5S_SELECT_SET, DIMS(0), NULL, DIMS(1), NULL));

    hid_t starts[4];
    for (int at = 0; at < 4; at++) starts[at] = H5Screate_simple(2, DIMS(6, 9), DIMS(8, H5S_UNLIMITED));
    H5Sselect_none(starts[1]);
    H5Sselect_hyperslab(starts[2], H5S_SELECT_SET, DIMS(1, 0), DIMS(3, 3), DIMS(2, 3), DIMS(2, 1));
    H5Sselect_elements(starts[3], H5S_SELECT_SET, 2, DIMS(5, 5, 0, 1));
    for (int at = 0; at < 4; at++) {
        for (int operation = H5S_SELECT_SET; operation <= H5S_SELECT_PREPEND; operation++) {
            printf("== start %d, operation %d\n", at, operation);
            hid_t space = H5Scopy(starts[at]);
            if (SHOW(H5Sselect_hyperslab(space, operation, DIMS(2, 2), NULL, DIMS(1, 1), DIMS(3, 4))) >= 0)
                describe("with a block", space);
            H5Sselect_copy(space, starts[at]);
            if (SHOW(H5Sselect_elements(space, operation, 2, DIMS(3, 3, 1, 8))) >= 0) describe("with points", space);
            MUST(H5Sclose(space));
        }
        SHOW(H5Sselect_intersect_block(starts[at], DIMS(3, 1), DIMS(5, 2)));
        for (int other = 0; other < 4; other++) SHOW(H5Sselect_shape_same(starts[at], starts[other]));
    }

    hid_t grid = starts[2], block = H5Scombine_hyperslab(grid, H5S_SELECT_SET, DIMS(0, 2), NULL, DIMS(1, 1), DIMS(3, 5));
    describe("combined", H5Scombine_select(grid, H5S_SELECT_XOR, block));
    describe("projected", H5Sselect_project_intersection(grid, H5Screate_simple(1, DIMS(12), NULL), block));
    SHOW(H5Sselect_hyperslab(block, H5S_SELECT_SET, DIMS(0, 0), DIMS(1, 0), DIMS(1, 1), NULL));
    SHOW(H5Sselect_hyperslab(block, H5S_SELECT_SET, DIMS(0, 0), DIMS(1, 1), DIMS(2, 2), DIMS(2, 2)));
    SHOW(H5Smodify_select(block, H5S_SELECT_OR, grid));
    describe("modified", block);
    SHOW(H5Soffset_simple(grid, (hssize_t[]){-1, 2}));
    describe("moved", grid);
    SHOW(H5Soffset_simple(grid, (hssize_t[]){1, 0}));
    describe("moved out", grid);
    SHOW(H5Soffset_simple(grid, NULL));
    SHOW(H5Sselect_adjust(grid, (hssize_t[]){2, 0}));
    SHOW(H5Sselect_adjust(grid, (hssize_t[]){1, -1}));
    show_elements(grid);
    SHOW(H5Sextent_copy(starts[0], H5Screate_simple(1, DIMS(5), NULL)));
    describe("with another extent", starts[0]);
    SHOW(H5Sset_extent_simple(starts[0], 0, NULL, NULL));
    describe("made scalar", starts[0]);
    buffers();
    return 0;
}

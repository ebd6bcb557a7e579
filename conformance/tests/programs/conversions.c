#include <math.h>

#include "show.h"

static H5T_conv_ret_t on_exception(H5T_conv_except_t kind, hid_t from, hid_t to, void *given, void *made, void *abort) {
    printf("exception %d from %zu to %zu bytes: %g\n", kind, H5Tget_size(from), H5Tget_size(to), *(double *)given);
    if (*(int *)abort) return H5T_CONV_ABORT;
    *(short *)made = 42;
    return kind == H5T_CONV_EXCEPT_RANGE_HI ? H5T_CONV_HANDLED : H5T_CONV_UNHANDLED;
}

static void exceptions(hid_t file) {
    double values[] = {1, 1e9, -1e9, 2.5};
    short read[4];
    int abort = 0;
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_type_conv_cb(transfer, on_exception, &abort);
    MUST(H5LTmake_dataset_double(file, "doubles", 1, DIMS(4), values));
    hid_t dataset = H5Dopen2(file, "doubles", D);
    SHOW(H5Dread(dataset, H5T_NATIVE_SHORT, H5S_ALL, H5S_ALL, transfer, read));
    SHOW_ALL(read, 4);
    abort = 1;
    SHOW(H5Tconvert(H5T_NATIVE_DOUBLE, H5T_NATIVE_SHORT, 4, values, NULL, transfer));
}

/* Enough elements for several blocks, which grow and then shrink in place. */
static void in_place(void) {
    enum { LENGTH = 50000 };
    static double room[LENGTH];
    long long wrong = 0;
    for (int at = 0; at < LENGTH; at++) ((unsigned short *)room)[at] = at;
    MUST(H5Tconvert(H5T_NATIVE_USHORT, H5T_NATIVE_DOUBLE, LENGTH, room, NULL, D));
    MUST(H5Tconvert(H5T_NATIVE_DOUBLE, H5T_NATIVE_INT, LENGTH, room, NULL, D));
    for (int at = 0; at < LENGTH; at++) wrong += ((int *)room)[at] != at;
    SHOW(wrong);

    hid_t narrow = H5Tcreate(H5T_COMPOUND, 4), wide = H5Tcreate(H5T_COMPOUND, 8);
    H5Tinsert(narrow, "b", 0, H5T_NATIVE_INT);
    H5Tinsert(wide, "a", 0, H5T_NATIVE_INT);
    H5Tinsert(wide, "b", 4, H5T_NATIVE_INT);
    int records[4] = {1, 2}, background[4] = {5, 6, 7, 8};
    SHOW(H5Tconvert(narrow, wide, 2, records, background, D));
    SHOW_ALL(records, 4);
    SHOW(H5Tconvert(narrow, H5T_NATIVE_INT, 1, records, NULL, D));
    SHOW(H5Tcompiler_conv(H5T_NATIVE_INT, H5T_NATIVE_FLOAT));
    SHOW(H5Tcompiler_conv(H5T_STD_I32BE, H5T_NATIVE_FLOAT));
}

static int living;

/* Reads a string of four bytes as a decimal number. */
static herr_t parse(hid_t from, hid_t to, H5T_cdata_t *data, size_t count, size_t stride, size_t background_stride,
                    void *buffer, void *background, hid_t transfer) {
    (void)background_stride, (void)background, (void)transfer;
    if (data->command == H5T_CONV_INIT) return H5Tget_size(from) == 4 && H5Tget_size(to) == 4 ? (living++, 0) : -1;
    if (data->command == H5T_CONV_FREE) return living--, 0;
    for (size_t at = 0; at < count; at++) {
        char *element = (char *)buffer + at * (stride ? stride : 4);
        memcpy(element, &(int){atoi(element)}, 4);
    }
    return 0;
}

static void registered(hid_t file) {
    char texts[][4] = {"12", "345", "-6"};
    struct { int other, number; } read[3] = {{1, 0}, {2, 0}, {3, 0}};
    hid_t text = string_type(4), stored = H5Tcreate(H5T_COMPOUND, 4), wanted = H5Tcreate(H5T_COMPOUND, 8);
    H5T_cdata_t *data;
    H5Tinsert(stored, "number", 0, text);
    H5Tinsert(wanted, "other", 0, H5T_NATIVE_INT);
    H5Tinsert(wanted, "number", 4, H5T_NATIVE_INT);
    MUST(H5LTmake_dataset(file, "texts", 1, DIMS(3), stored, texts));
    SHOW(H5Tregister(H5T_PERS_SOFT, "parse", H5T_C_S1, H5T_NATIVE_LONG, parse));
    SHOW(H5Tfind(text, H5T_NATIVE_INT, &data) == parse);
    SHOW(H5Tfind(text, H5T_NATIVE_SHORT, &data) == NULL);
    SHOW(H5LTread_dataset(file, "texts", wanted, read));
    SHOW_ALL((int *)read, 6);
    SHOW(H5Tconvert(text, H5T_NATIVE_INT, 3, texts, NULL, D));
    SHOW_ALL((int *)texts, 3);
    SHOW(living);
    SHOW(H5Tunregister(H5T_PERS_SOFT, "parse", -1, -1, parse));
    SHOW(living);
    SHOW(H5Tconvert(text, H5T_NATIVE_INT, 3, texts, NULL, D));
}

static void *counted_malloc(size_t size, void *blocks) { return ++*(int *)blocks, malloc(size); }

static void counted_free(void *block, void *blocks) { *(int *)blocks -= block != NULL, free(block); }

static void variable(hid_t file) {
    const char *words[] = {"one", "", NULL, "four"};
    hvl_t lists[] = {{2, words}, {0, NULL}, {2, words + 2}}, read[3];
    int blocks = 0;
    hid_t type = H5Tvlen_create(string_type(H5T_VARIABLE)), transfer = H5Pcreate(H5P_DATASET_XFER);
    MUST(H5LTmake_dataset(file, "lists", 1, DIMS(3), type, lists));
    hid_t dataset = H5Dopen2(file, "lists", D), space = H5Dget_space(dataset);
    H5Pset_vlen_mem_manager(transfer, counted_malloc, &blocks, counted_free, &blocks);
    MUST(H5Dread(dataset, type, H5S_ALL, H5S_ALL, transfer, read));
    for (int list = 0; list < 3; list++)
        for (size_t at = 0; at < read[list].len; at++) SHOW_TEXT(((char **)read[list].p)[at] ?: "(null)");
    SHOW(blocks);
    SHOW(H5Treclaim(type, space, transfer, read));
    SHOW(blocks);
}

int main(void) {
    hid_t file = start("conversions.h5");
    exceptions(file);
    in_place();
    registered(file);
    variable(file);
    return H5Fclose(file);
}

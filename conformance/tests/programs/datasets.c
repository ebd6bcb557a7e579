/* Datasets: selections, transforms, chunks, variable-length data, and the calls that take many at once. */
#include "show.h"

static int values[6][8];

static void show_values(void) {
    for (int at = 0; at < 48; at++) printf("%d%c", values[at / 8][at % 8], at == 47 ? '\n' : ' ');
    memset(values, 0, sizeof values);
}

static int on_chunk(const hsize_t *start, unsigned mask, haddr_t address, hsize_t size, void *unused) {
    return printf("chunk at %d, %d: %u %d\n", (int)start[0], (int)start[1], mask, (int)size) < 0;
}

static void selections(hid_t dataset) {
    hid_t space = H5Dget_space(dataset), transfer = H5Pcreate(H5P_DATASET_XFER);
    hsize_t start[] = {1, 2}, stride[] = {2, 3}, count[] = {2, 2};
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, stride, count, NULL);
    SHOW(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_BLOCK, space, D, (int[]){10, 20, 30, 40}));
    SHOW(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, space, D, values)), show_values();
    SHOW(H5Dread(dataset, H5T_NATIVE_INT, space, H5S_ALL, D, values));
    H5Pset_dataset_io_hyperslab_selection(transfer, 2, H5S_SELECT_SET, start, NULL, (hsize_t[]){1, 4}, NULL);
    H5Pset_dataset_io_hyperslab_selection(transfer, 2, H5S_SELECT_OR, start, stride, count, NULL);
    SHOW(H5Dread(dataset, H5T_NATIVE_INT, H5S_BLOCK, H5S_PLIST, transfer, values)), show_values();
    const char *transforms[] = {"(5/9.0)*(x-32)", "x*x/7 - -x", "2e1 + 7/2*t", "4"};
    for (int at = 0; at < 4; at++) {
        SHOW(H5Pset_data_transform(transfer, transforms[at]));
        SHOW(H5Dread(dataset, H5T_NATIVE_INT, space, space, transfer, values)), show_values();
    }
    SHOW(H5Pset_data_transform(transfer, "x * 1.5"));
    SHOW(H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_BLOCK, space, transfer, (float[]){1, 2, 3, 4}));
    H5Soffset_simple(space, (hssize_t[]){3, 0});
    SHOW(H5Dread(dataset, H5T_NATIVE_INT, H5S_BLOCK, space, D, values));
    H5Sselect_none(space);
    SHOW(H5Dread(dataset, H5T_NATIVE_INT, space, space, D, NULL));
    H5Pclose(transfer), H5Sclose(space);
}

static void chunks(hid_t dataset) {
    hsize_t count, size, start[2], absent[] = {4, 0};
    uint32_t mask;
    haddr_t address;
    size_t room = 0;
    H5D_space_status_t status;
    H5D_chunk_index_t index;
    hid_t space = H5Dget_space(dataset);
    SHOW(H5Dget_num_chunks(dataset, space, &count)), SHOW(count), SHOW(H5Dget_storage_size(dataset));
    SHOW(H5Dget_space_status(dataset, &status)), SHOW(status), SHOW(H5Dget_offset(dataset) == HADDR_UNDEF);
    SHOW(H5Dget_chunk_index_type(dataset, &index)), SHOW(index);
    SHOW(H5Dget_chunk_info(dataset, space, 1, start, &mask, &address, &size)), SHOW(start[1]), SHOW(size);
    SHOW(H5Dget_chunk_info(dataset, space, 9, start, &mask, &address, &size));
    SHOW(H5Dget_chunk_info_by_coord(dataset, absent, &mask, &address, &size)), SHOW(address == HADDR_UNDEF);
    SHOW(H5Dread_chunk1(dataset, D, absent, &mask, values));
    SHOW(H5Dread_chunk2(dataset, D, start, &mask, NULL, &room)), SHOW(room);
    SHOW(H5Dread_chunk2(dataset, D, start, &mask, values, &room));
    SHOW(H5Dwrite_chunk(dataset, D, 0, absent, room, values)), SHOW(H5Dchunk_iter(dataset, D, on_chunk, NULL));
    SHOW(H5Dset_extent(dataset, (hsize_t[]){3, 9})), SHOW(H5Dset_extent(dataset, (hsize_t[]){5, 7}));
    SHOW(H5Dextend(dataset, (hsize_t[]){6, 8})), SHOW(H5Drefresh(dataset)), SHOW(H5Dflush(dataset));
    H5Sclose(space);
}

/* Enough for all cores to share the work, with a long one and a null one among them. */
static void many_strings(hid_t file, hid_t text) {
    enum { COUNT = 250000 };
    static char *given[COUNT], *found[COUNT], letters[COUNT][16];
    hid_t space = H5Screate_simple(1, (hsize_t[]){COUNT}, NULL), dataset = H5Dcreate2(file, "many", text, space, D, D, D);
    for (int i = 0; i < COUNT; i++) sprintf(given[i] = letters[i], "%.*d", i % 15, i);
    static char long_one[70000];
    given[200000] = memset(long_one, 'x', sizeof long_one - 1), given[7] = NULL;
    SHOW(H5Dwrite(dataset, text, H5S_ALL, H5S_ALL, D, given)), SHOW(H5Dread(dataset, text, H5S_ALL, H5S_ALL, D, found));
    int same = 0;
    for (int i = 0; i < COUNT; i++) same += given[i] ? !strcmp(given[i], found[i]) : !found[i];
    SHOW(same), H5Treclaim(text, space, D, found), H5Dclose(dataset), H5Sclose(space);
}

int main(void) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t file = H5Fcreate("datasets.h5", H5F_ACC_TRUNC, D, D), creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t grid = H5Screate_simple(2, (hsize_t[]){6, 8}, (hsize_t[]){H5S_UNLIMITED, 8});
    SHOW(H5Dcreate2(file, "grid", H5T_STD_I32BE, grid, D, D, D));
    H5Pset_chunk(creation, 2, (hsize_t[]){2, 4}), H5Pset_fletcher32(creation);
    H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &(double){-3});
    hid_t dataset = H5Dcreate2(file, "grid", H5T_STD_I32BE, grid, D, creation, D);
    selections(dataset), chunks(dataset);

    hid_t text = H5Tcopy(H5T_C_S1), pair = H5Screate_simple(1, (hsize_t[]){2}, NULL), events = H5EScreate();
    char *words[2];
    hsize_t size;
    bool exists;
    H5Tset_size(text, H5T_VARIABLE);
    hid_t strings = H5Dcreate_async(file, "strings", text, pair, D, D, D, events);
    SHOW(H5Dwrite_async(strings, text, H5S_ALL, H5S_ALL, D, (const char *[]){"one", "seventeen"}, events));
    SHOW(H5Lexists_async(file, "strings", &exists, D, events)), SHOW(exists), SHOW(H5ESclose(events));
    SHOW(H5Dvlen_get_buf_size(strings, text, pair, &size)), SHOW(size);
    hid_t all[] = {H5S_ALL, H5S_ALL}, both[] = {dataset, strings}, types[] = {H5T_NATIVE_INT, text};
    SHOW(H5Dread_multi(2, both, types, all, all, D, (void *[]){values, words})), show_values(), puts(words[1]);
    H5Treclaim(text, pair, D, words), H5Dclose(strings), H5Dclose(dataset), H5Pclose(creation);

    many_strings(file, text);

    H5D_space_status_t status;
    creation = H5Pcreate(H5P_DATASET_CREATE), H5Pset_external(creation, "outside.raw", 0, 8);
    dataset = H5Dcreate2(file, "outside", H5T_NATIVE_INT, pair, D, creation, D);
    SHOW(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, D, values));
    SHOW(H5Dget_space_status(dataset, &status)), SHOW(status), H5Dclose(dataset), H5Pclose(creation);

    creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t row = H5Screate_simple(1, (hsize_t[]){8}, NULL);
    H5Sselect_hyperslab(grid, H5S_SELECT_SET, (hsize_t[]){1, 0}, NULL, (hsize_t[]){1, 8}, NULL);
    SHOW(H5Pset_virtual(creation, pair, ".", "grid", grid)), SHOW(H5Pset_virtual(creation, row, ".", "grid", grid));
    H5Dclose(H5Dcreate2(file, "view", H5T_NATIVE_INT, row, D, creation, D)), H5Pclose(creation);
    dataset = H5Dopen1(file, "view"), creation = H5Dget_create_plist(dataset);
    SHOW(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, D, values)), show_values();
    char bytes[1024];
    H5Pencode2(creation, bytes, &(size_t){sizeof bytes}, D);
    hid_t decoded = H5Pdecode(bytes), source = H5Pget_virtual_srcspace(decoded, 0);
    SHOW(H5Sget_select_npoints(source)), SHOW(H5Pget_virtual_dsetname(decoded, 0, NULL, 0));
    H5Sclose(source), H5Pclose(decoded), H5Pclose(creation), H5Dclose(dataset);

    /* No file records the shape of a source, so it is known only until the new file is closed. */
    hid_t endless = H5Screate_simple(2, (hsize_t[]){3, 8}, (hsize_t[]){H5S_UNLIMITED, 8});
    H5Sselect_hyperslab(endless, H5S_SELECT_SET, (hsize_t[]){0, 1}, NULL, (hsize_t[]){H5S_UNLIMITED, 1}, (hsize_t[]){1, 3});
    creation = H5Pcreate(H5P_DATASET_CREATE), H5Pset_virtual(creation, endless, "absent.h5", "grid", endless);
    dataset = MUST(H5Dcreate2(file, "endless", H5T_NATIVE_INT, endless, D, creation, D)), H5Pclose(creation);
    for (int is_reopened = 0; is_reopened < 2; is_reopened++) {
        hsize_t dims[4];
        char name[64];
        creation = H5Dget_create_plist(dataset), source = H5Pget_virtual_srcspace(creation, 0);
        SHOW(H5Sget_simple_extent_dims(source, dims, dims + 2));
        SHOW_ALL(dims, 4);
        H5Sclose(source), H5Pclose(creation), H5Dclose(dataset);
        H5Fget_name(file, name, sizeof name), H5Fclose(file);
        file = MUST(H5Fopen(name, H5F_ACC_RDWR, D)), dataset = H5Dopen1(file, "endless");
    }
    H5Dclose(dataset), H5Sclose(endless);
    return H5Fclose(file);
}

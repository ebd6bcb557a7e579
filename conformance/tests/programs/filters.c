#include "show.h"

enum { ADD = 300, OLD = 301, LENGTH = 40 };

static htri_t can_apply(hid_t creation, hid_t type, hid_t chunk) {
    (void)creation, (void)chunk;
    return H5Tget_class(type) == H5T_INTEGER;
}

/* Appends the element size, the chunk size and a property of the program's own to the parameters. */
static herr_t set_local(hid_t creation, hid_t type, hid_t chunk) {
    unsigned flags, values[4];
    size_t count = 1;
    MUST(H5Pget_filter_by_id2(creation, ADD, &flags, &count, values, 0, NULL, NULL));
    values[1] = H5Tget_size(type), values[2] = H5Sget_simple_extent_npoints(chunk);
    MUST(H5Pget(creation, "own", values + 3));
    return H5Pmodify_filter(creation, ADD, flags, 4, values);
}

/* Adds the first parameter to each byte, and keeps one more byte at the end. */
static size_t add(unsigned flags, size_t count, const unsigned *values, size_t size, size_t *room, void **buffer) {
    int is_reverse = flags & H5Z_FLAG_REVERSE;
    if (count == 0) return 0;
    unsigned char *bytes = *buffer = H5resize_memory(*buffer, *room = size + 1);
    for (size_t at = 0; at < size; at++) bytes[at] += is_reverse ? -values[0] : values[0];
    bytes[size] = 0;
    return is_reverse ? size - 1 : size + 1;
}

static void round_trip(hid_t file, const char *name, hid_t type, H5Z_filter_t filter, unsigned flags, size_t count) {
    int values[LENGTH], read[LENGTH] = {0};
    unsigned parameters[8] = {3};
    char filter_name[32];
    for (int at = 0; at < LENGTH; at++) values[at] = at * at;
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE), space = H5Screate_simple(1, DIMS(LENGTH), NULL);
    H5Pinsert2(creation, "own", sizeof(unsigned), &(unsigned){77}, NULL, NULL, NULL, NULL, NULL, NULL);
    H5Pset_chunk(creation, 1, DIMS(16));
    H5Pset_filter(creation, filter, flags, count, parameters);
    hid_t dataset = H5Dcreate2(file, name, type, space, D, creation, D);
    printf("%s: ", name);
    if (!SHOW(dataset > 0)) return;
    SHOW(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, D, values));
    SHOW(H5Zunregister(filter));
    count = COUNT(parameters);
    SHOW(H5Pget_filter2(H5Dget_create_plist(dataset), 0, &flags, &count, parameters, 32, filter_name, NULL));
    SHOW_ALL(parameters, count);
    SHOW_TEXT(filter_name);
    SHOW(H5Dget_storage_size(dataset));
    MUST(H5Dclose(dataset));
    SHOW(H5LTread_dataset_int(file, name, read));
    SHOW_ALL(read, LENGTH);
}

static void folders(void) {
    unsigned count, state;
    char path[16];
    while (MUST(H5PLsize(&count)), count > 0) MUST(H5PLremove(0));
    SHOW(H5PLappend("b") | H5PLprepend("a") | H5PLinsert("c", 1) | H5PLreplace("d", 2));
    SHOW(H5PLappend(""));
    SHOW(H5PLremove(3));
    for (unsigned at = 0; SHOW(H5PLget(at, path, sizeof path)) >= 0; at++) SHOW_TEXT(path);
    SHOW(H5PLset_loading_state(H5PL_FILTER_PLUGIN) | H5PLget_loading_state(&state));
    SHOW(state);
}

int main(void) {
    hid_t file = start("filters.hdf");
    unsigned abilities;
    int read[LENGTH];
    SHOW(H5Zfilter_avail(ADD));
    SHOW(H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, ADD, 1, 1, "add", can_apply, set_local, add}));
    SHOW(H5Zregister(&(H5Z_class1_t){OLD, "old", NULL, NULL, add}));
    SHOW(H5Zregister(&(H5Z_class1_t){5, "reserved", NULL, NULL, add}));
    SHOW(H5Zget_filter_info(OLD, &abilities));
    SHOW(abilities);
    round_trip(file, "fitted", H5T_STD_I16BE, ADD, H5Z_FLAG_MANDATORY, 1);
    round_trip(file, "unsuited", H5T_IEEE_F32LE, ADD, H5Z_FLAG_MANDATORY, 1);
    round_trip(file, "old", H5T_IEEE_F32LE, OLD, H5Z_FLAG_MANDATORY, 1);
    round_trip(file, "skipped", H5T_STD_I32LE, OLD, H5Z_FLAG_OPTIONAL, 0);
    SHOW(H5Zunregister(ADD));
    SHOW(H5Zunregister(ADD));
    SHOW(H5Zunregister(H5Z_FILTER_DEFLATE));
    SHOW(H5Zget_filter_info(ADD, &abilities));
    MUST(H5Fclose(file));
    file = MUST(H5Fopen("filters.hdf", H5F_ACC_RDONLY, D));
    SHOW(H5LTread_dataset_int(file, "fitted", read));
    folders();
    return H5Fclose(file);
}

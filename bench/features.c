/* The cases of `cargo xtask bench features` through the C interface, with the arguments and output of workloads.c.
 * src/features/cases.rs does the same work on the same data.
 */
#include "job.h"

#define ROWS scaled(2048)
#define WIDTH sized(4096)
#define CHUNKS DIMS(MIN(sized(256), ROWS), sized(256))
#define VALUES(...) sizeof((unsigned[]){__VA_ARGS__}) / sizeof(unsigned), (unsigned[]){__VA_ARGS__}

static hsize_t scaled(hsize_t n) {
    hsize_t size = sized(n) * atoi(getenv("PENTAD_BENCH_PERCENT")) / 100;
    return size ? size : 1;
}

/* Goes on with a CRC-32. */
static void absorb(const void *data, size_t bytes) {
    static uint32_t table[256];
    for (uint32_t byte = 0; byte < 256 && !table[255]; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++) table[byte] = table[byte] >> 1 ^ (table[byte] & 1) * 0xedb88320;
    }
    uint32_t sum = ~digest;
    for (size_t i = 0; i < bytes; i++) sum = sum >> 8 ^ table[(sum ^ ((const uint8_t *)data)[i]) & 255];
    digest = (uint32_t)~sum;
}

static double wave(size_t i) { return 280 + labs((long)(i % 4096) - 2048) / 64.0; }
static double noisy(size_t i) { return wave(i) + mix(i) % 16384 / 32768.0; }
static double rounded(size_t i) { return wave(i) + mix(i) % 8 / 16.0; }
/* No rounding is needed for float16, which a libhdf5 built without _Float16 does in its own way. */
static double coarse(size_t i) { return (int)rounded(i); }
static double sparse(size_t i) { return mix(i) % 50 ? 0 : wave(i); }

static float *grid(double (*signal)(size_t)) {
    size_t n = ROWS * WIDTH;
    float *v = malloc(n * sizeof *v);
    for (size_t i = 0; i < n; i++) v[i] = signal(i);
    return v;
}

static hid_t create(hid_t file, const char *name, hid_t type, int rank, const hsize_t *dims, hid_t plist) {
    hid_t space = OK(H5Screate_simple(rank, dims, NULL));
    hid_t data = OK(H5Dcreate2(file, name, type, space, DEFAULT, plist, DEFAULT));
    H5Sclose(space);
    return data;
}

/* ---- whole arrays, through every filter ---- */

static void store(double (*signal)(size_t), hid_t type, hid_t plist) {
    float *v = grid(signal);
    hid_t file = create_file(), data = create(file, "data", type, 2, DIMS(ROWS, WIDTH), plist);
    OK(H5Dwrite(data, F32, H5S_ALL, H5S_ALL, DEFAULT, v));
    finish(file, data);
}

enum { AS_IS, SHUFFLED };

static hid_t chunked(const hsize_t *chunk, int order) {
    hid_t plist = OK(H5Pcreate(H5P_DATASET_CREATE));
    OK(H5Pset_chunk(plist, 2, chunk));
    if (order == SHUFFLED) OK(H5Pset_shuffle(plist));
    return plist;
}

static void filtered(double (*signal)(size_t), hid_t plist, H5Z_filter_t filter, size_t count, const unsigned *values) {
    if (!OK(H5Zfilter_avail(filter))) fprintf(stderr, "filter %d is missing\n", filter), exit(1);
    OK(H5Pset_filter(plist, filter, H5Z_FLAG_OPTIONAL, count, values));
    store(signal, F32, plist);
}

static void deflated(double (*signal)(size_t), const hsize_t *chunk) {
    filtered(signal, chunked(chunk, SHUFFLED), H5Z_FILTER_DEFLATE, VALUES(4));
}

static void plain_w(void) { store(noisy, F32, DEFAULT); }
static void float16_w(void) { store(coarse, H5T_IEEE_F16LE, DEFAULT); }
static void no_filter_w(void) { store(noisy, F32, chunked(CHUNKS, AS_IS)); }
static void deflate_noisy_w(void) { deflated(noisy, CHUNKS); }
static void deflate_rounded_w(void) { deflated(rounded, CHUNKS); }
static void deflate_sparse_w(void) { deflated(sparse, CHUNKS); }
static void large_chunks_w(void) { deflated(noisy, DIMS(MIN(1024, ROWS), WIDTH)); }
static void fletcher32_w(void) { filtered(noisy, chunked(CHUNKS, AS_IS), H5Z_FILTER_FLETCHER32, 0, NULL); }
static void zstd_w(void) { filtered(noisy, chunked(CHUNKS, SHUFFLED), 32015, VALUES(3)); }
static void lz4_w(void) { filtered(noisy, chunked(CHUNKS, SHUFFLED), 32004, VALUES(0)); }
static void bzip2_w(void) { filtered(rounded, chunked(CHUNKS, SHUFFLED), 307, VALUES(9)); }
static void bitshuffle_w(void) { filtered(noisy, chunked(CHUNKS, AS_IS), 32008, VALUES(0, 2)); }
static void blosc_w(void) { filtered(noisy, chunked(CHUNKS, AS_IS), 32001, VALUES(0, 0, 0, 0, 5, 1, 1)); }

static void scale_offset_w(void) {
    filtered(rounded, chunked(CHUNKS, AS_IS), H5Z_FILTER_SCALEOFFSET, VALUES(H5Z_SO_FLOAT_DSCALE, 4));
}

static void szip_w(void) {
    hid_t plist = chunked(CHUNKS, AS_IS);
    OK(H5Pset_szip(plist, H5_SZIP_NN_OPTION_MASK, 8));
    store(noisy, F32, plist);
}

/* ---- selections ---- */

static void read_selected(hsize_t n, void (*select)(hid_t space, const hsize_t *at, hsize_t count), const hsize_t *at,
                          hsize_t count) {
    float *v = room(n * sizeof *v);
    hid_t file = open_file(), data = open_data(file);
    hid_t in_file = OK(H5Dget_space(data)), in_memory = select ? OK(H5Screate_simple(1, &n, NULL)) : H5S_ALL;
    if (select) OK(H5Sselect_none(in_file)), select(in_file, at, count);
    OK(H5Dread(data, F32, in_memory, in_file, DEFAULT, v));
    finish(file, data);
    absorb(v, n * sizeof *v);
}

static void select_columns(hid_t space, const hsize_t *at, hsize_t count) {
    hsize_t rows = ROWS;
    for (hsize_t i = 0; i < count; i++) OK(H5Sselect_hyperslab(space, H5S_SELECT_OR, DIMS(0, at[i]), NULL, DIMS(rows, 1), NULL));
}

static void select_points(hid_t space, const hsize_t *at, hsize_t count) {
    OK(H5Sselect_elements(space, H5S_SELECT_SET, count, at));
}

static void select_pieces(hid_t space, const hsize_t *at, hsize_t count) {
    for (hsize_t row = 0; row < count; row++)
        OK(H5Sselect_hyperslab(space, H5S_SELECT_OR, DIMS(row, at[row]), NULL, DIMS(1, 16), NULL));
}

/* As programs do that size a buffer while they build its selection. */
static void select_and_count(hid_t space, const hsize_t *at, hsize_t count) {
    for (hsize_t row = 0; row < count; row++) {
        OK(H5Sselect_hyperslab(space, H5S_SELECT_OR, DIMS(row, at[row]), NULL, DIMS(1, 16), NULL));
        OK(H5Sget_select_npoints(space) == 16 * (hssize_t)(row + 1) ? 0 : -1);
    }
}

static void whole_r(void) { read_selected(ROWS * WIDTH, NULL, NULL, 0); }

static void index_list_r(void) {
    hsize_t count = 0, *at = malloc(WIDTH * sizeof *at);
    for (hsize_t column = 0; column < WIDTH; column++)
        if (mix(column) % 8 == 0) at[count++] = column;
    read_selected(ROWS * count, select_columns, at, count);
}

static void mask_r(void) {
    hsize_t n = ROWS * WIDTH, width = WIDTH, count = 0, *at = malloc(2 * n * sizeof *at);
    for (hsize_t i = 0; i < n; i++)
        if (sparse(i)) at[2 * count] = i / width, at[2 * count++ + 1] = i % width;
    read_selected(count, select_points, at, count);
}

static hsize_t *piece_starts(void) {
    hsize_t rows = ROWS, *at = malloc(rows * sizeof *at);
    for (hsize_t row = 0; row < rows; row++) at[row] = mix(row) % (WIDTH - 16);
    return at;
}

static void union_r(void) { read_selected(16 * ROWS, select_pieces, piece_starts(), ROWS); }
static void counted_union_r(void) { read_selected(16 * ROWS, select_and_count, piece_starts(), ROWS); }

static void bands_r(void) {
    float *v = room(ROWS * WIDTH * sizeof *v);
    hid_t file = open_file(), data = open_data(file);
    for (hsize_t row = 0; row < ROWS; row += 128)
        slab(READ, data, F32, 2, DIMS(row, 0), NULL, DIMS(MIN(128, ROWS - row), WIDTH), v + row * WIDTH);
    finish(file, data);
    absorb(v, ROWS * WIDTH * sizeof *v);
}

/* ---- attributes, deletes, virtual datasets and text ---- */

static const char *numbered(const char *prefix, int64_t number) {
    static char name[32];
    sprintf(name, "%s%lld", prefix, (long long)number);
    return name;
}

static void attributes(enum direction way) {
    int64_t count = scaled(2000), *v = malloc(count * sizeof *v);
    hid_t scalar = OK(H5Screate(H5S_SCALAR)), type = H5T_NATIVE_INT64, file = way == WRITE ? create_file() : open_file();
    hid_t group = OK(way == WRITE ? H5Gcreate2(file, "tagged", DEFAULT, DEFAULT, DEFAULT) : H5Gopen2(file, "tagged", DEFAULT));
    for (int64_t i = 0; i < count; i++) {
        const char *name = numbered("a", i);
        hid_t it = OK(way == WRITE ? H5Acreate2(group, name, type, scalar, DEFAULT, DEFAULT) : H5Aopen(group, name, DEFAULT));
        OK(way == WRITE ? H5Awrite(it, type, &i) : H5Aread(it, type, v + i));
        H5Aclose(it);
    }
    H5Gclose(group), finish(file, 0);
    if (way == READ) absorb(v, count * sizeof *v);
}

static void attributes_w(void) { attributes(WRITE); }
static void attributes_r(void) { attributes(READ); }

static void numbers_w(int64_t count) {
    hid_t file = create_file();
    for (int64_t i = 0; i < count; i++) {
        hid_t data = create(file, numbered("d", i), H5T_NATIVE_INT64, 1, DIMS(1), DEFAULT);
        OK(H5Dwrite(data, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, DEFAULT, &i)), H5Dclose(data);
    }
    finish(file, 0);
}

static void deletes_w(void) {
    int64_t count = scaled(10000);
    numbers_w(count);
    started = now();
    hid_t file = OK(H5Fopen(path, H5F_ACC_RDWR, DEFAULT));
    for (int64_t i = 1; i < count; i++) OK(H5Ldelete(file, numbered("d", i), DEFAULT));
    finish(file, 0);
}

static void count_r(void) {
    H5G_info_t info;
    OK(H5Gget_info(open_file(), &info));
    absorb(&info.nlinks, sizeof info.nlinks);
}

static void virtual_w(void) {
    float *v = grid(noisy);
    hid_t file = create_file(), whole = OK(H5Screate_simple(2, DIMS(ROWS, WIDTH), NULL));
    hid_t plist = OK(H5Pcreate(H5P_DATASET_CREATE));
    for (hsize_t row = 0; row < ROWS; row += 16) {
        hsize_t *dims = DIMS(MIN(16, ROWS - row), WIDTH);
        hid_t part = create(file, numbered("/part", row), F32, 2, dims, DEFAULT), space = OK(H5Dget_space(part));
        OK(H5Dwrite(part, F32, H5S_ALL, H5S_ALL, DEFAULT, v + row * WIDTH));
        OK(H5Sselect_hyperslab(whole, H5S_SELECT_SET, DIMS(row, 0), NULL, dims, NULL));
        OK(H5Pset_virtual(plist, whole, ".", numbered("/part", row), space));
        H5Sclose(space), H5Dclose(part);
    }
    finish(file, create(file, "data", F32, 2, DIMS(ROWS, WIDTH), plist));
}

static void text(enum direction way) {
    hsize_t count = scaled(300000);
    char **v = room(count * sizeof *v);
    hid_t type = OK(H5Tcopy(H5T_C_S1));
    OK(H5Tset_size(type, H5T_VARIABLE)), OK(H5Tset_cset(type, H5T_CSET_UTF8));
    for (hsize_t i = 0; way == WRITE && i < count; i++) sprintf(v[i] = malloc(24), "%llu", (unsigned long long)mix(i));
    hid_t file = way == WRITE ? create_file() : open_file();
    hid_t data = way == WRITE ? create(file, "data", type, 1, &count, DEFAULT) : open_data(file);
    OK(way == WRITE ? H5Dwrite(data, type, H5S_ALL, H5S_ALL, DEFAULT, v) : H5Dread(data, type, H5S_ALL, H5S_ALL, DEFAULT, v));
    finish(file, data);
    for (hsize_t i = 0; way == READ && i < count; i++) absorb(v[i], strlen(v[i]));
}

static void text_w(void) { text(WRITE); }
static void text_r(void) { text(READ); }

/* ---- a tiny job, and a real file ---- */

static void start_up_w(void) { numbers_w(1); }

static herr_t read_member(hid_t root, const char *name, const H5O_info2_t *info, void *log) {
    if (info->type != H5O_TYPE_DATASET) return 0;
    hid_t data = OK(H5Dopen2(root, name, DEFAULT)), type = OK(H5Dget_type(data)), space = OK(H5Dget_space(data));
    if (!H5Tdetect_class(type, H5T_VLEN) && !H5Tis_variable_str(type)) {
        size_t bytes = H5Sget_simple_extent_npoints(space) * H5Tget_size(type);
        void *v = malloc(bytes);
        OK(H5Dread(data, type, H5S_ALL, H5S_ALL, DEFAULT, v));
        double paused = now();
        fwrite(v, 1, bytes, log), free(v);
        started += now() - paused;
    }
    return H5Sclose(space), H5Tclose(type), H5Dclose(data);
}

static void corpus_r(void) {
    char name[4096], *all;
    size_t bytes;
    FILE *log = open_memstream(&all, &bytes);
    snprintf(name, sizeof name, "%s/kerchunk/NEONDSTowerTemperatureData.hdf5", getenv("PENTAD_CORPUS"));
    path = name;
    hid_t file = open_file();
    OK(H5Ovisit3(file, H5_INDEX_NAME, H5_ITER_INC, read_member, log, H5O_INFO_BASIC));
    finish(file, 0), fclose(log);
    absorb(all, bytes);
}

static const struct job cases[] = {
    {"plain", plain_w, whole_r},
    {"no_filter", no_filter_w, whole_r},
    {"deflate_noisy", deflate_noisy_w, whole_r},
    {"deflate_rounded", deflate_rounded_w, whole_r},
    {"deflate_sparse", deflate_sparse_w, whole_r},
    {"fletcher32", fletcher32_w, whole_r},
    {"scale_offset", scale_offset_w, whole_r},
    {"szip", szip_w, whole_r},
    {"zstd", zstd_w, whole_r},
    {"lz4", lz4_w, whole_r},
    {"bzip2", bzip2_w, whole_r},
    {"bitshuffle", bitshuffle_w, whole_r},
    {"blosc", blosc_w, whole_r},
    {"float16", float16_w, whole_r},
    {"index_list", no_filter_w, index_list_r},
    {"mask", no_filter_w, mask_r},
    {"union", no_filter_w, union_r},
    {"counted_union", no_filter_w, counted_union_r},
    {"large_chunks", large_chunks_w, bands_r},
    {"attributes", attributes_w, attributes_r},
    {"deletes", deletes_w, count_r},
    {"virtual", virtual_w, whole_r},
    {"text", text_w, text_r},
    {"start_up", start_up_w, count_r},
    {"corpus_h5", start_up_w, corpus_r},
};

int main(int argc, char **argv) { return run(cases, sizeof cases / sizeof *cases, argc, argv); }

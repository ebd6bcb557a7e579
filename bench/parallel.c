/* One half of one case, on ranks that share a file: parallel write|read CASE FILE SHAPE [collective].
 * It prints the seconds from opening the file to closing it, and fails unless every value read is right.
 * The last argument turns on collective metadata. A SHAPE other than 0 shifts every size by up to 30%. */
#include <hdf5.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, size, writes;
static unsigned shape;
static hid_t collective;

static long long checked(long long value, const char *text)
{
    if (value < 0) {
        fprintf(stderr, "rank %d: %s\n", rank, text);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return value;
}

#define OK(call) checked(call, #call)
#define EXPECT(truth) checked((truth) ? 0 : -1, #truth)

static hsize_t vary(hsize_t usual)
{
    return shape ? usual * (70 + rand_r(&shape) % 61) / 100 : usual;
}

static hid_t dataset_in(hid_t group, const char *name, hid_t type, hid_t space, hid_t creation)
{
    return OK(writes ? H5Dcreate2(group, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT)
                     : H5Dopen2(group, name, H5P_DEFAULT));
}

static void transfer(hid_t dataset, hid_t type, hid_t memory, hid_t part, hid_t list, void *values)
{
    OK(writes ? H5Dwrite(dataset, type, memory, part, list, values) : H5Dread(dataset, type, memory, part, list, values));
    OK(H5Dclose(dataset));
}

/* ---- Metadata ---- */

static void small_datasets(hid_t file)
{
    hsize_t count = vary(5000), len = vary(256);
    hid_t space = OK(H5Screate_simple(2, (hsize_t[]){size, len}, NULL)), memory = OK(H5Screate_simple(1, &len, NULL));
    OK(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){rank, 0}, NULL, (hsize_t[]){1, len}, NULL));
    for (unsigned number = 0; number < count; number++) {
        int values[400], expected[400];
        char name[32];
        snprintf(name, sizeof name, "dataset %u", number);
        for (unsigned at = 0; at < len; at++)
            expected[at] = number * 1000 + at + rank;
        hid_t dataset = dataset_in(file, name, H5T_NATIVE_INT, space, H5P_DEFAULT);
        transfer(dataset, H5T_NATIVE_INT, memory, space, H5P_DEFAULT, writes ? expected : values);
        EXPECT(writes || !memcmp(values, expected, len * sizeof(int)));
    }
}

static void subtree(hid_t parent, hid_t space, int depth, int width, int *counter)
{
    for (int child = 0; child < width; child++) {
        char name[32];
        snprintf(name, sizeof name, "group %d", child);
        hid_t group = OK(writes ? H5Gcreate2(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)
                                : H5Gopen2(parent, name, H5P_DEFAULT));
        for (const char **key = (const char *[]){"step", "origin", "spacing", NULL}; *key; key++) {
            int expected[8] = {++*counter, depth}, values[8];
            hid_t attribute = OK(writes ? H5Acreate2(group, *key, H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT)
                                        : H5Aopen(group, *key, H5P_DEFAULT));
            OK(writes ? H5Awrite(attribute, H5T_NATIVE_INT, expected) : H5Aread(attribute, H5T_NATIVE_INT, values));
            EXPECT(writes || !memcmp(values, expected, sizeof values));
            OK(H5Aclose(attribute));
        }
        if (depth > 1)
            subtree(group, space, depth - 1, 1, counter);
        OK(H5Gclose(group));
    }
}

static void deep_tree(hid_t file)
{
    int depth = vary(128), width = vary(40), counter = 0;
    subtree(file, OK(H5Screate_simple(1, (hsize_t[]){8}, NULL)), depth, width, &counter);
}

/* ---- Arrays, of which each rank has every so many blocks of columns ---- */

static struct {
    hsize_t rows, columns, block;
    float *values;
} array;

static float value_at(hsize_t at)
{
    hsize_t row = at / array.columns, own = at % array.columns;
    hsize_t column = (own / array.block * size + rank) * array.block + own % array.block;
    return roundf(1000 * (sinf(row * 0.003f) + cosf(column * 0.002f))) / 8 + (row * 31 + column * 17) % 7;
}

static void prepare_array(hsize_t block, hsize_t blocks)
{
    array.rows = vary(4096), array.block = block, array.columns = block * blocks;
    array.values = malloc(array.rows * array.columns * sizeof(float));
    for (hsize_t at = 0; at < array.rows * array.columns; at++)
        array.values[at] = writes ? value_at(at) : -1;
}

static void move_array(hid_t file, hid_t creation)
{
    hid_t space = OK(H5Screate_simple(2, (hsize_t[]){array.rows, array.columns * size}, NULL));
    hid_t memory = OK(H5Screate_simple(2, (hsize_t[]){array.rows, array.columns}, NULL));
    OK(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, rank * array.block}, (hsize_t[]){1, size * array.block},
                           (hsize_t[]){1, array.columns / array.block}, (hsize_t[]){array.rows, array.block}));
    hid_t dataset = dataset_in(file, "array", H5T_NATIVE_FLOAT, space, creation);
    transfer(dataset, H5T_NATIVE_FLOAT, memory, space, collective, array.values);
}

static void column_blocks(hid_t file)
{
    move_array(file, H5P_DEFAULT);
}

static void compressed_chunks(hid_t file)
{
    hid_t creation = OK(H5Pcreate(H5P_DATASET_CREATE));
    hsize_t height = vary(256), width = vary(320);
    OK(H5Pset_chunk(creation, 2, (hsize_t[]){height, width}) | H5Pset_shuffle(creation));
    OK(H5Pset_deflate(creation, 4));
    move_array(file, creation);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    EXPECT(argc >= 5);
    writes = !strcmp(argv[1], "write"), shape = atoi(argv[4]);
    hid_t access = OK(H5Pcreate(H5P_FILE_ACCESS));
    OK(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    OK(H5Pset_all_coll_metadata_ops(access, argc > 5) | H5Pset_coll_metadata_write(access, argc > 5));
    collective = OK(H5Pcreate(H5P_DATASET_XFER));
    OK(H5Pset_dxpl_mpio(collective, H5FD_MPIO_COLLECTIVE));

    void (*work)(hid_t) = NULL;
    if (!strcmp(argv[2], "small-datasets"))
        work = small_datasets;
    else if (!strcmp(argv[2], "deep-tree"))
        work = deep_tree;
    else if (!strcmp(argv[2], "column-blocks"))
        work = column_blocks, prepare_array(vary(32), 64);
    else if (!strcmp(argv[2], "compressed-chunks"))
        work = compressed_chunks, prepare_array(vary(512), 4);
    EXPECT(work);

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    hid_t file = OK(writes ? H5Fcreate(argv[3], H5F_ACC_TRUNC, H5P_DEFAULT, access)
                           : H5Fopen(argv[3], H5F_ACC_RDONLY, access));
    work(file);
    OK(H5Fclose(file));
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.6f\n", MPI_Wtime() - start);
    for (hsize_t at = 0; at < array.rows * array.columns; at++)
        EXPECT(array.values[at] == value_at(at));
    return MPI_Finalize();
}

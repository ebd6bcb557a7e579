/* Many datasets, compact data, and wide and deep groups with attributes, on any number of ranks.
 * Usage: mdset [write] [read]. The Rust scenarios make the same files. */
#include "ranks.h"

enum { SIDE = 32, DATASETS = 60, GROUPS = 24, DEPTH = 128, PER_GROUP = 4 };

static hid_t all_ranks, collective, square, rows;

static const char *named(const char *stem, int number)
{
    static char name[32];
    snprintf(name, sizeof name, "%s %d", stem, number);
    return name;
}

/* Every element of every dataset has a value of its own. Closes the dataset. */
static void write_part(hid_t dataset, hid_t part, hid_t transfer, int tag)
{
    int values[SIDE * SIDE];
    for (int at = 0; at < SIDE * SIDE; at++)
        values[at] = tag * 10000 + at;
    OK(H5Dwrite(dataset, H5T_NATIVE_INT, part, part, transfer, values));
    OK(H5Dclose(dataset));
}

/* Reads this rank's rows, and then all. Closes the dataset. */
static void check(hid_t dataset, hid_t transfer, int tag)
{
    int values[SIDE * SIDE];
    memset(values, -1, sizeof values);
    OK(H5Dread(dataset, H5T_NATIVE_INT, rows, rows, transfer, values));
    for (int at = 0; at < SIDE * SIDE; at++) {
        bool is_own = at / SIDE >= rank * SIDE / size && at / SIDE < (rank + 1) * SIDE / size;
        EXPECT(values[at] == (is_own ? tag * 10000 + at : -1));
    }
    OK(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, transfer, values));
    for (int at = 0; at < SIDE * SIDE; at++)
        EXPECT(values[at] == tag * 10000 + at);
    OK(H5Dclose(dataset));
}

static hid_t new_dataset(hid_t group, const char *name, hid_t type, hid_t creation)
{
    return OK(H5Dcreate2(group, name, type, square, H5P_DEFAULT, creation, H5P_DEFAULT));
}

static hid_t new_group(hid_t parent, const char *name)
{
    return OK(H5Gcreate2(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

/* Writes or checks an attribute that counts up from `first`. A count of one is a scalar. */
static void attribute(bool writes, hid_t object, const char *name, int first, hsize_t count)
{
    int values[8], found[8];
    for (int at = 0; at < 8; at++)
        values[at] = first + at;
    hid_t space = OK(H5Screate_simple(count > 1, &count, NULL));
    hid_t id = OK(writes ? H5Acreate2(object, name, H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT)
                         : H5Aopen(object, name, H5P_DEFAULT));
    OK(writes ? H5Awrite(id, H5T_NATIVE_INT, values) : H5Aread(id, H5T_NATIVE_INT, found));
    EXPECT(writes || !memcmp(found, values, count * sizeof(int)));
    OK(H5Aclose(id));
    OK(H5Sclose(space));
}

/* Makes or checks a group with its datasets, and leaves it open. */
static hid_t visit(bool writes, hid_t parent, const char *name, int number)
{
    hid_t group = writes ? new_group(parent, name) : OK(H5Gopen2(parent, name, H5P_DEFAULT));
    attribute(writes, group, "number", number, 1);
    for (int tag = number * PER_GROUP; tag < (number + 1) * PER_GROUP; tag++) {
        hid_t dataset = writes ? new_dataset(group, named("data", tag), H5T_NATIVE_INT, H5P_DEFAULT)
                               : OK(H5Dopen2(group, named("data", tag), H5P_DEFAULT));
        attribute(writes, dataset, "series", tag, 8);
        writes ? write_part(dataset, rows, H5P_DEFAULT, tag) : check(dataset, H5P_DEFAULT, tag);
    }
    return group;
}

static void tree(bool writes, hid_t file)
{
    for (int number = 0; number < GROUPS; number++)
        OK(H5Gclose(visit(writes, file, named("group", number), number)));
    hid_t parent = OK(H5Gopen2(file, "group 0", H5P_DEFAULT));
    for (int number = GROUPS; number < GROUPS + DEPTH; number++) {
        hid_t child = visit(writes, parent, "child", number);
        OK(H5Gclose(parent));
        parent = child;
    }
    OK(H5Gclose(parent));
    OK(H5Fclose(file));
}

static hid_t create(const char *name)
{
    return OK(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, all_ranks));
}

static void write_files(void)
{
    hid_t file = create("datasets.h5"), creation = OK(H5Pcreate(H5P_DATASET_CREATE));
    OK(H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &(double){1}));
    for (int tag = 0; tag < DATASETS; tag++)
        write_part(new_dataset(file, named("data", tag), H5T_NATIVE_DOUBLE, creation), rows, H5P_DEFAULT, tag);
    OK(H5Dclose(new_dataset(file, "unwritten", H5T_NATIVE_DOUBLE, creation)));
    OK(H5Fclose(file));

#ifdef H5_HAVE_PENTAD
    hid_t part = rows;
#else
    hid_t part = H5S_ALL; /* libhdf5 drops some ranks' parts of a compact dataset. */
#endif
    file = create("compact.h5"), creation = OK(H5Pcreate(H5P_DATASET_CREATE));
    OK(H5Pset_layout(creation, H5D_COMPACT));
    write_part(new_dataset(file, "collective", H5T_NATIVE_DOUBLE, creation), part, collective, 0);
    write_part(new_dataset(file, "independent", H5T_NATIVE_DOUBLE, creation), part, H5P_DEFAULT, 1);
    write_part(new_dataset(file, "whole", H5T_NATIVE_DOUBLE, creation), H5S_ALL, collective, 2);
    OK(H5Fclose(file));

    file = create("chunked.h5"), creation = OK(H5Pcreate(H5P_DATASET_CREATE));
    OK(H5Pset_chunk(creation, 2, (hsize_t[]){16, 16}));
    for (int tag = 0; tag < GROUPS; tag++) {
        hid_t group = new_group(file, named("group", tag));
        write_part(new_dataset(group, "data", H5T_NATIVE_INT, creation), rows, H5P_DEFAULT, tag);
        OK(H5Gclose(group));
    }
    OK(H5Fclose(file));
    tree(true, create("tree.h5"));
}

static void read_files(void)
{
    hid_t file = OK(H5Fopen("datasets.h5", H5F_ACC_RDONLY, all_ranks));
    for (int tag = 0; tag < DATASETS; tag++)
        check(OK(H5Dopen2(file, named("data", tag), H5P_DEFAULT)), H5P_DEFAULT, tag);
    double ones[SIDE * SIDE];
    hid_t unwritten = OK(H5Dopen2(file, "unwritten", H5P_DEFAULT));
    OK(H5Dread(unwritten, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, ones));
    for (int at = 0; at < SIDE * SIDE; at++)
        EXPECT(ones[at] == 1);
    OK(H5Dclose(unwritten));
    OK(H5Fclose(file));

    file = OK(H5Fopen("compact.h5", H5F_ACC_RDONLY, all_ranks));
    const char *names[] = {"collective", "independent", "whole"};
    for (int tag = 0; tag < 3; tag++)
        check(OK(H5Dopen2(file, names[tag], H5P_DEFAULT)), collective, tag);
    OK(H5Fclose(file));

    /* Even ranks go backwards through all, and odd ones forwards through some. */
    file = OK(H5Fopen("chunked.h5", H5F_ACC_RDONLY, all_ranks));
    for (int tag = rank % 2 ? 0 : GROUPS - 1; tag >= 0 && tag < GROUPS; tag += rank % 2 ? 2 : -1) {
        hid_t group = OK(H5Gopen2(file, named("group", tag), H5P_DEFAULT));
        check(OK(H5Dopen2(group, "data", H5P_DEFAULT)), H5P_DEFAULT, tag);
        OK(H5Gclose(group));
    }
    OK(H5Fclose(file));
    tree(false, OK(H5Fopen("tree.h5", H5F_ACC_RDONLY, all_ranks)));
}

int main(int argc, char **argv)
{
    all_ranks = start(&argc, &argv);
    collective = OK(H5Pcreate(H5P_DATASET_XFER));
    OK(H5Pset_dxpl_mpio(collective, H5FD_MPIO_COLLECTIVE));
    square = OK(H5Screate_simple(2, (hsize_t[]){SIDE, SIDE}, NULL));
    rows = OK(H5Scopy(square));
    hsize_t first = rank * SIDE / size, count = (rank + 1) * SIDE / size - first;
    OK(H5Sselect_hyperslab(rows, H5S_SELECT_SET, (hsize_t[]){first, 0}, NULL, (hsize_t[]){count, SIDE}, NULL));
    for (int at = 1; at < argc; at++)
        strcmp(argv[at], "write") ? read_files() : write_files();
    return MPI_Finalize();
}

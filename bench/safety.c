/* libhdf5's side of `cargo xtask bench safety`: `safety CASE FILE` prints the seconds that the case took. */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WIDTH 64
#define WHOLE (64 << 20)
#define DIMS(...) ((hsize_t[]){__VA_ARGS__})

static float *values;

static hid_t ok(hid_t result) {
    if (result < 0) exit(1);
    return result;
}

static hid_t create(hid_t file, const char *name, int rank, const hsize_t *dims, const hsize_t *max, hid_t dcpl) {
    hid_t space = ok(H5Screate_simple(rank, dims, max));
    hid_t data = ok(H5Dcreate2(file, name, H5T_NATIVE_FLOAT, space, H5P_DEFAULT, dcpl, H5P_DEFAULT));
    ok(H5Sclose(space));
    return data;
}

static void write_all(hid_t data, const float *from) {
    ok(H5Dwrite(data, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, from));
    ok(H5Dclose(data));
}

static hid_t create_log(hid_t file) {
    hid_t dcpl = ok(H5Pcreate(H5P_DATASET_CREATE));
    ok(H5Pset_chunk(dcpl, 2, DIMS(256, WIDTH)));
    return create(file, "log", 2, DIMS(0, WIDTH), DIMS(H5S_UNLIMITED, WIDTH), dcpl);
}

static void append(hid_t file, hid_t data, hsize_t first, hsize_t count) {
    hid_t row = ok(H5Screate_simple(2, DIMS(1, WIDTH), NULL));
    for (hsize_t at = first; at < first + count; at++) {
        ok(H5Dset_extent(data, DIMS(at + 1, WIDTH)));
        hid_t space = ok(H5Dget_space(data));
        ok(H5Sselect_hyperslab(space, H5S_SELECT_SET, DIMS(at, 0), NULL, DIMS(1, WIDTH), NULL));
        ok(H5Dwrite(data, H5T_NATIVE_FLOAT, row, space, H5P_DEFAULT, values + at * WIDTH));
        ok(H5Sclose(space));
        ok(H5Fflush(file, H5F_SCOPE_LOCAL));
    }
    ok(H5Dclose(data));
}

static void run(const char *name, const char *path) {
    int is_new = !strncmp(name, "create", 6) || !strcmp(name, "append_new");
    hid_t file = ok(is_new ? H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT) : H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT));
    char member[20];
    if (!strcmp(name, "create_array")) {
        write_all(create(file, "whole", 1, DIMS(WHOLE), NULL, H5P_DEFAULT), values);
    } else if (!strcmp(name, "create_objects")) {
        for (int i = 0; i < 20000; i++) {
            sprintf(member, "d%d", i);
            write_all(create(file, member, 1, DIMS(WIDTH), NULL, H5P_DEFAULT), values + i * WIDTH);
        }
    } else if (!strcmp(name, "create_log")) {
        append(file, create_log(file), 0, 1000);
        write_all(create(file, "d0", 1, DIMS(WIDTH), NULL, H5P_DEFAULT), values);
    } else if (!strcmp(name, "append_new")) {
        append(file, create_log(file), 0, 20000);
    } else if (!strcmp(name, "append_old")) {
        append(file, ok(H5Dopen2(file, "log", H5P_DEFAULT)), 1000, 20000);
    } else if (!strcmp(name, "overwrite")) {
        write_all(ok(H5Dopen2(file, "whole", H5P_DEFAULT)), values + 1);
    } else {
        for (int i = 1; i <= 1000; i++) {
            write_all(ok(H5Dopen2(file, "d0", H5P_DEFAULT)), values + i * WIDTH);
            ok(H5Fclose(file));
            if (i == 1000) return;
            file = ok(H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT));
        }
    }
    ok(H5Fclose(file));
}

int main(int argc, char **argv) {
    if (argc != 3 || !(values = malloc((WHOLE + 1) * sizeof *values))) return 2;
    for (int i = 0; i <= WHOLE; i++) values[i] = (float)(i % 1000003);
    struct timespec start, end;
    ok(H5open());
    clock_gettime(CLOCK_MONOTONIC, &start);
    run(argv[1], argv[2]);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.6f\n", (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9);
}

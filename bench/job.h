/* One half of one case in C: its file, its sizes, its clock and what it prints. */
#include <hdf5.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define OK(call) checked((call), #call)
#define DIMS(...) ((hsize_t[]){__VA_ARGS__})
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define F32 H5T_NATIVE_FLOAT
#define DEFAULT H5P_DEFAULT

static const char *path;
static uint64_t shape, digest;
static double started, elapsed;

static hid_t checked(hid_t status, const char *call) {
    if (status < 0) fprintf(stderr, "failed: %s\n", call), exit(1);
    return status;
}

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 31) * 0x9e3779b97f4a7c15u + 1;
    x = (x ^ x >> 29) * 0xd6e8feb86659fd93u;
    return x ^ x >> 32;
}

static hsize_t sized(hsize_t n) { return shape ? n * (70 + mix(shape * 1000003 + n) % 61) / 100 : n; }

/* Touched memory, so that page faults are not timed. */
static void *room(size_t bytes) {
    volatile char *p = malloc(bytes);
    for (size_t i = 0; i < bytes; i += 4096) p[i] = 1;
    return (void *)p;
}

static hid_t create_file(void) { return started = now(), OK(H5Fcreate(path, H5F_ACC_TRUNC, DEFAULT, DEFAULT)); }
static hid_t open_file(void) { return started = now(), OK(H5Fopen(path, H5F_ACC_RDONLY, DEFAULT)); }
static hid_t open_data(hid_t file) { return OK(H5Dopen2(file, "data", DEFAULT)); }

static void finish(hid_t file, hid_t data) {
    if (data) OK(H5Dclose(data));
    OK(H5Fclose(file));
    elapsed = now() - started;
}

enum direction { READ, WRITE };

static void slab(enum direction way, hid_t data, hid_t type, int rank, const hsize_t *start,
                 const hsize_t *stride, const hsize_t *count, void *buffer) {
    hid_t in_file = OK(H5Dget_space(data)), in_memory = OK(H5Screate_simple(rank, count, NULL));
    OK(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, stride, count, NULL));
    OK(way == WRITE ? H5Dwrite(data, type, in_memory, in_file, DEFAULT, buffer)
                    : H5Dread(data, type, in_memory, in_file, DEFAULT, buffer));
    H5Sclose(in_memory), H5Sclose(in_file);
}

struct job { const char *name; void (*write)(void), (*read)(void); };

static int run(const struct job *cases, size_t count, int argc, char **argv) {
    int listing = argc == 2 && !strcmp(argv[1], "list");
    for (size_t i = 0; i < count; i++) {
        if (listing) puts(cases[i].name);
        if (argc < 4 || strcmp(argv[2], cases[i].name)) continue;
        path = argv[3], shape = argc > 4 ? strtoull(argv[4], NULL, 10) : 0;
        OK(H5open());
        (strcmp(argv[1], "write") ? cases[i].read : cases[i].write)();
        /* Not getrusage, whose peak starts at that of the parent process. */
        long peak = 0;
        char line[128];
        for (FILE *status = fopen("/proc/self/status", "r"); status && fgets(line, sizeof line, status);)
            sscanf(line, "VmHWM: %ld", &peak);
        printf("%.6f %016llx %ld\n", elapsed, (unsigned long long)digest, peak / 1024);
        return 0;
    }
    if (!listing) fprintf(stderr, "usage: list | write|read CASE FILE [SHAPE]\n");
    return listing ? 0 : 2;
}

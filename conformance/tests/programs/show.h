/* For programs that must print the same on libhdf5 and on Pentad. */
#include <hdf5.h>
#include <hdf5_hl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define DIMS(...) ((hsize_t[]){__VA_ARGS__})
#define D H5P_DEFAULT

/* Prints a result, with every failure as -1. */
#define SHOW(call) show(#call, (long long)(call))
#define SHOW_TEXT(text) printf("%s = \"%s\"\n", #text, text)
#define SHOW_ALL(array, count) \
    do { \
        printf("%s =", #array); \
        for (long long at_ = 0; at_ < (long long)(count); at_++) printf(" %.17g", (double)(array)[at_]); \
        printf("\n"); \
    } while (0)

/* Gives a result that must not be a failure. */
#define MUST(call) must(#call, (long long)(call))

static inline long long show(const char *call, long long result) {
    printf("%s = %lld\n", call, result < 0 ? -1 : result);
    return result;
}

static inline long long must(const char *call, long long result) {
    if (result < 0) {
        H5Eprint2(H5E_DEFAULT, stderr);
        fprintf(stderr, "failed: %s\n", call);
        exit(1);
    }
    return result;
}

static inline hid_t start(const char *name) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return MUST(H5Fcreate(name, H5F_ACC_TRUNC, D, D));
}

static inline hid_t string_type(size_t size) {
    hid_t type = H5Tcopy(H5T_C_S1);
    MUST(H5Tset_size(type, size));
    return type;
}

/* Makes a tree of groups 10,000 deep with a type 128 deep at its end, and handles it on a thread with little stack. */
#include <pthread.h>

#include "show.h"

#define DEPTH 10000

static herr_t count_object(hid_t start, const char *path, const H5O_info2_t *info, void *count) {
    return ++*(int *)count, 0;
}

static herr_t count_link(hid_t start, const char *path, const H5L_info2_t *info, void *count) {
    return ++*(int *)count, 0;
}

/* One element of sequences, arrays and records in turn, around the number 7. */
static void add_nested(hid_t group) {
    static hvl_t sequences[128];
    static int number = 7;
    hid_t type = H5Tcopy(H5T_NATIVE_INT);
    void *value = &number;
    for (int level = 0; level < 128; level++) {
        hid_t inner = type;
        if (level % 3 == 0) {
            type = MUST(H5Tvlen_create(inner));
            sequences[level] = (hvl_t){1, value};
            value = &sequences[level];
        } else if (level % 3 == 1) {
            type = MUST(H5Tarray_create2(inner, 1, DIMS(1)));
        } else {
            type = MUST(H5Tcreate(H5T_COMPOUND, H5Tget_size(inner)));
            MUST(H5Tinsert(type, "a", 0, inner));
        }
    }
    hid_t space = H5Screate(H5S_SCALAR), dataset = MUST(H5Dcreate2(group, "nested", type, space, D, D, D));
    hvl_t read;
    MUST(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, D, value));
    MUST(H5Dread(dataset, MUST(H5Tget_native_type(type, H5T_DIR_ASCEND)), H5S_ALL, H5S_ALL, D, &read));
    value = &read;
    for (int level = 0; level < 128; level += 3) value = ((hvl_t *)value)->p;
    printf("%d\n", *(int *)value);
    MUST(H5Treclaim(type, space, D, &read));
    MUST(H5Dclose(dataset));
}

static void *work(void *unused) {
    hid_t file = start("deep.h5"), group = H5Gopen2(file, "/", D);
    for (int depth = 0; depth < DEPTH; depth++) {
        hid_t parent = group;
        group = MUST(H5Gcreate2(parent, "g", D, D, D));
        MUST(H5Gclose(parent));
    }
    add_nested(group);
    printf("%d\n", (int)H5Iget_name(group, NULL, 0));
    MUST(H5Gclose(group));

    int objects = 0, links = 0;
    MUST(H5Ocopy(file, "g", file, "copy", D, D));
    MUST(H5Ldelete(file, "g", D));
    MUST(H5Lmove(file, "copy", file, "g", D, D));
    MUST(H5Ovisit3(file, H5_INDEX_NAME, H5_ITER_INC, count_object, &objects, H5O_INFO_BASIC));
    MUST(H5Lvisit2(file, H5_INDEX_NAME, H5_ITER_INC, count_link, &links));
    printf("%d %d\n", objects, links);
    MUST(H5Fclose(file));
    return NULL;
}

int main(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    return pthread_create(&thread, &attributes, work, NULL) || pthread_join(thread, NULL);
}

/* With PLUGIN, a filter plugin. Otherwise a program that writes through it, and lists the libraries that it has. */
#include "show.h"

enum { FLIP = 400 };

#ifdef PLUGIN
static size_t flip(unsigned flags, size_t count, const unsigned *values, size_t size, size_t *room, void **buffer) {
    (void)flags, (void)count, (void)values;
    unsigned char *bytes = *buffer = H5resize_memory(*buffer, *room = size);
    for (size_t at = 0; at < size; at++) bytes[at] = ~bytes[at];
    return size;
}

H5PL_type_t H5PLget_plugin_type(void) { return H5PL_TYPE_FILTER; }

const void *H5PLget_plugin_info(void) {
    static const H5Z_class2_t class = {H5Z_CLASS_T_VERS, FLIP, 1, 1, "flip", NULL, NULL, flip};
    return &class;
}
#else
int main(void) {
    hid_t file = start("flipped.h5"), creation = H5Pcreate(H5P_DATASET_CREATE);
    MUST(H5Pset_chunk(creation, 1, DIMS(4)) | H5Pset_filter(creation, FLIP, H5Z_FLAG_MANDATORY, 0, NULL));
    hid_t dataset = MUST(H5Dcreate2(file, "data", H5T_NATIVE_INT, H5Screate_simple(1, DIMS(4), NULL), D, creation, D));
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, D, (int[]){1, 2, 3, 4}));
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int byte; (byte = getc(maps)) != EOF;) putchar(byte);
    return H5Dclose(dataset) | H5Fclose(file);
}
#endif

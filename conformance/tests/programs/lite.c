#include "show.h"

static void datasets_and_attributes(hid_t file) {
    const char *paths[] = {"/", "./group", "group/ints", "/group/ints/deeper", "none/ints", "dangling"};
    float floats[6];
    char text[16];
    hsize_t dims[2];
    H5T_class_t class;
    size_t size;
    int rank;
    MUST(H5Gclose(H5Gcreate2(file, "group", D, D, D)));
    MUST(H5Lcreate_soft("nowhere", file, "dangling", D, D));
    SHOW(H5LTmake_dataset_int(file, "group/ints", 2, DIMS(2, 3), (int[]){1, 2, 3, 4, 5, 6}));
    SHOW(H5LTmake_dataset_char(file, "group/ints", 1, DIMS(1), "x"));
    SHOW(H5LTmake_dataset_long(file, "blank", 1, DIMS(2), NULL) | H5LTmake_dataset_string(file, "text", "words"));
    SHOW(H5LTread_dataset_float(file, "group/ints", floats) | H5LTread_dataset_string(file, "text", text));
    SHOW_ALL(floats, 6);
    SHOW_TEXT(text);
    SHOW(H5LTget_dataset_ndims(file, "group/ints", &rank) | H5LTget_dataset_info(file, "group/ints", dims, &class, &size));
    printf("%d axes, %g by %g, class %d of %zu bytes\n", rank, (double)dims[0], (double)dims[1], class, size);
    SHOW(H5LTfind_dataset(file, "text"));
    SHOW(H5LTfind_dataset(file, "tex"));
    for (size_t at = 0; at < COUNT(paths); at++)
        printf("%s: %d %d\n", paths[at], H5LTpath_valid(file, paths[at], 0) > 0, H5LTpath_valid(file, paths[at], 1) > 0);

    SHOW(H5LTset_attribute_string(file, "text", "note", "old") | H5LTset_attribute_string(file, "text", "note", "newer"));
    SHOW(H5LTset_attribute_ushort(file, ".", "sizes", (unsigned short[]){7, 65535}, 2));
    SHOW(H5LTget_attribute_string(file, "text", "note", text) | H5LTget_attribute_float(file, "/", "sizes", floats));
    SHOW_ALL(floats, 2);
    SHOW_TEXT(text);
    SHOW(H5LTget_attribute_ndims(file, ".", "sizes", &rank) | H5LTget_attribute_info(file, ".", "sizes", dims, &class, &size));
    printf("%d axes, %g long, class %d of %zu bytes\n", rank, (double)dims[0], class, size);
    SHOW(H5LTfind_attribute(file, "sizes"));
    SHOW(H5LTget_attribute_float(file, ".", "none", floats));
}

static void show_type(hid_t type) {
    char text[1024];
    size_t size = 0;
    SHOW(H5LTdtype_to_text(type, NULL, H5LT_DDL, &size));
    SHOW(size);
    SHOW(H5LTdtype_to_text(type, text, H5LT_DDL, &size));
    SHOW_TEXT(text);
}

static void types_as_text(void) {
    const char *texts[] = {
        "H5T_COMPLEX { H5T_FLOAT_BFLOAT16LE }",
        "H5T_STRING { STRSIZE 13; STRPAD H5T_STR_NULLTERM; CSET H5T_CSET_ASCII; CTYPE H5T_C_S1; }",
        "H5T_STRING { STRSIZE H5T_VARIABLE; STRPAD H5T_STR_NULLPAD; CSET H5T_CSET_UTF8; CTYPE H5T_C_S1; }",
        "H5T_STRING { STRSIZE 3; STRPAD H5T_STR_SPACEPAD; CSET H5T_CSET_ASCII; CTYPE H5T_FORTRAN_S1; }",
        "H5T_COMPOUND { H5T_STD_I16BE \"a\" : 2; H5T_ARRAY { [2][3] H5T_VLEN { H5T_IEEE_F32LE } } \"b\";"
        "  H5T_ENUM { H5T_STD_I32BE; \"RED\" 5; \"A_NAME_LONGER_THAN_ITS_COLUMN\" 6; } \"c\";"
        "  H5T_OPAQUE { OPQ_SIZE 19; OPQ_TAG \"a b\"; } \"d\"; }",
        "H5T_NATIVE_ULONG",
    };
    for (size_t at = 0; at < COUNT(texts); at++) show_type(MUST(H5LTtext_to_dtype(texts[at], H5LT_DDL)));
    show_type(H5T_NATIVE_LDOUBLE);
    show_type(H5T_COMPLEX_IEEE_F32LE);
    show_type(H5T_VAX_F32);
}

static void images(hid_t file) {
    unsigned char pixels[18] = {1, 2, 3, 4, 5, 6, 7, 8, 9}, read[18] = {0};
    const char *names[] = {"indexed", "pixels", "planes"};
    hsize_t dims[3];
    hssize_t palettes;
    SHOW(H5IMmake_image_8bit(file, "indexed", 3, 2, pixels));
    SHOW(H5IMmake_image_24bit(file, "pixels", 3, 2, "INTERLACE_PIXEL", pixels));
    SHOW(H5IMmake_image_24bit(file, "planes", 3, 2, "INTERLACE_PLANE", pixels));
    SHOW(H5IMmake_palette(file, "warm", DIMS(2, 3), pixels) | H5IMmake_palette(file, "cold", DIMS(1, 3), pixels + 6));
    SHOW(H5IMlink_palette(file, "indexed", "warm") | H5IMlink_palette(file, "indexed", "cold"));
    SHOW(H5IMlink_palette(file, "pixels", "warm") | H5IMlink_palette(file, "planes", "warm"));
    SHOW(H5IMunlink_palette(file, "pixels", "warm"));
    for (int at = 0; at < 3; at++) {
        char interlace[32] = "";
        SHOW(H5IMget_image_info(file, names[at], dims, dims + 1, dims + 2, interlace, &palettes));
        SHOW_ALL(dims, 3);
        SHOW_TEXT(interlace);
        SHOW(palettes);
    }
    SHOW(H5IMread_image(file, "indexed", read) | H5IMget_palette(file, "indexed", 1, read + 6));
    SHOW_ALL(read, 12);
    SHOW(H5IMget_palette_info(file, "indexed", 1, dims));
    SHOW_ALL(dims, 2);
    SHOW(H5IMis_image(file, "planes") * 100 + H5IMis_image(file, "warm") * 10 + H5IMis_palette(file, "warm"));
}

static herr_t visit(hid_t dataset, unsigned axis, hid_t scale, void *verdict) {
    char name[16] = "";
    printf("axis %u of kind %d: ", axis, H5Iget_type(dataset));
    SHOW(H5DSget_scale_name(scale, name, sizeof name));
    return *(int *)verdict;
}

static void scales(hid_t file) {
    char label[4];
    int index = 0;
    MUST(H5LTmake_dataset_int(file, "x", 1, DIMS(3), NULL) | H5LTmake_dataset_int(file, "y", 1, DIMS(3), NULL));
    hid_t data = H5Dopen2(file, "group/ints", D), x = H5Dopen2(file, "x", D), y = H5Dopen2(file, "y", D);
    SHOW(H5DSset_scale(x, "across") | H5DSattach_scale(data, x, 1) | H5DSattach_scale(data, y, 1));
    SHOW(H5DSattach_scale(data, y, 2));
    SHOW(H5DSattach_scale(x, y, 0));
    SHOW(H5DSis_scale(y) * 100 + H5DSis_attached(data, x, 0) * 10 + H5DSget_num_scales(data, 1));
    SHOW(H5DSiterate_scales(data, 1, NULL, visit, &(int){0}));
    SHOW(H5DSiterate_scales(data, 1, (index = 1, &index), visit, &(int){4}));
    SHOW(index);
    SHOW(H5DSiterate_scales(data, 1, (index = 2, &index), visit, &(int){0}));
    SHOW(H5DSiterate_scales(data, 0, (index = 0, &index), visit, &(int){0}));
    SHOW(H5DSdetach_scale(data, y, 1) | H5DSset_label(data, 1, "width"));
    SHOW(H5DSget_label(data, 1, label, sizeof label));
    SHOW_TEXT(label);
    SHOW(H5DSget_label(data, 0, label, sizeof label));
    MUST(H5Dclose(data) | H5Dclose(x) | H5Dclose(y));
}

static void file_images(hid_t file) {
    MUST(H5Fflush(file, H5F_SCOPE_LOCAL));
    size_t size = MUST(H5Fget_file_image(file, NULL, 0));
    unsigned choices[] = {0, 1, 2, 3, 6, 7};
    for (size_t at = 0; at < COUNT(choices); at++) {
        unsigned flags = choices[at];
        int values[6] = {0};
        char *image = malloc(size), *original = malloc(size);
        MUST(H5Fget_file_image(file, image, size));
        memcpy(original, image, size);
        hid_t opened = MUST(H5LTopen_file_image(image, size, flags)), data = MUST(H5Dopen2(opened, "group/ints", D));
        SHOW(H5Dwrite(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, D, (int[]){9, 9, 9, 9, 9, flags}));
        SHOW(H5Dread(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, D, values) | H5Dclose(data) | H5Fclose(opened));
        SHOW_ALL(values, 6);
        if (flags != 2 && flags != 3) SHOW(memcmp(image, original, size) != 0), free(image);
        free(original);
    }
}

int main(void) {
    hid_t file = start("lite.h5");
    datasets_and_attributes(file);
    types_as_text();
    images(file);
    scales(file);
    file_images(file);
    return H5Fclose(file);
}

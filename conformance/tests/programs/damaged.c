/* Asks a file everything, as a careful program would, and goes on after each error. Exits 1 if it does not open. */
#include "show.h"

/* A few bytes can describe a vast dataset, so no read asks for more than this. */
#define MOST_BYTES (1 << 16)

static hid_t copies;

static void describe_type(hid_t type) {
    char text[256];
    size_t size = sizeof text;
    H5LTdtype_to_text(type, text, H5LT_DDL, &size);
    H5Tencode(type, NULL, &size);
    for (int at = 0; at < H5Tget_nmembers(type); at++) {
        H5free_memory(H5Tget_member_name(type, at));
        H5Tclose(H5Tget_member_type(type, at));
    }
}

static void follow(H5R_ref_t *reference) {
    char name[64];
    hid_t region = H5Ropen_region(reference, D, D);
    H5Sget_select_bounds(region, (hsize_t[H5S_MAX_RANK]){0}, (hsize_t[H5S_MAX_RANK]){0});
    H5Sclose(region);
    H5Rget_obj_name(reference, D, name, sizeof name);
    H5Oclose(H5Ropen_object(reference, D, D));
    H5Aclose(H5Ropen_attr(reference, D, D));
}

/* Reads the selected elements of a dataset or an attribute, if they are few. */
static void read_as(hid_t object, hid_t type, hid_t space) {
    hssize_t count = H5Sget_select_npoints(space);
    size_t size = H5Tget_size(type);
    if (count <= 0 || size == 0 || (size_t)count > MOST_BYTES / size) return;
    hid_t flat = H5Screate_simple(1, DIMS(count), NULL);
    void *elements = calloc(count, size);
    int is_attribute = H5Iget_type(object) == H5I_ATTR;
    if ((is_attribute ? H5Aread(object, type, elements) : H5Dread(object, type, flat, space, D, elements)) >= 0) {
        for (hssize_t at = 0; type == H5T_STD_REF && at < count && at < 16; at++) follow((H5R_ref_t *)elements + at);
        H5Treclaim(type, flat, D, elements);
    }
    free(elements);
    H5Sclose(flat);
}

static void read_elements(hid_t object, hid_t stored, hid_t space) {
    hid_t native = H5Tget_native_type(stored, H5T_DIR_ASCEND);
    read_as(object, native, space);
    read_as(object, H5Tget_class(stored) == H5T_REFERENCE ? H5T_STD_REF : H5T_NATIVE_DOUBLE, space);
    H5Tclose(native);
}

static herr_t on_attribute(hid_t owner, const char *name, const H5A_info_t *info, void *unused) {
    hid_t attribute = H5Aopen(owner, name, D), type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    describe_type(type);
    read_elements(attribute, type, space);
    H5Sclose(space), H5Tclose(type), H5Aclose(attribute);
    return 0;
}

static void describe_creation(hid_t dataset) {
    hid_t creation = H5Dget_create_plist(dataset);
    unsigned parameters[8], mask;
    size_t count = 0;
    char name[64];
    for (int at = 0; at < H5Pget_nfilters(creation); at++)
        H5Pget_filter2(creation, at, &mask, &(size_t){COUNT(parameters)}, parameters, sizeof name, name, NULL);
    for (int at = 0; at < H5Pget_external_count(creation); at++)
        H5Pget_external(creation, at, sizeof name, name, NULL, NULL);
    if (H5Pget_virtual_count(creation, &count) >= 0 && count > 0) {
        H5Sclose(H5Pget_virtual_vspace(creation, 0));
        H5Sclose(H5Pget_virtual_srcspace(creation, count - 1));
    }
    H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &(double){0});
    H5Pclose(creation);
}

static void on_dataset(hid_t dataset) {
    hid_t type = H5Dget_type(dataset), space = H5Dget_space(dataset);
    hsize_t dims[H5S_MAX_RANK], start[H5S_MAX_RANK], count[H5S_MAX_RANK], chunks, size;
    int rank = H5Sget_simple_extent_dims(space, dims, NULL);
    describe_type(type);
    describe_creation(dataset);
    H5Dget_storage_size(dataset), H5Dget_offset(dataset);
    if (H5Dget_num_chunks(dataset, H5S_ALL, &chunks) >= 0 && chunks > 0)
        H5Dget_chunk_info(dataset, H5S_ALL, chunks - 1, start, NULL, NULL, &size);
    if (H5DSget_num_scales(dataset, 0) > 0) H5DSget_label(dataset, 0, (char[64]){0}, 64);

    read_elements(dataset, type, space);
    hssize_t total = H5Sget_simple_extent_npoints(space);
    if (total >= 0 && total <= MOST_BYTES && H5Tget_size(type) <= 1024) {
        H5Ocopy(dataset, ".", copies, "copy", D, D);
        H5Ldelete(copies, "copy", D);
    }
    for (int is_end = 0; is_end < 2 && rank > 0; is_end++) {
        for (int axis = 0; axis < rank; axis++) {
            count[axis] = axis + 2 < rank ? 1 : dims[axis] < 5 ? dims[axis] : 5;
            start[axis] = is_end ? dims[axis] - count[axis] : 0;
        }
        if (H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL) >= 0) read_elements(dataset, type, space);
    }
    H5Sclose(space), H5Tclose(type);
}

static herr_t on_link(hid_t root, const char *path, const H5L_info2_t *link, void *unused) {
    hid_t object = H5Oopen(root, path, D);
    H5Lget_val(root, path, (char[64]){0}, 64, D);
    H5Oget_info3(object, &(H5O_info2_t){0}, H5O_INFO_ALL);
    H5Oget_native_info(object, &(H5O_native_info_t){0}, H5O_NATIVE_INFO_ALL);
    H5Oget_comment(object, (char[64]){0}, 64);
    H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, on_attribute, NULL);
    if (H5Iget_type(object) == H5I_DATASET) on_dataset(object);
    if (H5Iget_type(object) == H5I_DATATYPE) describe_type(object);
    if (H5Iget_type(object) == H5I_GROUP) {
        H5Gget_info(object, &(H5G_info_t){0});
        H5Lget_name_by_idx(object, ".", H5_INDEX_CRT_ORDER, H5_ITER_DEC, 0, (char[64]){0}, 64, D);
    }
    H5Oclose(object);
    return 0;
}

int main(int count, char **arguments) {
    hid_t in_memory = H5Pcreate(H5P_FILE_ACCESS);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    H5Pset_fapl_core(in_memory, 1 << 16, 0);
    copies = H5Fcreate("copies", H5F_ACC_TRUNC, D, in_memory);
    hid_t file = H5Fopen(arguments[1], H5F_ACC_RDONLY, D);
    if (file < 0) return 1;
    H5Fget_info2(file, &(H5F_info2_t){0});
    H5Fget_freespace(file);
    H5Pclose(H5Fget_create_plist(file));
    on_link(file, "/", NULL, NULL);
    return H5Lvisit2(file, H5_INDEX_NAME, H5_ITER_INC, on_link, NULL) < 0 || H5Fclose(file) < 0;
}

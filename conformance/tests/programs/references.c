#include "show.h"

static void describe(H5R_ref_t *reference) {
    char name[64] = "";
    H5O_type_t kind = H5O_TYPE_UNKNOWN;
    H5R_type_t type = SHOW(H5Rget_type(reference));
    if (SHOW(H5Rget_obj_type3(reference, D, &kind)) < 0) return;
    SHOW(kind);
    SHOW(H5Rget_obj_name(reference, D, name, sizeof name));
    SHOW_TEXT(name);
    SHOW(H5Rget_file_name(reference, name, sizeof name));
    SHOW_TEXT(name);
    hid_t object = MUST(H5Ropen_object(reference, D, D));
    SHOW(H5Iget_type(object));
    MUST(H5Oclose(object));
    if (type == H5R_DATASET_REGION2) SHOW(H5Sget_select_npoints(H5Ropen_region(reference, D, D)));
    if (type == H5R_ATTR) {
        SHOW(H5Rget_attr_name(reference, name, sizeof name));
        SHOW_TEXT(name);
        SHOW(H5Aclose(H5Ropen_attr(reference, D, D)));
    }
    MUST(H5Rdestroy(reference));
}

static void describe_stored(hid_t file, const char *name, int count) {
    H5R_ref_t read[5];
    MUST(H5LTread_dataset(file, name, H5T_STD_REF, read));
    for (int at = 0; at < count; at++) describe(read + at);
}

static void as_fill_value(hid_t file, hobj_ref_t reference) {
    hobj_ref_t fill = 0, read = 0;
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    MUST(H5Pset_fill_value(creation, H5T_STD_REF_OBJ, &reference));
    hid_t dataset = MUST(H5Dcreate2(file, "filled", H5T_STD_REF_OBJ, H5Screate(H5S_SCALAR), D, creation, D));
    MUST(H5Pget_fill_value(H5Dget_create_plist(dataset), H5T_STD_REF_OBJ, &fill));
    MUST(H5Dread(dataset, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, D, &read) | H5Dclose(dataset));
    SHOW(fill == reference && read == reference);
}

static void original(hid_t file, hid_t region) {
    hobj_ref_t objects[3] = {0};
    hdset_reg_ref_t regions[2] = {0};
    H5O_type_t kind;
    char name[32];
    SHOW(H5Rcreate(objects, file, "group", H5R_OBJECT, -1));
    SHOW(H5Rcreate(objects + 1, file, "group/data", H5R_OBJECT, -1));
    SHOW(H5Rcreate(objects + 2, file, "none", H5R_OBJECT, -1));
    SHOW(H5Rcreate(regions, file, "group/data", H5R_DATASET_REGION, -1));
    SHOW(H5Rcreate(regions, file, "group/data", H5R_DATASET_REGION, region));
    MUST(H5LTmake_dataset(file, "objects", 1, DIMS(3), H5T_STD_REF_OBJ, objects));
    MUST(H5LTmake_dataset(file, "regions", 1, DIMS(2), H5T_STD_REF_DSETREG, regions));
    MUST(H5LTread_dataset(file, "regions", H5T_STD_REF_DSETREG, memset(regions, 1, sizeof regions)));
    SHOW(H5Rget_obj_type2(file, H5R_OBJECT, objects + 1, &kind));
    SHOW(kind);
    SHOW(H5Rget_obj_type1(file, H5R_OBJECT, objects));
    SHOW(H5Rget_name(file, H5R_DATASET_REGION, regions, name, sizeof name));
    SHOW_TEXT(name);
    SHOW(H5Sget_select_npoints(H5Rget_region(file, H5R_DATASET_REGION, regions)));
    SHOW(H5Oclose(H5Rdereference2(file, D, H5R_OBJECT, objects)));
    SHOW(H5Rdereference2(file, D, H5R_OBJECT, objects + 2));
    SHOW(H5Rdereference1(file, H5R_DATASET_REGION, regions + 1));
    as_fill_value(file, objects[1]);
    describe_stored(file, "objects", 3);
    describe_stored(file, "regions", 2);
}

int main(void) {
    hid_t file = start("references.h5"), other = start("other.h5"), region = H5Screate_simple(1, DIMS(6), NULL);
    H5R_ref_t made[5] = {0}, copy;
    MUST(H5Gclose(H5Gcreate2(file, "group", D, D, D)));
    MUST(H5LTmake_dataset_int(file, "group/data", 1, DIMS(6), (int[]){1, 2, 3, 4, 5, 6}));
    MUST(H5LTset_attribute_string(file, "group", "note", "text"));
    MUST(H5LTmake_dataset_string(other, "far", "away"));
    H5Sselect_hyperslab(region, H5S_SELECT_SET, DIMS(1), DIMS(2), DIMS(3), NULL);
    original(file, region);

    MUST(H5Rcreate_object(file, "group", D, made));
    MUST(H5Rcreate_region(file, "group/data", region, D, made + 1));
    MUST(H5Rcreate_attr(file, "group", "note", D, made + 2));
    MUST(H5Rcreate_object(other, "far", D, made + 3));
    MUST(H5LTmake_dataset(file, "revised", 1, DIMS(5), H5T_STD_REF, made));
    SHOW(H5Rcopy(made + 1, &copy));
    SHOW(H5Requal(made + 1, &copy));
    SHOW(H5Requal(made, made + 2));
    for (int at = 0; at < 4; at++) describe(made + at);
    MUST(H5Fclose(other));
    describe_stored(file, "revised", 5);
    MUST(H5Fclose(file));
    /* A reference keeps its file open. */
    describe(&copy);
    return 0;
}

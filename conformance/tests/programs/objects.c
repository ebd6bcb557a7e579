/* Files, groups, links, objects and attributes, by the calls of today and those of 1.6. */
#include "show.h"

static void name_of(hid_t object) {
    char name[64] = "";
    ssize_t length = H5Iget_name(object, name, sizeof name);
    printf("name: %zd %s\n", length, name);
}

static herr_t on_link(hid_t group, const char *name, const H5L_info2_t *info, void *stop) {
    printf("link %s: %d %d %d %zu\n", name, info->type, info->corder_valid, (int)info->corder,
           info->type == H5L_TYPE_HARD ? 0 : info->u.val_size);
    return stop && !strcmp(name, stop) ? 7 : 0;
}

static herr_t on_object(hid_t start, const char *name, const H5O_info2_t *info, void *unused) {
    return printf("object %s: %d %u %d\n", name, info->type, info->rc, (int)info->num_attrs) < 0;
}

static herr_t on_attribute(hid_t object, const char *name, const H5A_info_t *info, void *unused) {
    return printf("attribute %s: %d %u %d\n", name, info->corder_valid, info->corder, (int)info->data_size) < 0;
}

static herr_t on_name(hid_t group, const char *name, void *unused) {
    return printf("name %s\n", name) < 0;
}

static herr_t give_up(hid_t group, const char *name, void *unused) {
    return -5;
}

static hid_t follow(const char *name, hid_t group, const void *path, size_t size, hid_t access, hid_t transfer) {
    return H5Oopen(group, path, access);
}

static herr_t before_external(const char *home, const char *group, const char *file, const char *path,
                              unsigned *flags, hid_t access, void *unused) {
    printf("from %s %s to %s %s, flags %u\n", home, group, file, path, *flags & H5F_ACC_RDWR);
    return (*flags = H5F_ACC_RDONLY);
}

static void links(hid_t file, hid_t group) {
    char text[64] = "";
    const char *name, *path;
    hsize_t position = 1;
    H5G_info_t info;
    H5G_stat_t status;
    SHOW(H5Lcreate_soft("/a/b", group, "soft", D, D)), SHOW(H5Lcreate_soft("nowhere", group, "dangling", D, D));
    SHOW(H5Lcreate_hard(file, "a/b", group, "hard", D, D)), SHOW(H5Lcreate_hard(file, "a/b", group, "hard", D, D));
    SHOW(H5Lcreate_external("other.h5", "/inner", group, "outside", D, D));
    for (int order = H5_ITER_INC; order <= H5_ITER_DEC; order++) {
        for (int index = H5_INDEX_NAME; index <= H5_INDEX_CRT_ORDER; index++) {
            SHOW(H5Literate2(group, index, order, NULL, on_link, NULL));
            H5Lget_name_by_idx(file, "a", index, order, 1, text, sizeof text, D), puts(text);
        }
    }
    SHOW(H5Literate2(group, H5_INDEX_NAME, H5_ITER_INC, &position, on_link, "hard")), SHOW(position);
    SHOW(H5Literate2(group, H5_INDEX_NAME, H5_ITER_INC, &position, on_link, NULL)), SHOW(position);
    SHOW(H5Lget_name_by_idx(group, ".", H5_INDEX_NAME, H5_ITER_DEC, 9, NULL, 0, D));
    SHOW(H5Lvisit2(file, H5_INDEX_NAME, H5_ITER_INC, on_link, NULL));
    SHOW(H5Lexists(file, "a/dangling", D)), SHOW(H5Oexists_by_name(file, "a/dangling", D));
    SHOW(H5Lexists(file, "/", D)), SHOW(H5Lexists(file, "a/absent", D)), SHOW(H5Oexists_by_name(file, "a/soft", D));
    SHOW(H5Lget_val(group, "soft", text, 3, D)), puts(text);
    SHOW(H5Lget_val(group, "outside", text, sizeof text, D)), SHOW(H5Lunpack_elink_val(text, 17, NULL, &name, &path));
    puts(name), puts(path);
    SHOW(H5Gget_info(group, &info)), SHOW(info.storage_type), SHOW(info.nlinks), SHOW(info.max_corder);
    SHOW(H5Gget_objinfo(group, "soft", 0, &status)), SHOW(status.type), SHOW(status.linklen);
    SHOW(H5Gget_objinfo(group, "soft", 1, &status)), SHOW(status.type), SHOW(status.nlink);
    SHOW(H5Gget_objtype_by_idx(group, 3)), SHOW(H5Giterate(file, "a", NULL, on_name, NULL));

    hid_t access = H5Pcreate(H5P_LINK_ACCESS);
    H5Pset_elink_cb(access, before_external, NULL);
    hid_t outside = H5Gopen2(group, "outside", D), soft = H5Oopen(group, "soft", D), b = H5Oopen(file, "a/./b/", D);
    name_of(outside), name_of(soft), name_of(b), H5Fget_name(outside, text, sizeof text);
    SHOW(strstr(text, "other.h5") != NULL), H5Gclose(outside);
    outside = H5Oopen(group, "outside", access);
    SHOW(H5Lcreate_soft("x", outside, "refused", D, D));
    SHOW(H5Ldelete(group, "hard", D)), SHOW(H5Lmove(group, "b", file, "moved", D, D)), name_of(b);
    hid_t below = H5Gopen2(file, "moved/c", D);
    SHOW(H5Lcopy(group, "dangling", file, "copied", D, D)), SHOW(H5Gmove(file, "moved", "a/b"));
    name_of(below), H5Gclose(below);
    SHOW(H5Ldelete_by_idx(group, ".", H5_INDEX_CRT_ORDER, H5_ITER_INC, 1, D));

    H5L_class_t class = {.version = H5L_LINK_CLASS_T_VERS, .id = 70, .trav_func = follow};
    SHOW(H5Lregister(&class)), SHOW(H5Lis_registered(70)), SHOW(H5Lcreate_ud(file, "own", 70, "a", 2, D, D));
    SHOW(H5Gget_info_by_name(file, "own", &info, D)), SHOW(info.nlinks);
    SHOW(H5Ldelete(file, "own", D)), SHOW(H5Lunregister(70));
    H5Oclose(outside), H5Oclose(soft), H5Oclose(b), H5Pclose(access);
}

static void attributes(hid_t file, hid_t group) {
    hid_t space = H5Screate_simple(1, (hsize_t[]){3}, NULL);
    double values[3];
    char text[8];
    for (const char *name = "zebra"; *name; name++) {
        hid_t attribute = H5Acreate_by_name(file, "a", name, H5T_STD_I16BE, space, D, D, D);
        SHOW(H5Awrite(attribute, H5T_NATIVE_INT, (int[]){*name, -1, 1 << 20})), H5Aclose(attribute);
    }
    SHOW(H5Acreate2(group, "ra", H5T_STD_I8LE, space, D, D)), SHOW(H5Aopen(group, "absent", D));
    SHOW(H5Aiterate2(group, H5_INDEX_NAME, H5_ITER_DEC, &(hsize_t){1}, on_attribute, NULL));
    SHOW(H5Adelete_by_idx(file, "a", H5_INDEX_NAME, H5_ITER_INC, 0, D)), SHOW(H5Aexists(group, "a"));
    SHOW(H5Aiterate1(group, NULL, give_up, NULL) == -5);
    SHOW(H5Aiterate1(group, NULL, on_name, NULL)), SHOW(H5Aget_num_attrs(group));
    hid_t attribute = H5Aopen_by_idx(group, ".", H5_INDEX_CRT_ORDER, H5_ITER_INC, 1, D, D);
    SHOW(H5Arename(group, "ebra", "renamed")), SHOW(H5Aget_name(attribute, sizeof text, text)), puts(text);
    SHOW(H5Aread(attribute, H5T_NATIVE_DOUBLE, values)), SHOW(values[0]), SHOW(values[2]), name_of(attribute);
    H5Aclose(attribute), H5Sclose(space);
    space = H5Screate(H5S_SCALAR), attribute = H5Acreate1(file, "scalar", H5T_NATIVE_DOUBLE, space, D);
    SHOW(H5Awrite(attribute, H5T_NATIVE_DOUBLE, values)), H5Aclose(attribute), H5Sclose(space);
}

static void files(hid_t file, hid_t group) {
    hid_t again = H5Freopen(file), root = H5Gopen2(again, "/", D), own = H5Iget_file_id(group), ids[8];
    SHOW(own == file), SHOW(H5Iget_ref(file)), H5Fclose(own);
    SHOW(H5Fget_obj_count(file, H5F_OBJ_ALL)), SHOW(H5Fget_obj_count(again, H5F_OBJ_ALL | H5F_OBJ_LOCAL));
    SHOW(H5Fget_obj_ids(again, H5F_OBJ_GROUP | H5F_OBJ_LOCAL, 8, ids)), SHOW(ids[0] == root);
    H5Fclose(again), own = H5Iget_file_id(root);
    SHOW(own == again), SHOW(H5Fflush(own, H5F_SCOPE_GLOBAL)), H5Fclose(own), H5Gclose(root);

    hid_t child = H5Fopen("other.h5", H5F_ACC_RDONLY, D);
    SHOW(H5Fmount(file, "a/b", child, D));
    hid_t inner = H5Gopen2(file, "/a/b/inner", D);
    name_of(inner), own = H5Iget_file_id(inner);
    SHOW(own == child), H5Fclose(own), H5Gclose(inner);
    SHOW(H5Funmount(file, "a/b")), SHOW(H5Lexists(file, "a/b/inner", D)), H5Fclose(child);

    for (int degree = H5F_CLOSE_WEAK; degree <= H5F_CLOSE_STRONG; degree++) {
        hid_t access = H5Pcreate(H5P_FILE_ACCESS);
        H5Pset_fclose_degree(access, degree);
        child = H5Fopen("other.h5", H5F_ACC_RDWR, access), inner = H5Gopen2(child, "inner", D);
        SHOW(H5Fclose(child)), SHOW(H5Iis_valid(child)), SHOW(H5Iis_valid(inner));
        H5Gclose(inner), H5Fclose(child), H5Pclose(access);
    }
    SHOW(H5Fcreate("other.h5", H5F_ACC_EXCL, D, D)), SHOW(H5Fcreate("objects.h5", H5F_ACC_TRUNC, D, D));
    fclose(fopen("empty", "w"));
    SHOW(H5Fis_accessible("objects.h5", D)), SHOW(H5Fis_hdf5("empty")), SHOW(H5Fis_hdf5("absent"));
    SHOW(H5Fdelete("empty", D)), SHOW(H5Fclose(H5Fopen("empty", H5F_ACC_RDWR, D))), SHOW(H5Fdelete("empty", D));
}

int main(void) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t other = H5Fcreate("other.h5", H5F_ACC_TRUNC, D, D), file = H5Fcreate("objects.h5", H5F_ACC_TRUNC, D, D);
    H5Gclose(H5Gcreate1(other, "inner", 100)), H5Fclose(other);
    hid_t ordered = H5Pcreate(H5P_GROUP_CREATE), deep = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_link_creation_order(ordered, 3), H5Pset_attr_creation_order(ordered, 3);
    H5Pset_create_intermediate_group(deep, 1);
    hid_t group = H5Gcreate2(file, "a", D, ordered, D), anonymous = H5Gcreate_anon(file, D, D);
    SHOW(H5Gcreate2(group, "b/c", D, D, D)), SHOW(H5Gclose(H5Gcreate2(group, "b/c", deep, D, D)));
    name_of(anonymous), SHOW(H5Olink(anonymous, file, "named/late", deep, D)), name_of(anonymous);
    links(file, group), attributes(file, group), files(file, group);

    H5O_info2_t info;
    char *token, comment[8];
    SHOW(H5Oset_comment(anonymous, "a long comment")), SHOW(H5Gget_comment(file, "named/late", 8, comment));
    H5Oget_info3(anonymous, &info, H5O_INFO_BASIC), H5Otoken_to_str(file, &info.token, &token);
    H5Otoken_from_str(file, token, &info.token), H5free_memory(token);
    hid_t found = H5Oopen_by_token(file, info.token);
    name_of(found), SHOW(H5Ocopy(file, "a", file, "named/copy", D, D));
    SHOW(H5Ovisit3(file, H5_INDEX_NAME, H5_ITER_INC, on_object, NULL, H5O_INFO_BASIC | H5O_INFO_NUM_ATTRS));
    H5Oclose(found), H5Gclose(anonymous), H5Pclose(deep), H5Pclose(ordered);
    SHOW(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL)), SHOW(H5Gclose(anonymous)), SHOW(H5Gclose(file));
    /* The library commits the file at exit. */
    return 0;
}

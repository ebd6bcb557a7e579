/* Every class of property list: defaults, settings, copies, encoding, and the program's own properties. */
#include "show.h"

static hid_t filled(hid_t class) {
    hid_t list = H5Pcreate(class);
    hsize_t dims[] = {3, 300};
    short fill = 7;
    if (H5Pisa_class(list, H5P_OBJECT_CREATE) > 0) {
        H5Pset_attr_creation_order(list, 3), H5Pset_attr_phase_change(list, 11, 10), H5Pset_obj_track_times(list, 0);
        H5Pset_deflate(list, 5), H5Pset_filter(list, 300, 0, 2, (unsigned[]){1, 2});
    }
    if (H5Pisa_class(list, H5P_GROUP_CREATE) > 0) {
        H5Pset_link_creation_order(list, 1), H5Pset_est_link_info(list, 17, 18);
        H5Pset_link_phase_change(list, 20, 19), H5Pset_local_heap_size_hint(list, 21);
    }
    if (H5Pisa_class(list, H5P_LINK_ACCESS) > 0) {
        hid_t access = filled(H5P_FILE_ACCESS);
        H5Pset_nlinks(list, 300), H5Pset_elink_prefix(list, "links"), H5Pset_elink_fapl(list, access);
        H5Pclose(access);
    }
    if (class == H5P_FILE_CREATE) {
        H5Pset_userblock(list, 1024), H5Pset_sizes(list, 4, 0), H5Pset_sym_k(list, 9, 0), H5Pset_istore_k(list, 7);
        H5Pset_shared_mesg_nindexes(list, 2), H5Pset_shared_mesg_index(list, 1, H5O_SHMESG_DTYPE_FLAG, 9);
        H5Pset_file_space_strategy(list, H5F_FSPACE_STRATEGY_PAGE, 1, 5), H5Pset_file_space_page_size(list, 8192);
    } else if (class == H5P_FILE_ACCESS) {
        H5Pset_alignment(list, 5, 512), H5Pset_cache(list, 0, 11, 12345, 0.25), H5Pset_sieve_buf_size(list, 99);
        H5Pset_libver_bounds(list, H5F_LIBVER_V110, H5F_LIBVER_V114), H5Pset_page_buffer_size(list, 8192, 3, 4);
        H5Pset_fclose_degree(list, H5F_CLOSE_SEMI);
    } else if (class == H5P_DATASET_CREATE) {
        H5Pset_chunk(list, 2, dims), H5Pset_shuffle(list), H5Pset_szip(list, H5_SZIP_NN_OPTION_MASK, 8);
        H5Pset_fill_value(list, H5T_NATIVE_SHORT, &fill), H5Pset_external(list, "raw", 5, 300);
        H5Pset_alloc_time(list, H5D_ALLOC_TIME_EARLY), H5Pset_fill_time(list, H5D_FILL_TIME_NEVER);
    } else if (class == H5P_DATASET_ACCESS) {
        H5Pset_chunk_cache(list, 5, 300, 0.5), H5Pset_efile_prefix(list, "raw"), H5Pset_virtual_printf_gap(list, 3);
    } else if (class == H5P_DATASET_XFER) {
        H5Pset_data_transform(list, "x + 1"), H5Pset_edc_check(list, H5Z_DISABLE_EDC), H5Pset_preserve(list, 1);
    } else if (class == H5P_OBJECT_COPY) {
        H5Pset_copy_object(list, 5), H5Padd_merge_committed_dtype_path(list, "a");
    } else if (class == H5P_LINK_CREATE) {
        H5Pset_create_intermediate_group(list, 1), H5Pset_char_encoding(list, H5T_CSET_UTF8);
    }
    return list;
}

/* Shows a getter's verdict, and its results if it has any for this class. */
#define GET(call, first, second) do { if (call >= 0) printf(#call ": %g %g\n", (double)first, (double)second); } while (0)

static void describe(hid_t list) {
    unsigned u = 0, v = 0, values[4];
    size_t s = 0, t = 0;
    hsize_t h = 0, dims[2] = {0};
    double d = 0;
    int e = 0, f = 0;
    bool b = 0;
    char text[16] = "";
    GET(H5Pget_attr_phase_change(list, &u, &v), u, v);
    GET(H5Pget_attr_creation_order(list, &u), u, 0);
    GET(H5Pget_obj_track_times(list, &b), b, H5Pget_nfilters(list));
    for (int at = 0; at < H5Pget_nfilters(list); at++) {
        s = 4, e = H5Pget_filter2(list, at, &u, &s, values, sizeof text, text, NULL);
        printf("filter %d %u %zu %u %s\n", e, u, s, s ? values[0] : 0, text);
    }
    GET(H5Pget_link_creation_order(list, &u), u, 0);
    GET(H5Pget_link_phase_change(list, &u, &v), u, v);
    GET(H5Pget_est_link_info(list, &u, &v), u, v);
    GET(H5Pget_local_heap_size_hint(list, &s), s, 0);
    GET(H5Pget_userblock(list, &h), h, 0);
    GET(H5Pget_sizes(list, &s, &t), s, t);
    GET(H5Pget_sym_k(list, &u, &v), u, v);
    GET(H5Pget_shared_mesg_index(list, 1, &u, &v), u, v);
    GET(H5Pget_shared_mesg_phase_change(list, &u, &v), u, v);
    GET(H5Pget_file_space_strategy(list, (H5F_fspace_strategy_t *)&e, &b, &h), e + 10 * b, h);
    GET(H5Pget_alignment(list, &h, dims), h, dims[0]);
    GET(H5Pget_cache(list, NULL, &s, &t, &d), s + d, t);
    GET(H5Pget_libver_bounds(list, (H5F_libver_t *)&e, (H5F_libver_t *)&f), e, f);
    GET(H5Pget_page_buffer_size(list, &s, &u, &v), s, u + v);
    GET(H5Pget_sieve_buf_size(list, &s), s, 0);
    GET(H5Pget_fclose_degree(list, (H5F_close_degree_t *)&e), e, 0);
    GET(H5Pget_chunk(list, 2, dims), dims[0], dims[1]);
    GET(H5Pget_alloc_time(list, (H5D_alloc_time_t *)&e), e, H5Pget_layout(list));
    GET(H5Pget_fill_value(list, H5T_NATIVE_DOUBLE, &d), d, H5Pget_external_count(list));
    GET(H5Pget_chunk_cache(list, &s, &t, &d), s + d, t);
    GET(H5Pget_nlinks(list, &s), s, H5Pget_elink_prefix(list, NULL, 0));
    GET(H5Pget_data_transform(list, text, sizeof text), text[2], H5Pget_preserve(list));
    GET(H5Pget_copy_object(list, &u), u, 0);
    GET(H5Pget_char_encoding(list, (H5T_cset_t *)&e), e, 0);
}

static herr_t tell(const char *name, size_t size, void *value) {
    return printf("told of %s: %zu %d\n", name, size, *(int *)value) < 0;
}

static herr_t doubled(hid_t list, const char *name, size_t size, void *value) {
    return (*(int *)value *= 2) == 0;
}

static void own_properties(void) {
    hid_t class = H5Pcreate_class(H5P_DATASET_XFER, "mine", NULL, NULL, NULL, NULL, NULL, NULL);
    int value = 3;
    size_t size;
    SHOW(H5Pregister2(class, "a", sizeof value, &value, tell, doubled, NULL, NULL, tell, NULL, NULL));
    SHOW(H5Pregister2(class, "a", sizeof value, &value, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
    hid_t list = H5Pcreate(class);
    SHOW(H5Pinsert2(list, "b", sizeof value, &value, NULL, doubled, NULL, NULL, NULL, NULL));
    SHOW(H5Pset(list, "a", &value));
    hid_t copy = H5Pcopy(list);
    SHOW(H5Pequal(list, copy)), SHOW(H5Pisa_class(copy, H5P_DATASET_XFER)), SHOW(H5Pisa_class(copy, H5P_FILE_ACCESS));
    SHOW((H5Pget(copy, "a", &value), value)), SHOW((H5Pget(copy, "b", &value), value));
    SHOW(H5Pcopy_prop(copy, list, "vec_size")), SHOW((H5Pget_size(copy, "b", &size), size));
    SHOW(H5Premove(copy, "b")), SHOW(H5Pexist(copy, "b")), SHOW(H5Pequal(list, copy));
    SHOW(H5Pset(list, "vec_size", &(size_t){77})), SHOW((H5Pget_hyper_vector_size(list, &size), size));
    SHOW(H5Pset_buffer(list, 55, NULL, NULL)), SHOW((H5Pget(list, "max_temp_buf", &size), size));
    H5Pclose(copy), H5Pclose(list), H5Pclose_class(class);
}

/* With a file's name, it takes the encoded lists from there: from the other library. It writes its own beside it. */
int main(int count, char **arguments) {
    hid_t classes[] = {H5P_FILE_CREATE, H5P_FILE_ACCESS, H5P_DATASET_CREATE, H5P_DATASET_ACCESS, H5P_DATASET_XFER,
                       H5P_GROUP_CREATE, H5P_GROUP_ACCESS, H5P_DATATYPE_CREATE, H5P_OBJECT_COPY, H5P_LINK_CREATE};
    FILE *theirs = count > 1 ? fopen(arguments[1], "rb") : NULL, *own = fopen("lists.bin", "wb");
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    for (size_t at = 0; at < sizeof classes / sizeof *classes; at++) {
        hid_t plain = H5Pcreate(classes[at]), list = filled(classes[at]), copy = H5Pcopy(list);
        char *name = H5Pget_class_name(classes[at]), bytes[4096] = {0};
        printf("== %s\n", name);
        describe(plain), describe(copy);
        SHOW(H5Pequal(list, copy)), SHOW(H5Pequal(list, plain));
        SHOW(H5Pencode2(list, bytes, &(size_t){sizeof bytes}, H5P_DEFAULT));
        fwrite(bytes, sizeof bytes, 1, own);
        if (theirs && fread(bytes, sizeof bytes, 1, theirs) != 1) return 1;
        hid_t decoded = H5Pdecode(bytes);
        describe(decoded);
        H5free_memory(name), H5Pclose(decoded), H5Pclose(copy), H5Pclose(list), H5Pclose(plain);
    }
    own_properties();
    return (theirs && fclose(theirs)) || fclose(own);
}

#include "show.h"

static void show_owned(char *text) {
    SHOW_TEXT(text ? text : "(null)");
    H5free_memory(text);
}

static void describe(hid_t type) {
    size_t fields[5];
    H5T_pad_t pads[2];
    hsize_t dims[4];
    printf("class %d, %zu bytes, order %d, precision %zu, offset %d, sign %d, bias %zu, norm %d, inner %d, "
           "padding %d, charset %d, variable %d, members %d, holds ",
           H5Tget_class(type), H5Tget_size(type), H5Tget_order(type), H5Tget_precision(type), H5Tget_offset(type),
           H5Tget_sign(type), H5Tget_ebias(type), H5Tget_norm(type), H5Tget_inpad(type), H5Tget_strpad(type),
           H5Tget_cset(type), H5Tis_variable_str(type), H5Tget_nmembers(type));
    for (int class = 0; class < H5T_NCLASSES; class++) printf("%d", H5Tdetect_class(type, class));
    printf("\n");
    if (H5Tget_fields(type, fields, fields + 1, fields + 2, fields + 3, fields + 4) >= 0) SHOW_ALL(fields, 5);
    if (H5Tget_pad(type, pads, pads + 1) >= 0) SHOW_ALL(pads, 2);
    if (H5Tget_array_dims2(type, dims) > 0) SHOW_ALL(dims, H5Tget_array_ndims(type));
    if (H5Tget_class(type) == H5T_OPAQUE) show_owned(H5Tget_tag(type));
    for (int at = 0; at < H5Tget_nmembers(type); at++) {
        printf("at %zu, class %d, ", H5Tget_member_offset(type, at), H5Tget_member_class(type, at));
        show_owned(H5Tget_member_name(type, at));
    }
}

static herr_t change(hid_t type, int how) {
    switch (how) {
    case 0: return H5Tset_size(type, 2);
    case 1: return H5Tset_size(type, 64);
    case 2: return H5Tset_precision(type, 5);
    case 3: return H5Tset_precision(type, 100);
    case 4: return H5Tset_offset(type, 9);
    case 5: return H5Tset_order(type, H5T_ORDER_BE);
    case 6: return H5Tset_sign(type, H5T_SGN_NONE);
    case 7: return H5Tset_fields(type, 15, 10, 5, 0, 10);
    case 8: return H5Tset_fields(type, 15, 9, 5, 0, 10);
    case 9: return H5Tset_pad(type, H5T_PAD_ONE, H5T_PAD_ZERO);
    case 10: return H5Tset_ebias(type, 99) | H5Tset_norm(type, H5T_NORM_MSBSET) | H5Tset_inpad(type, H5T_PAD_ONE);
    case 11: return H5Tset_cset(type, H5T_CSET_UTF8) | H5Tset_strpad(type, H5T_STR_SPACEPAD);
    case 12: return H5Tset_tag(type, "tag");
    case 13: return H5Tpack(type);
    default: return H5Tset_size(type, H5T_VARIABLE);
    }
}

/* libhdf5 lets these set fields that mean nothing for the class, and that no file records. */
static int is_meaningless(hid_t type, int how) {
    int is_text = H5Tdetect_class(type, H5T_STRING) || H5Tget_class(type) == H5T_REFERENCE;
    /* It ignores the first of these, and corrupts its memory in the second. */
    if (H5Tget_nmembers(type) == 0 && how == 1) return 1;
    if (H5Tget_class(type) == H5T_VLEN && H5Tdetect_class(type, H5T_COMPOUND) && how == 4) return 1;
    return (is_text && (how == 4 || how == 5 || how == 9)) || (H5Tis_variable_str(type) && (how < 7 || how == 14));
}

static hid_t record(int is_reversed) {
    const char *names[] = {"number", "text", "pair"};
    hid_t types[] = {H5T_STD_I16BE, string_type(H5T_VARIABLE), H5Tarray_create2(H5T_IEEE_F32LE, 1, DIMS(2))};
    hid_t type = H5Tcreate(H5T_COMPOUND, 48);
    for (int step = 0; step < 3; step++) {
        int at = is_reversed ? 2 - step : step;
        MUST(H5Tinsert(type, names[at], 16 * at, types[at]));
    }
    return type;
}

static hid_t colours(void) {
    hid_t type = H5Tenum_create(H5T_NATIVE_SHORT);
    MUST(H5Tenum_insert(type, "red", &(short){7}));
    MUST(H5Tenum_insert(type, "blue", &(short){-2}));
    return type;
}

static void members(void) {
    hid_t compound = record(0), labels = colours();
    char name[8];
    short value = 0;
    SHOW(H5Tequal(compound, record(1)));
    SHOW(H5Tinsert(compound, "text", 44, H5T_NATIVE_CHAR));
    SHOW(H5Tinsert(compound, "over", 1, H5T_NATIVE_CHAR));
    SHOW(H5Tinsert(compound, "past", 47, H5T_NATIVE_INT));
    SHOW(H5Tget_member_index(compound, "pair"));
    SHOW(H5Tget_member_index(compound, "none"));
    SHOW(H5Tenum_insert(labels, "red", &(short){8}));
    SHOW(H5Tenum_insert(labels, "pink", &(short){7}));
    SHOW(H5Tenum_valueof(labels, "blue", &value));
    SHOW(H5Tenum_nameof(labels, &value, name, sizeof name));
    SHOW_TEXT(name);
    SHOW(H5Tenum_nameof(labels, &value, name, 4));
    SHOW(H5Tenum_nameof(labels, &(short){1}, name, sizeof name));
    SHOW(H5Tlock(labels));
    SHOW(H5Tclose(labels));
    SHOW(H5Tclose(H5T_NATIVE_INT));
    SHOW(H5Tset_size(H5T_NATIVE_INT, 2));
}

static void named(void) {
    char name[32];
    hid_t file = start("types.h5"), type = record(0), unnamed = colours(), scalar = H5Screate(H5S_SCALAR);
    SHOW(H5Tcommit2(file, "empty", H5Tcreate(H5T_COMPOUND, 4), D, D, D));
    SHOW(H5Tcommit2(file, "int", H5T_NATIVE_INT, D, D, D));
    SHOW(H5Tcommit2(file, "record", type, D, D, D));
    SHOW(H5Tcommit2(file, "again", type, D, D, D));
    SHOW(H5Tcommit_anon(file, unnamed, D, D));
    SHOW(H5Olink(unnamed, file, "colours", D, D));
    hid_t dataset = MUST(H5Dcreate2(file, "data", type, scalar, D, D, D)), opened = MUST(H5Topen2(file, "record", D));
    SHOW(H5Tcommitted(H5Dget_type(dataset)));
    SHOW(H5Tcommitted(H5Tcopy(dataset)));
    SHOW(H5Iget_name(opened, name, sizeof name));
    SHOW(H5Pequal(H5Tget_create_plist(opened), H5Tget_create_plist(type)));
    SHOW(H5Topen2(file, "data", D));
    SHOW(H5Tflush(opened));
    describe(opened);
    MUST(H5Fclose(file));
}

int main(void) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t types[] = {
        H5T_STD_I32LE, H5T_STD_U8BE, H5T_IEEE_F64LE, H5T_NATIVE_LDOUBLE, H5T_VAX_F32, H5T_IEEE_F16BE, H5T_STD_B16LE, H5T_UNIX_D32LE,
        H5T_FORTRAN_S1, string_type(H5T_VARIABLE), H5Tcreate(H5T_OPAQUE, 5), H5T_STD_REF_OBJ, H5T_STD_REF,
        record(0), colours(), H5Tcreate(H5T_ENUM, 2), H5Tvlen_create(H5T_STD_I16LE), H5T_COMPLEX_IEEE_F32LE,
        H5Tarray_create2(H5T_STD_I32LE, 2, DIMS(2, 3)), H5Tarray_create2(string_type(3), 1, DIMS(2)),
        H5Tvlen_create(record(0)),
    };
    for (size_t at = 0; at < COUNT(types); at++) {
        unsigned char bytes[512];
        size_t size = 0;
        printf("== type %zu\n", at);
        describe(types[at]);
        MUST(H5Tencode(types[at], NULL, &size));
        MUST(H5Tencode(types[at], bytes, &size));
        SHOW_ALL(bytes, size);
        SHOW(H5Tequal(H5Tdecode1(bytes), types[at]));
        SHOW(H5Tdecode2(bytes, 5));
        SHOW(H5Tget_size(H5Tget_super(types[at])));
        if (H5Tget_nmembers(types[at]) != 0) SHOW(H5Tget_size(H5Tget_native_type(types[at], H5T_DIR_DEFAULT)));
        for (int how = 0; how < 15; how++) {
            if (is_meaningless(types[at], how)) continue;
            hid_t copy = H5Tcopy(types[at]);
            printf("type %zu, change %d: ", at, how);
            if (SHOW(change(copy, how)) >= 0) describe(copy), SHOW(H5Tequal(copy, types[at]));
            MUST(H5Tclose(copy));
        }
    }
    members();
    named();
    return 0;
}

/* File drivers: the built-in ones, images in memory, and a driver of the program's own on top of another. */
#include "show.h"

static void use(hid_t file, int writes) {
    int numbers[2000];
    for (int at = 0; at < 2000; at++) numbers[at] = writes * at;
    hid_t space = H5Screate_simple(1, (hsize_t[]){2000}, NULL);
    hid_t dataset = writes ? H5Dcreate2(file, "n", H5T_NATIVE_INT, space, D, D, D) : H5Dopen2(file, "n", D);
    if (writes) SHOW(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, D, numbers));
    SHOW(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, D, numbers)), SHOW(numbers[1999]);
    H5Dclose(dataset), H5Sclose(space);
}

static void round_trip(const char *name, hid_t access) {
    hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, D, access), own = H5Fget_access_plist(file);
    printf("== %s\n", name);
    use(file, 1), SHOW(H5Pget_driver(own) == H5Pget_driver(access)), SHOW(H5Fclose(file)), H5Pclose(own);
    file = H5Fopen(name, H5F_ACC_RDONLY, access);
    use(file, 0), SHOW(H5Fclose(file));
}

typedef struct {
    H5FD_t base, *under;
} Stacked;

#define UNDER (((Stacked *)file)->under)

static H5FD_t *stacked_open(const char *name, unsigned flags, hid_t access, haddr_t limit) {
    H5FD_t *under = H5FDopen(name, flags, *(const hid_t *)H5Pget_driver_info(access), HADDR_UNDEF);
    Stacked *file = under ? calloc(1, sizeof *file) : NULL;
    return file ? (file->under = under, &file->base) : NULL;
}

static herr_t stacked_close(H5FD_t *file) {
    herr_t status = H5FDclose(UNDER);
    return free(file), status;
}

static haddr_t stacked_eoa(const H5FD_t *file, H5FD_mem_t kind) { return H5FDget_eoa(UNDER, kind); }
static haddr_t stacked_eof(const H5FD_t *file, H5FD_mem_t kind) { return H5FDget_eof(UNDER, kind); }
static herr_t stacked_set_eoa(H5FD_t *file, H5FD_mem_t kind, haddr_t end) { return H5FDset_eoa(UNDER, kind, end); }
static herr_t stacked_truncate(H5FD_t *file, hid_t list, bool closing) { return H5FDtruncate(UNDER, list, closing); }

static herr_t stacked_read(H5FD_t *file, H5FD_mem_t kind, hid_t list, haddr_t address, size_t size, void *bytes) {
    return H5FDread(UNDER, kind, list, address, size, bytes);
}

static herr_t stacked_write(H5FD_t *file, H5FD_mem_t kind, hid_t list, haddr_t at, size_t size, const void *bytes) {
    return H5FDwrite_vector(UNDER, list, 1, &kind, &at, &size, &bytes);
}

static int blocks;

static void *image_malloc(size_t size, H5FD_file_image_op_t why, void *data) { return blocks++, malloc(size); }
static herr_t image_free(void *block, H5FD_file_image_op_t why, void *data) { return blocks--, free(block), 0; }

static void images(void) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 1000, 0);
    hid_t file = H5Fcreate("memory", H5F_ACC_TRUNC, D, access);
    use(file, 1), H5Fflush(file, H5F_SCOPE_LOCAL);
    ssize_t size = H5Fget_file_image(file, NULL, 0);
    void *image = malloc(size);
    SHOW(H5Fget_file_image(file, image, 10)), SHOW(H5Fget_file_image(file, image, size) == size), H5Fclose(file);
    SHOW(H5Fopen("memory", H5F_ACC_RDONLY, access));
    for (int managed = 0; managed < 2; managed++) {
        H5FD_file_image_callbacks_t callbacks = {.image_malloc = image_malloc, .image_free = image_free};
        if (managed) SHOW(H5Pset_file_image_callbacks(access, &callbacks));
        H5Pset_file_image(access, image, size), file = H5Fopen("memory", H5F_ACC_RDWR, access);
        H5Gclose(H5Gcreate2(file, "more", D, D, D)), use(file, 0), SHOW(blocks > 0), SHOW(H5Fclose(file));
        H5Pset_file_image(access, NULL, 0), SHOW(blocks);
    }
    free(image), H5Pclose(access);
}

int main(void) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), plain = H5Pcreate(H5P_FILE_ACCESS), member;
    hsize_t size;
    H5Pset_fapl_stdio(access), round_trip("stdio.h5", access);
    H5Pset_fapl_core(access, 1000, 1), round_trip("core.h5", access);
    H5Pset_fapl_family(access, 4096, plain), round_trip("family%02d.part", access);
    SHOW(H5Pget_fapl_family(access, &size, &member)), SHOW(size), H5Pclose(member);
    SHOW(H5Pget_fapl_core(access, NULL, NULL)), SHOW(H5Fdelete("family%02d.part", access));
    H5Pset_fapl_split(access, ".meta", plain, ".raw", plain), round_trip("split", access);
    H5Pset_fapl_multi(access, NULL, NULL, NULL, NULL, 1), round_trip("multi", access);
    SHOW(H5Fdelete("multi", access));
    SHOW(H5Pset_driver_by_name(access, "core", NULL)), SHOW(H5Pget_driver(access) == H5FD_CORE);
    SHOW(H5Pset_driver_by_name(access, "absent", NULL));
    images();

    H5FD_class_t class = {.version = H5FD_CLASS_VERSION, .value = 300, .name = "stacked", .maxaddr = INT64_MAX,
                          .fc_degree = H5F_CLOSE_WEAK, .fapl_size = sizeof plain,
                          .open = stacked_open, .close = stacked_close,
                          .get_eoa = stacked_eoa, .set_eoa = stacked_set_eoa, .get_eof = stacked_eof,
                          .read = stacked_read, .write = stacked_write, .truncate = stacked_truncate};
    hid_t driver = H5FDregister(&class);
    SHOW(H5FDis_driver_registered_by_name("stacked")), SHOW(H5FDis_driver_registered_by_value(301));
    SHOW(H5Pset_driver(access, driver, &plain)), round_trip("stacked.h5", access);
    return H5Pclose(access) || H5Pclose(plain) || H5FDunregister(driver);
}

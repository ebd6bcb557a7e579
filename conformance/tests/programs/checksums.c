/* Stored checksums, through pentad.h. It leaves a sound file, a.h5. */
#include <assert.h>
#include <pentad.h>
#include <stdio.h>

static void flip(haddr_t offset) {
    FILE *file = fopen("a.h5", "r+b");
    assert(fseek(file, offset, SEEK_SET) == 0);
    int byte = fgetc(file);
    assert(fseek(file, offset, SEEK_SET) == 0 && fputc(byte ^ 1, file) != EOF && fclose(file) == 0);
}

int main(void) {
    int values[4] = {2, 4, 6, 8};
    bool has_checksums = false;
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE), space = H5Screate_simple(1, (hsize_t[]){4}, NULL);
    assert(pentad_set_checksums(creation, true) == 0);
    hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t data = H5Dcreate2(file, "x", H5T_STD_I32LE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    assert(H5Dwrite(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) == 0);
    haddr_t offset = H5Dget_offset(data);
    assert(H5Dclose(data) == 0 && H5Fclose(file) == 0);

    flip(offset);
    file = H5Fopen("a.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    data = H5Dopen2(file, "x", H5P_DEFAULT);
    assert(pentad_get_checksums(H5Dget_create_plist(data), &has_checksums) == 0 && has_checksums);
    assert(pentad_is_verified(data) == 1 && H5Eset_auto2(H5E_DEFAULT, NULL, NULL) == 0);
    assert(H5Dread(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    assert(H5Pset_edc_check(transfer, H5Z_DISABLE_EDC) == 0);
    assert(H5Dread(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, transfer, values) == 0);
    assert(H5Dclose(data) == 0 && H5Fclose(file) == 0);
    flip(offset);
    printf("%d %d\n", values[0], values[1]);
    return 0;
}

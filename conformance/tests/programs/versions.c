/* The calls of pentad.h. */
#include <assert.h>
#include <pentad.h>
#include <stdio.h>

int main(void) {
    hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    assert(pentad_name_version(file, "empty") == 0);
    for (int keeps = 0; keeps < 2; keeps++) {
        assert(pentad_begin(file) == 0);
        assert(H5Gclose(H5Gcreate2(file, "run", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)) == 0);
        assert((keeps ? pentad_commit(file) : pentad_rollback(file)) == 0);
        assert(H5Lexists(file, "run", H5P_DEFAULT) == keeps);
    }
    char name[4];
    assert(pentad_count_versions(file) == 1 && pentad_get_version(file, 0, name, sizeof name, NULL) == 5);
    hid_t empty = pentad_open_version(file, "empty");
    assert(pentad_drop_version(file, "empty") == 0 && H5Fclose(file) == 0);
    assert(H5Lexists(empty, "run", H5P_DEFAULT) == 0 && H5Fclose(empty) == 0);
    puts(name);
    return 0;
}

/* The parallel library's properties and queries, compressed chunks that ranks share, and failures.
 * It needs two ranks or more. All but the last part holds of libhdf5 too. */
#include "ranks.h"

enum { ROWS = 64 };

static void properties(hid_t access)
{
    MPI_Comm comm;
    MPI_Info info;
    int likeness, is_found;
    char value[16];
    MPI_Info_create(&info);
    MPI_Info_set(info, "cb_nodes", "1");
    OK(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, info));
    MPI_Info_free(&info);
    hid_t copy = OK(H5Pcopy(access));
    EXPECT(H5Pget_driver(copy) == H5FD_MPIO && H5Pequal(copy, access) > 0);
    OK(H5Pget_fapl_mpio(copy, &comm, &info));
    MPI_Comm_compare(comm, MPI_COMM_WORLD, &likeness);
    MPI_Info_get(info, "cb_nodes", sizeof value - 1, value, &is_found);
    EXPECT(likeness == MPI_CONGRUENT && is_found && !strcmp(value, "1"));
    MPI_Comm_free(&comm);
    MPI_Info_free(&info);
    EXPECT(H5Pset_fapl_mpio(copy, MPI_COMM_NULL, MPI_INFO_NULL) < 0);

    bool reads, writes, of_dataset;
    hid_t dataset_access = OK(H5Pcreate(H5P_DATASET_ACCESS));
    OK(H5Pset_all_coll_metadata_ops(access, true) | H5Pset_coll_metadata_write(access, true));
    OK(H5Pset_all_coll_metadata_ops(dataset_access, true));
    OK(H5Pget_all_coll_metadata_ops(access, &reads) | H5Pget_coll_metadata_write(access, &writes));
    OK(H5Pget_all_coll_metadata_ops(dataset_access, &of_dataset));
    EXPECT(reads && writes && of_dataset);
}

/* Each rank but the last writes every so many columns. Then all check all. */
static void columns(hid_t file, const char *name, hid_t creation, hid_t transfer, int mode, uint32_t cause)
{
    hsize_t writers = size - 1, width = 4 * writers;
    int *values = malloc(ROWS * width * sizeof(int));
    hid_t space = OK(H5Screate_simple(2, (hsize_t[]){ROWS, width}, NULL));
    hid_t dataset = OK(H5Dcreate2(file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    OK(rank == size - 1 ? H5Sselect_none(space)
                        : H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, rank}, (hsize_t[]){1, writers},
                                              (hsize_t[]){ROWS, 4}, NULL));
    for (hsize_t at = 0; at < ROWS * width; at++)
        values[at] = at * 10 + rank;
    OK(H5Dwrite(dataset, H5T_NATIVE_INT, space, space, transfer, values));
    H5D_mpio_actual_io_mode_t found;
    uint32_t local, global;
    OK(H5Pget_mpio_actual_io_mode(transfer, &found) | H5Pget_mpio_no_collective_cause(transfer, &local, &global));
    EXPECT((int)found == mode && local == cause && global == cause);
    MPI_Barrier(MPI_COMM_WORLD);
    OK(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, transfer, values));
    for (hsize_t at = 0; at < ROWS * width; at++)
        EXPECT(values[at] == (int)(at * 10 + at % writers));
    OK(H5Dclose(dataset));
    free(values);
}

#ifdef H5_HAVE_PENTAD
static herr_t find(unsigned depth, const H5E_error2_t *error, void *words)
{
    (void)depth;
    return strstr(error->desc, words) ? -1 : 0;
}

static bool says(const char *words)
{
    return H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find, (void *)words) < 0;
}

/* libhdf5 would hang, or go on. */
static void failures(hid_t access, hid_t transfer)
{
    hid_t file = OK(H5Fopen("parallel.h5", H5F_ACC_RDWR, access)), dataset = OK(H5Dopen2(file, "packed", H5P_DEFAULT));
    hid_t nothing = OK(H5Dget_space(dataset));
    OK(H5Sselect_none(nothing));
    EXPECT(H5Dwrite(dataset, H5T_NATIVE_INT, rank == 1 ? file : nothing, nothing, transfer, &rank) < 0);
    EXPECT(rank == 1 || says("rank 1 failed"));
    OK(H5Dwrite(dataset, H5T_NATIVE_INT, nothing, nothing, transfer, &rank));
    OK(H5Dclose(dataset));
    OK(H5Ldelete(file, rank == 1 ? "plain" : "packed", H5P_DEFAULT));
    EXPECT(H5Fflush(file, H5F_SCOPE_LOCAL) < 0 && says("rank 1 was deleting the link \"plain\""));
    EXPECT(H5Fclose(file) < 0);
}
#endif

int main(int argc, char **argv)
{
    hid_t access = start(&argc, &argv), transfer = OK(H5Pcreate(H5P_DATASET_XFER));
    OK(H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
    properties(access);
    hid_t file = OK(H5Fcreate("parallel.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access));
    hid_t packed = OK(H5Pcreate(H5P_DATASET_CREATE));
    OK(H5Pset_chunk(packed, 2, (hsize_t[]){10, 3}) | H5Pset_deflate(packed, 1));
    columns(file, "alone", H5P_DEFAULT, transfer, H5D_MPIO_NO_COLLECTIVE, H5D_MPIO_SET_INDEPENDENT);
    OK(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    columns(file, "plain", H5P_DEFAULT, transfer, H5D_MPIO_CONTIGUOUS_COLLECTIVE, H5D_MPIO_COLLECTIVE);
    columns(file, "packed", packed, transfer, H5D_MPIO_CHUNK_COLLECTIVE, H5D_MPIO_COLLECTIVE);
    bool is_atomic;
    OK(H5Fget_mpi_atomicity(file, &is_atomic));
    EXPECT(!is_atomic);
    OK(H5Fset_mpi_atomicity(file, true));
    OK(H5Fget_mpi_atomicity(file, &is_atomic));
    EXPECT(is_atomic && H5Pget_driver(H5Fget_access_plist(file)) == H5FD_MPIO);
    OK(H5Fclose(file));

    OK(H5Fclose(OK(H5Fcreate("deleted.h5", H5F_ACC_EXCL, H5P_DEFAULT, access))));
    EXPECT(H5Fcreate("deleted.h5", H5F_ACC_EXCL, H5P_DEFAULT, access) < 0);
    OK(H5Fdelete("deleted.h5", access));
    EXPECT(H5Fopen("deleted.h5", H5F_ACC_RDONLY, access) < 0);
#ifdef H5_HAVE_PENTAD
    failures(access, transfer);
#endif
    /* Finalising closes what is left open. */
    file = OK(H5Fopen("parallel.h5", H5F_ACC_RDWR, access));
    OK(H5Gcreate2(file, "left open", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    return MPI_Finalize();
}

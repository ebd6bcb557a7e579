/* What the parallel programs share. A check that fails ends the whole job. */
#include "hdf5.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, size;

static long long checked(long long value, const char *text, int line)
{
    if (value < 0) {
        fprintf(stderr, "rank %d of %d, line %d: %s\n", rank, size, line, text);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return value;
}

#define OK(call) checked(call, #call, __LINE__)
#define EXPECT(truth) checked((truth) ? 0 : -1, #truth, __LINE__)

/* Starts MPI, and gives a list that opens files on all ranks. */
static hid_t start(int *argc, char ***argv)
{
    MPI_Init(argc, argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    hid_t access = OK(H5Pcreate(H5P_FILE_ACCESS));
    OK(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    return access;
}

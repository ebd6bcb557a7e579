/* Ranks commit until one is killed: `killed_ranks RANK NUMBER MICROSECONDS` dies that long after it starts NUMBER. */
#include "pentad_ff.h"

#include "ranks.h"
#include <signal.h>

#define DEFAULT H5P_DEFAULT
#define NOW H5_EVENT_STACK_NULL

enum { ROW = 40000 };

static void die_in(long microseconds)
{
    timer_t timer;
    OK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL}, &timer));
    OK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000 * microseconds + 1}, NULL));
}

int main(int argc, char **argv)
{
    hid_t access = start(&argc, &argv), file = OK(H5Fcreate_ff("a.h5", H5F_ACC_TRUNC, DEFAULT, access, NOW));
    hid_t space = H5Screate_simple(2, (hsize_t[]){size, ROW}, NULL), peers = H5Pcreate(H5P_TR_START);
    hid_t base = OK(H5RCcreate(file, 1)), stack = OK(H5EScreate()), next;
    if (rank == 0) {
        hid_t first = OK(H5TRcreate(file, base, 2));
        OK(H5TRstart(first, DEFAULT, NOW));
        OK(H5Dcreate_ff(file, "x", H5T_NATIVE_INT, space, DEFAULT, DEFAULT, DEFAULT, first, NOW));
        OK(H5TRfinish(first, DEFAULT, NULL, NOW));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    OK(H5RCclose(base));
    base = OK(H5RCcreate(file, 2));
    hid_t x = OK(H5Dopen_ff(file, "x", DEFAULT, base, NOW));
    OK(H5Pset_trspl_num_peers(peers, size));
    OK(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){rank, 0}, NULL, (hsize_t[]){1, ROW}, NULL));
    for (int number = 3;; number++) {
        static int row[ROW];
        char name[32];
        if (rank == atoi(argv[1]) && number == atoi(argv[2]))
            die_in(atol(argv[3]));
        hid_t transaction = OK(H5TRcreate(file, base, number));
        OK(H5TRstart(transaction, peers, NOW));
        for (int at = 0; at < ROW; at++)
            row[at] = number;
        OK(H5Dwrite_ff(x, H5T_NATIVE_INT, H5S_BLOCK, space, DEFAULT, row, transaction, NOW));
        sprintf(name, "%d by %d", number, rank);
        OK(H5Gclose(OK(H5Gcreate_ff(file, name, DEFAULT, DEFAULT, DEFAULT, transaction, NOW))));
        OK(H5TRfinish(transaction, DEFAULT, &next, NOW));
        OK(H5TRclose(transaction));
        MPI_Barrier(MPI_COMM_WORLD);
        OK(H5RCclose(base));
        base = next;
        if (rank == number % size) {
            OK(H5RCpersist(base, stack));
            OK(H5Devict_ff(x, number, DEFAULT, stack));
        }
    }
}

/* The calls of pentad_ff.h that the prototype's timing client does not make. It needs two ranks. */
#include "pentad_ff.h"

#include "pentad.h"
#include "ranks.h"
#include <signal.h>
#include <sys/mman.h>

#define DEFAULT H5P_DEFAULT
#define NOW H5_EVENT_STACK_NULL
#define INT H5T_NATIVE_INT
#define FAILS(call, why) \
    H5E_BEGIN_TRY { EXPECT((call) < 0 && says(H5E_DEFAULT, why)); } H5E_END_TRY

static hid_t file;

static herr_t find_text(unsigned depth, const H5E_error2_t *frame, void *text)
{
    if (strstr(frame->desc, *(char **)text))
        *(char **)text = "";
    return 0;
}

static int says(hid_t errors, const char *text)
{
    H5Ewalk2(errors, H5E_WALK_UPWARD, find_text, &text);
    if (*text)
        H5Eprint2(errors, stderr);
    return !*text;
}

static hid_t acquire(uint64_t version)
{
    return H5RCacquire(file, &version, DEFAULT, NOW);
}

static hid_t begin(hid_t base, uint64_t number)
{
    hid_t transaction = OK(H5TRcreate(file, base, number));
    OK(H5TRstart(transaction, DEFAULT, NOW));
    return transaction;
}

static hid_t finish(hid_t transaction)
{
    hid_t context;
    OK(H5TRfinish(transaction, DEFAULT, &context, NOW));
    OK(H5TRclose(transaction));
    return context;
}

static hid_t create(const char *name, hid_t access)
{
    file = OK(H5Fcreate_ff(name, H5F_ACC_TRUNC, DEFAULT, access, NOW));
    return OK(acquire(1));
}

static hid_t new_dataset(const char *name, hid_t type, hsize_t length, hid_t transaction)
{
    hid_t space = H5Screate_simple(1, &length, &(hsize_t){H5S_UNLIMITED}), creation = H5Pcreate(H5P_DATASET_CREATE);
    OK(H5Pset_chunk(creation, 1, &length));
    return OK(H5Dcreate_ff(file, name, type, space, DEFAULT, creation, DEFAULT, transaction, NOW));
}

static hid_t part_of(hid_t dataset, hsize_t start, hsize_t count)
{
    hid_t space = OK(H5Dget_space(dataset));
    OK(H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &count, NULL));
    return space;
}

static int value_at(hid_t dataset, hsize_t index, hid_t context)
{
    int value;
    OK(H5Dread_ff(dataset, INT, H5S_BLOCK, part_of(dataset, index, 1), DEFAULT, &value, context, NOW));
    return value;
}

static void set_value(hid_t dataset, hsize_t index, int value, hid_t transaction)
{
    OK(H5Dwrite_ff(dataset, INT, H5S_BLOCK, part_of(dataset, index, 1), DEFAULT, &value, transaction, NOW));
}

static int has(const char *path, hid_t context)
{
    htri_t exists = -1;
    OK(H5Lexists_ff(file, path, DEFAULT, &exists, context, NOW));
    return exists;
}

static int is_named(hid_t object, const char *path)
{
    char name[64];
    return OK(H5Iget_name(object, name, sizeof name)) && !strcmp(name, path);
}

static herr_t add_name(hid_t group, const char *name, const H5L_info2_t *info, void *names)
{
    strcat(strcat(names, name), " ");
    return 0;
}

static void objects(void)
{
    hid_t first = create("objects.h5", DEFAULT), t = begin(first, 2), scalar = H5Screate(H5S_SCALAR);
    hid_t group = OK(H5Gcreate_ff(file, "g", DEFAULT, DEFAULT, DEFAULT, t, NOW)), type = H5Tcopy(INT);
    OK(H5Tcommit_ff(group, "type", type, DEFAULT, DEFAULT, DEFAULT, t, NOW));
    hid_t x = new_dataset("g/x", type, 2, t), idle = new_dataset("idle", type, 3, t);
    hid_t unit = OK(H5Acreate_ff(x, "unit", INT, scalar, DEFAULT, DEFAULT, t, NOW));
    OK(H5Awrite_ff(unit, INT, &(int){5}, t, NOW));
    OK(H5Aclose_ff(OK(H5Acreate_by_name_ff(file, "g", "a", INT, scalar, DEFAULT, DEFAULT, DEFAULT, t, NOW)), NOW));
    set_value(x, 1, 20, t);
    OK(H5Olink_ff(OK(H5Gcreate_anon_ff(file, DEFAULT, DEFAULT, t, NOW)), file, "late", DEFAULT, DEFAULT, t, NOW));
    OK(H5Lcreate_soft_ff("/g/x", file, "soft", DEFAULT, DEFAULT, t, NOW));
    OK(H5Lcreate_hard_ff(group, "x", H5L_SAME_LOC, "hard", DEFAULT, DEFAULT, t, NOW));
    OK(H5Oset_comment_ff(group, "noted", t, NOW));

    /* An ordinary call never joins the transaction. */
    int value;
    FAILS(H5Dwrite(x, INT, H5S_ALL, H5S_ALL, DEFAULT, (int[]){1, 2}), "has no version");
    FAILS(H5Gcreate2(file, "stray", DEFAULT, DEFAULT, DEFAULT), "has no version");
    FAILS(H5Awrite(unit, INT, &(int){6}), "has no version");
    FAILS(H5Acreate2(type, "stray", INT, scalar, DEFAULT, DEFAULT), "has no version");
    FAILS(H5Fflush(file, H5F_SCOPE_LOCAL), "has no version");
    hid_t second = finish(t);
    EXPECT(!has("g", first) && has("g", second) && value_at(x, 1, second) == 20);
    FAILS(H5Dread(x, INT, H5S_BLOCK, part_of(x, 0, 1), DEFAULT, &value), "has no version");
    FAILS(H5Aread(unit, INT, &value), "has no version");
    FAILS(H5Dread_ff(x, INT, H5S_BLOCK, part_of(x, 0, 1), DEFAULT, &value, first, NOW), "does not exist in version 1");

    H5R_ref_t reference;
    OK(H5Rcreate_object(file, "g/x", DEFAULT, &reference));
    t = begin(second, 3);
    hid_t references = new_dataset("references", H5T_STD_REF, 1, t);
    OK(H5Dwrite_ff(references, H5T_STD_REF, H5S_ALL, H5S_ALL, DEFAULT, &reference, t, NOW));
    OK(H5Rdestroy(&reference));
    OK(H5Ocopy_ff(file, "g", file, "copy", DEFAULT, DEFAULT, t, NOW));
    OK(H5Dset_extent_ff(x, &(hsize_t){4}, t, NOW));
    set_value(x, 3, 40, t);
    OK(H5Awrite_ff(unit, INT, &(int){7}, t, NOW));
    OK(H5Arename_by_name_ff(file, "g", "a", "b", DEFAULT, t, NOW));
    OK(H5Adelete_by_name_ff(file, "copy", "a", DEFAULT, t, NOW));
    OK(H5Lmove_ff(file, "late", group, "moved", DEFAULT, DEFAULT, t, NOW));
    OK(H5Lcopy_ff(file, "soft", file, "again", DEFAULT, DEFAULT, t, NOW));
    OK(H5Ldelete_ff(group, "hard", DEFAULT, t, NOW));
    hid_t third = finish(t);

    EXPECT(H5Sget_simple_extent_npoints(OK(H5Dget_space_ff(x, second, NOW))) == 2);
    EXPECT(H5Sget_simple_extent_npoints(H5Dget_space(x)) == 2 && value_at(x, 1, third) == 20);
    EXPECT(H5Sget_simple_extent_npoints(H5Dget_space(x)) == 4 && value_at(x, 3, third) == 40);
    EXPECT(H5Aread_ff(unit, INT, &value, second, NOW) == 0 && value == 5);
    hid_t reopened = OK(H5Aopen_by_name_ff(file, "soft", "unit", DEFAULT, DEFAULT, third, NOW));
    EXPECT(H5Aread_ff(reopened, INT, &value, third, NOW) == 0 && value == 7);
    EXPECT(value_at(OK(H5Oopen_ff(file, "copy/x", DEFAULT, third, NOW)), 1, third) == 20);
    struct {
        hbool_t exists, after[3];
    } narrow = {0, {1, 1, 1}};
    EXPECT(H5Aexists_ff(group, "b", &narrow.exists, third, NOW) == 0 && narrow.exists && narrow.after[0]);
    EXPECT(H5Aexists_by_name_ff(file, "g", "b", DEFAULT, &narrow.exists, second, NOW) == 0 && !narrow.exists);
    EXPECT(H5Oexists_by_name_ff(file, "again", &narrow.exists, DEFAULT, third, NOW) == 0 && narrow.exists);
    char text[64] = "";
    OK(H5Literate_ff(group, H5_INDEX_NAME, H5_ITER_INC, NULL, add_name, text, second, NOW));
    OK(H5Literate_ff(group, H5_INDEX_NAME, H5_ITER_INC, NULL, add_name, text, third, NOW));
    EXPECT(!strcmp(text, "hard type x moved type x "));
    ssize_t length;
    EXPECT(H5Oget_comment_ff(group, text, sizeof text, &length, third, NOW) == 0 && length == 5);
    EXPECT(!strcmp(text, "noted"));
    EXPECT(H5Lget_val_ff(file, "again", text, sizeof text, DEFAULT, third, NOW) == 0 && !strcmp(text, "/g/x"));
    H5L_ff_info_t link;
    H5O_ff_info_t object;
    H5G_info_t members;
    EXPECT(H5Lget_info_ff(file, "soft", &link, DEFAULT, third, NOW) == 0 && link.type == H5L_TYPE_SOFT);
    EXPECT(H5Oget_info_ff(x, &object, second, NOW) == 0 && object.rc == 2 && object.num_attrs == 1);
    EXPECT(H5Gget_info_ff(file, &members, third, NOW) == 0 && members.nlinks == 6);
    EXPECT(H5Tcommitted(OK(H5Topen_ff(group, "type", DEFAULT, third, NOW))) == 1);
    OK(H5Dread_ff(references, H5T_STD_REF, H5S_ALL, H5S_ALL, DEFAULT, &reference, third, NOW));
    EXPECT(value_at(OK(H5Ropen_object(&reference, DEFAULT, DEFAULT)), 3, third) == 40);
    OK(H5Rdestroy(&reference));

    /* Handles keep no version, and still describe their objects. */
    OK(H5RCsnapshot(second, "second", NOW));
    OK(H5RCsnapshot(third, "third", NOW));
    EXPECT(pentad_count_versions(file) == 2);
    EXPECT(value_at(x, 1, second) == 20);
    OK(H5RCrelease(second, NOW));
    FAILS(H5Dread_ff(x, INT, H5S_BLOCK, part_of(x, 0, 1), DEFAULT, &value, second, NOW), "has been released");
    OK(H5RCclose(first));
    FAILS(acquire(1), "not kept");
    FAILS(acquire(2), "not kept");
    EXPECT(is_named(idle, "/idle") && is_named(x, "/g/x") && H5Tcommitted(OK(H5Dget_type(idle))) == 1);
    EXPECT(H5Pget_layout(OK(H5Dget_create_plist(idle))) == H5D_CHUNKED && H5Aget_storage_size(unit) == sizeof(int));
    EXPECT(H5Iget_file_id(x) == file && H5Fclose(file) == 0);
    OK(H5Fclose_ff(file, 1, NOW));
    hid_t plain = OK(H5Fopen("objects.h5", H5F_ACC_RDONLY, DEFAULT));
    EXPECT(H5Lexists(OK(pentad_open_version(plain, "third")), "copy", DEFAULT) == 1);
    EXPECT(H5Lexists(OK(pentad_open_version(plain, "second")), "copy", DEFAULT) == 0);
}

static uint64_t found_by(H5RC_request_t request, uint64_t version)
{
    hid_t list = H5Pcreate(H5P_RC_ACQUIRE);
    OK(H5Pset_rcapl_version_request(list, request));
    OK(H5RCclose(OK(H5RCacquire(file, &version, list, NOW))));
    return version;
}

static void ordering(void)
{
    hid_t first = create("ordering.h5", DEFAULT), t = begin(first, 2), x = new_dataset("x", INT, 2, t);
    hid_t base = finish(t), three = begin(base, 3), six = begin(base, 6);
    set_value(x, 0, 6, six);
    set_value(x, 0, 3, three);
    set_value(x, 1, 3, three);
    hid_t sixth = finish(six);
    FAILS(H5Dopen_ff(file, "x", DEFAULT, sixth, NOW), "transaction 3 has not been finished");
    finish(three);
    OK(H5TRskip(file, 4, 2, NOW));
    EXPECT(value_at(x, 0, sixth) == 6 && value_at(x, 1, sixth) == 3);
    EXPECT(found_by(H5RC_NEXT, 4) == 6 && found_by(H5RC_PREV, 5) == 3 && found_by(H5RC_LAST, 0) == 6);

    hid_t seven = begin(sixth, 7), eight = begin(sixth, 8), nine = begin(sixth, 9), ten = begin(sixth, 10);
    OK(H5TRset_dependency(eight, 7, NOW));
    set_value(x, 0, 8, eight);
    set_value(x, 0, 9, nine);
    set_value(x, 1, 10, ten);
    finish(eight);
    finish(ten);
    OK(H5TRabort(seven, NOW));
    OK(H5TRclose(seven));
    OK(H5TRclose(nine));
    FAILS(acquire(8), "aborted");
    FAILS(acquire(9), "aborted");

    /* What is not persisted waits in the buffer. */
    OK(H5Fclose_ff(file, 0, NOW));
    hid_t last;
    uint64_t version;
    file = OK(H5Fopen_ff("ordering.h5", H5F_ACC_RDWR, DEFAULT, &last, NOW));
    x = OK(H5Dopen_ff(file, "x", DEFAULT, last, NOW));
    EXPECT(H5RCget_version(last, &version) == 0 && version == 10);
    EXPECT(value_at(x, 0, last) == 6 && value_at(x, 1, last) == 10);
    FAILS(H5Devict_ff(x, 10, DEFAULT, NOW), "persist");
    OK(H5Fclose(file));

    /* A create that fails for its buffer leaves the file as it was. */
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    OK(pentad_set_burst_buffer(access, "ordering.h5/no folder"));
    FAILS(H5Fcreate_ff("ordering.h5", H5F_ACC_TRUNC, DEFAULT, access, NOW), "cannot be made");
    FAILS(H5Fcreate("ordering.h5", H5F_ACC_TRUNC, DEFAULT, access), "cannot be made");
}

static H5ES_status_t outcome(hid_t stack)
{
    H5ES_status_t status;
    OK(H5ESwait_all(stack, &status));
    return status;
}

static int failed_in(hid_t stack, const char *call, const char *why)
{
    H5ES_err_info_t error;
    size_t count;
    EXPECT(outcome(stack) == H5ES_STATUS_FAIL && H5ESget_err_info(stack, 1, &error, &count) == 0 && count == 1);
    int is_so = !strcmp(error.api_name, call) && says(error.err_stack_id, why);
    OK(H5ESfree_err_info(1, &error));
    OK(H5ESclear(stack));
    return is_so;
}

/* To hold a stack up, it gets a read into a page that is locked until the program lets go. */
static int gate[2];

static void wait_at_gate(int signal, siginfo_t *fault, void *context)
{
    char go;
    EXPECT(read(gate[0], &go, 1) == 1);
    mprotect((void *)((uintptr_t)fault->si_addr & -(uintptr_t)getpagesize()), 1, PROT_READ | PROT_WRITE);
}

static void hold(hid_t stack, hid_t dataset, hid_t context)
{
    void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(H5Dread_ff(dataset, H5T_NATIVE_DOUBLE, H5S_BLOCK, part_of(dataset, 0, 1), DEFAULT, page, context, stack));
}

static void let_go(void)
{
    EXPECT(write(gate[1], "", 1) == 1);
}

static void stacks(void)
{
    EXPECT(pipe(gate) == 0);
    struct sigaction before, action = {.sa_sigaction = wait_at_gate, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, &before);
    hid_t stack = OK(H5EScreate()), t = begin(create("stacks.h5", DEFAULT), 2), x = new_dataset("x", INT, 4, t);
    hid_t base = finish(t), third, transfer = H5Pcreate(H5P_DATASET_XFER);
    int values[4] = {1, 2, 3, 4}, found[4] = {0};
    H5ES_status_t status;
    size_t count;
    hbool_t has_failed;
    hrpl_t replica;

    hold(stack, x, base);
    t = OK(H5TRcreate(file, base, 3));
    OK(H5TRstart(t, DEFAULT, stack));
    hid_t half = part_of(x, 0, 2);
    OK(H5Dwrite_ff(x, INT, half, half, DEFAULT, values, t, stack));
    OK(H5Sclose(half));
    values[3] = 40;
    OK(H5TRfinish(t, DEFAULT, &third, stack));
    OK(H5TRclose(t));
    OK(H5RCpersist(third, stack));
    OK(H5Devict_ff(x, 3, DEFAULT, stack));
    OK(H5Pset_prefetch_selection(transfer, part_of(x, 0, 2)));
    OK(H5Dprefetch_ff(x, third, &replica, transfer, stack));
    EXPECT(H5EStest(stack, 0, &status) == 0 && status == H5ES_STATUS_IN_PROGRESS && replica == 0);
    EXPECT(H5ESwait(stack, 1000, &count, &has_failed) == 0 && count == 7 && !has_failed);
    FAILS(H5ESclose(stack), "unfinished");
    let_go();
    EXPECT(outcome(stack) == H5ES_STATUS_SUCCEED && replica != 0);
    OK(H5Pset_dxpl_replica(transfer, replica));
    OK(H5Dread_ff(x, INT, H5S_ALL, H5S_ALL, transfer, found, third, stack));
    OK(H5Devict_ff(x, 3, transfer, stack));
    EXPECT(H5ESwait(stack, H5ES_WAIT_FOREVER, &count, &has_failed) == 0 && count == 0 && !has_failed);
    EXPECT(found[0] == 1 && found[1] == 2 && found[3] == 0);

    /* A write that fails, or is cancelled, takes its transaction with it. */
    t = begin(third, 4);
    hold(stack, x, third);
    OK(H5Dwrite_ff(x, INT, H5S_ALL, H5S_ALL, DEFAULT, values, t, stack));
    OK(H5TRfinish(t, DEFAULT, NULL, stack));
    values[0] = -1;
    let_go();
    EXPECT(outcome(stack) == H5ES_STATUS_FAIL && H5EStest(stack, 2, &status) == 0 && status == H5ES_STATUS_SUCCEED);
    EXPECT(failed_in(stack, "H5Dwrite_ff", "the buffer has changed"));
    FAILS(acquire(4), "aborted");

    t = begin(third, 5);
    hold(stack, x, third);
    OK(H5Dwrite_ff(x, INT, H5S_ALL, H5S_ALL, DEFAULT, values, t, stack));
    EXPECT(H5EScancel(stack, &count, &has_failed) == 0 && count <= 1);
    if (count)
        let_go();
    FAILS(H5TRfinish(t, DEFAULT, NULL, NOW), "cancelled");
    FAILS(acquire(5), "aborted");

    /* With no sum of memory, a write takes what is there in its turn. A finish with no stack waits for it. */
    t = begin(third, 6);
    OK(H5Pset_rawdata_integrity_scope(transfer, H5_CHECKSUM_NONE));
    hold(stack, x, third);
    OK(H5Dwrite_ff(x, INT, H5S_ALL, H5S_ALL, transfer, values, t, stack));
    values[0] = 60;
    let_go();
    hid_t sixth = finish(t);
    EXPECT(value_at(x, 0, sixth) == 60);

    FAILS(H5Gopen_ff(file, "none", DEFAULT, sixth, stack), "not found");
    EXPECT(failed_in(stack, "H5Gopen_ff", "not found"));
    OK(H5Fclose_ff(file, 1, stack));
    EXPECT(outcome(stack) == H5ES_STATUS_SUCCEED && H5ESclose(stack) == 0);
    sigaction(SIGSEGV, &before, NULL);
}

static void flip_a_bit_of(const char *name, const char *path)
{
    hid_t plain = OK(H5Fopen(name, H5F_ACC_RDONLY, DEFAULT)), dataset = OK(H5Dopen2(plain, path, DEFAULT));
    long offset = H5Dget_offset(dataset);
    OK(H5Dclose(dataset));
    OK(H5Fclose(plain));
    FILE *bytes = fopen(name, "r+");
    fseek(bytes, offset, SEEK_SET);
    fputc(9, bytes);
    fclose(bytes);
}

static void integrity(void)
{
    hid_t t = begin(create("integrity.h5", DEFAULT), 2), space = H5Screate_simple(1, &(hsize_t){1}, NULL), last;
    hid_t bare = H5Pcreate(H5P_DATASET_CREATE), trusting = H5Pcreate(H5P_DATASET_XFER);
    OK(H5Pset_ocpl_enable_checksum(bare, 0));
    OK(H5Pset_rawdata_integrity_scope(trusting, H5_CHECKSUM_TRANSFER | H5_CHECKSUM_MEMORY));
    set_value(OK(H5Dcreate_ff(file, "summed", INT, space, DEFAULT, DEFAULT, DEFAULT, t, NOW)), 0, 8, t);
    set_value(OK(H5Dcreate_ff(file, "bare", INT, space, DEFAULT, bare, DEFAULT, t, NOW)), 0, 8, t);
    finish(t);
    OK(H5Fclose_ff(file, 1, NOW));
    flip_a_bit_of("integrity.h5", "summed");
    flip_a_bit_of("integrity.h5", "bare");
    file = OK(H5Fopen_ff("integrity.h5", H5F_ACC_RDONLY, DEFAULT, &last, NOW));
    hid_t summed = OK(H5Dopen_ff(file, "summed", DEFAULT, last, NOW));
    int value;
    FAILS(H5Dread_ff(summed, INT, H5S_ALL, H5S_ALL, DEFAULT, &value, last, NOW), "/summed");
    EXPECT(H5Dread_ff(summed, INT, H5S_ALL, H5S_ALL, trusting, &value, last, NOW) == 0 && value == 9);
    EXPECT(value_at(OK(H5Dopen_ff(file, "bare", DEFAULT, last, NOW)), 0, last) == 9);
    FAILS(H5TRcreate(file, last, 3), "read");
    OK(H5Fclose_ff(file, 1, NOW));
}

/* Rank 0 leads alone. The other writes under its number, to a dataset that has not been committed yet. */
static void delegates(hid_t access)
{
    hid_t first = create("delegates.h5", access), t = rank ? OK(H5TRcreate(file, first, 2)) : begin(first, 2), x = -1;
    H5O_info2_t info;
    if (rank == 0)
        OK(H5Oget_info3(x = new_dataset("x", INT, 3, t), &info, H5O_INFO_BASIC));
    MPI_Bcast(&info.token, sizeof info.token, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank)
        x = OK(H5Oopen_by_token_ff(file, info.token, t, NOW));
    set_value(x, rank, 10 + rank, t);
    set_value(x, 2, 20 + rank, t);
    MPI_Barrier(MPI_COMM_WORLD);
    hid_t second = rank ? OK(H5RCcreate(file, 2)) : finish(t);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank)
        OK(H5TRclose(t));
    EXPECT(value_at(x, 0, second) == 10 && value_at(x, 1, second) == 11 && value_at(x, 2, second) == 21);
    /* The file stays open, for MPI_Finalize to persist. */
}

int main(int argc, char **argv)
{
    hid_t access = start(&argc, &argv);
    OK(EFF_init(MPI_COMM_WORLD, MPI_INFO_NULL));
    OK(H5Pset_fapl_iod(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    delegates(access);
    if (rank == 0) {
        objects();
        ordering();
    } else {
        stacks();
        integrity();
    }
    OK(EFF_finalize());
    MPI_Finalize();
}

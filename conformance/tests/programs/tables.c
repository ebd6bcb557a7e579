#include "show.h"

typedef struct {
    char name[8];
    int count;
    double weight;
} Item;

static const size_t OFFSETS[] = {HOFFSET(Item, name), HOFFSET(Item, count), HOFFSET(Item, weight)};
static const size_t SIZES[] = {8, sizeof(int), sizeof(double)};
#define LAYOUT sizeof(Item), OFFSETS, SIZES

static void show_items(const Item *items, size_t count) {
    for (size_t at = 0; at < count; at++) printf("%s %d %g; ", items[at].name, items[at].count, items[at].weight);
    printf("\n");
}

static void show_table(hid_t file, const char *name) {
    Item items[32];
    hsize_t fields, records;
    MUST(H5TBget_table_info(file, name, &fields, &records));
    MUST(H5TBread_table(file, name, LAYOUT, items));
    show_items(items, records);
}

static void tables(hid_t file) {
    const char *names[] = {"name", "count", "weight"};
    hid_t types[] = {string_type(8), H5T_NATIVE_INT, H5T_NATIVE_DOUBLE};
    Item items[] = {{"a", 1, 1.5}, {"b", 2, 2.5}, {"c", 3, 3.5}, {"d", 4, 4.5}}, fill = {"none", -1, -9}, read[2] = {0};
    char found[3][HLTB_MAX_FIELD_LEN], title[32];
    size_t sizes[3], offsets[3], size;
    int counts[] = {70, 80};
    SHOW(H5TBmake_table("Items", file, "first", 3, 4, sizeof(Item), names, OFFSETS, types, 3, &fill, 0, items));
    SHOW(H5TBmake_table("Blank", file, "second", 3, 2, sizeof(Item), names, OFFSETS, types, 5, &fill, 0, NULL));
    SHOW(H5TBmake_table("Small", file, "third", 3, 1, sizeof(Item), names, OFFSETS, types, 5, NULL, 1, items));
    SHOW(H5TBappend_records(file, "first", 2, LAYOUT, items + 1));
    SHOW(H5TBwrite_records(file, "first", 5, 1, LAYOUT, items));
    SHOW(H5TBwrite_records(file, "first", 5, 2, LAYOUT, items));
    SHOW(H5TBinsert_record(file, "first", 1, 2, LAYOUT, items + 2));
    SHOW(H5TBdelete_record(file, "first", 3, 2));
    SHOW(H5TBwrite_fields_name(file, "first", "count", 0, 2, sizeof(int), NULL, SIZES + 1, counts));
    SHOW(H5TBwrite_fields_index(file, "second", 2, (int[]){1, 2}, 1, 1, sizeof(Item), OFFSETS + 1, SIZES + 1, items));
    SHOW(H5TBadd_records_from(file, "first", 1, 2, "second", 1));
    show_table(file, "first");
    show_table(file, "second");
    SHOW(H5TBread_fields_name(file, "first", "weight,count", 1, 2, sizeof(Item), OFFSETS + 1, SIZES + 1, read));
    SHOW(H5TBread_fields_name(file, "first", "none", 1, 2, LAYOUT, read));
    SHOW(H5TBread_fields_index(file, "first", 1, (int[]){0}, 4, 2, LAYOUT, read));
    show_items(read, 2);
    SHOW(H5TBread_records(file, "first", 5, 2, LAYOUT, read));
    SHOW(H5TBget_field_info(file, "first", (char *[]){found[0], found[1], found[2]}, sizes, offsets, &size));
    for (int at = 0; at < 3; at++) printf("%s: %zu bytes at %zu of %zu\n", found[at], sizes[at], offsets[at], size);
    hid_t table = H5Dopen2(file, "first", D);
    SHOW(H5TBAget_title(table, title));
    SHOW_TEXT(title);
    SHOW(H5TBAget_fill(file, "first", table, (unsigned char *)read));
    show_items(read, 1);
    MUST(H5Dclose(table));
    SHOW(H5TBcombine_tables(file, "first", file, "second", "both"));
    show_table(file, "both");
    SHOW(H5TBinsert_field(file, "third", "extra", H5T_NATIVE_INT, 1, NULL, counts));
    SHOW(H5TBdelete_field(file, "third", "none"));
    SHOW(H5TBdelete_field(file, "third", "name"));
}

static void packets(hid_t file) {
    int values[] = {1, 2, 3, 4, 5}, read[5] = {0};
    hvl_t lists[] = {{2, values}, {3, values + 2}}, read_lists[2];
    hsize_t number;
    hid_t table = MUST(H5PTcreate_fl(file, "packets", H5T_NATIVE_INT, 4, 5));
    SHOW(H5PTappend(table, 3, values) | H5PTappend(table, 2, values + 3) | H5PTclose(table));
    SHOW(H5PTis_valid(table));
    table = MUST(H5PTopen(file, "packets"));
    SHOW(H5PTis_valid(table) | H5PTis_varlen(table) | H5PTget_num_packets(table, &number));
    SHOW(number);
    SHOW(H5PTset_index(table, 5));
    SHOW(H5PTset_index(table, 1) | H5PTget_next(table, 2, read) | H5PTget_next(table, 1, read + 2));
    SHOW(H5PTget_next(table, 2, read));
    SHOW(H5PTget_index(table, &number) | H5PTread_packets(table, 0, 2, read + 3));
    SHOW(number);
    SHOW_ALL(read, 5);
    SHOW(H5Iget_type(H5PTget_dataset(table)) == H5I_DATASET && H5Tequal(H5PTget_type(table), H5T_NATIVE_INT));
    SHOW(H5PTclose(table));

    table = MUST(H5PTcreate(file, "lists", H5Tvlen_create(H5T_NATIVE_INT), 2, D));
    SHOW(H5PTis_varlen(table));
    SHOW(H5PTappend(table, 2, lists) | H5PTcreate_index(table) | H5PTget_next(table, 2, read_lists));
    SHOW_ALL((int *)read_lists[1].p, read_lists[1].len);
    SHOW(H5PTfree_vlen_buff(table, 2, read_lists) | H5PTclose(table));
}

static herr_t on_boundary(hid_t dataset, hsize_t *dims, void *unused) {
    SHOW_ALL(dims, 2);
    return dataset < 0 || unused;
}

static void appending(hid_t file) {
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE), access = H5Pcreate(H5P_DATASET_ACCESS);
    hid_t pair = H5LTtext_to_dtype("H5T_COMPOUND { H5T_NATIVE_INT \"a,b\"; H5T_COMPOUND { H5T_NATIVE_INT \"d\"; } \"c\"; }", H5LT_DDL);
    hid_t space = H5Screate_simple(2, DIMS(0, 2), DIMS(H5S_UNLIMITED, H5S_UNLIMITED));
    int values[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, read[32] = {0};
    hsize_t dims[2];
    H5Pset_chunk(creation, 2, DIMS(2, 2));
    H5Pset_append_flush(access, 2, DIMS(2, 0), on_boundary, NULL);
    hid_t dataset = MUST(H5Dcreate2(file, "grown", pair, space, D, creation, access));
    for (int row = 0; row < 3; row++) SHOW(H5DOappend(dataset, D, 0, 1, pair, values + 4 * row));
    SHOW(H5DOappend(dataset, D, 1, 1, pair, values));
    SHOW(H5DOappend(dataset, D, 2, 1, pair, values));
    SHOW(H5LDget_dset_dims(dataset, dims));
    SHOW(H5LDget_dset_type_size(dataset, "c.d,a\\,b,c"));
    SHOW(H5LDget_dset_type_size(dataset, "c.e"));
    SHOW(H5LDget_dset_elmts(dataset, DIMS(2, 2), dims, NULL, read));
    SHOW_ALL(read, 10);
    SHOW(H5LDget_dset_elmts(dataset, DIMS(1, 3), dims, "c.d", read));
    SHOW_ALL(read, 6);
    SHOW(H5LDget_dset_elmts(dataset, dims, dims, NULL, read));
    MUST(H5Dclose(dataset));
}

int main(void) {
    hid_t file = start("tables.h5");
    tables(file);
    packets(file);
    appending(file);
    return H5Fclose(file);
}

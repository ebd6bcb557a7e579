"""Changes each file that is named on stdin, if libhdf5 can, and prints the steps that it took."""

import os
import sys

import h5py
import hdf5plugin  # noqa: F401
import numpy as np

TURN = int(sys.argv[1])
BUILT_IN = {1, 2, 3, 4, 5, 6, 307, 32000, 32001, 32004, 32008, 32015}
FAILURES = (KeyError, OSError, RuntimeError, TypeError, ValueError)


def corner(dataset, is_last):
    space = dataset.get_space()
    if dataset.shape:
        space.select_hyperslab(tuple((size - 1) * is_last for size in dataset.shape), (1,) * dataset.rank)
    return space


def carry(dataset, _):
    """Gives the last element the value of the first."""
    one, datatype = h5py.h5s.create_simple((1,)), dataset.get_type()
    element = np.zeros(max(datatype.get_size(), 64), "u1")
    dataset.read(one, corner(dataset, False), element, datatype)
    dataset.read(one, corner(dataset, True), element.copy(), datatype)
    dataset.write(one, corner(dataset, True), element, datatype)


def resize(dataset, change):
    dataset.set_extent((dataset.shape[0] + int(change), *dataset.shape[1:]))


def annotate(found, count):
    for number in range(int(count)):
        h5py.HLObject(found).attrs[f"added {TURN} {number}"] = "text" * number


def fill(group, count):
    group = h5py.Group(group)
    group.create_dataset(f"added {TURN}/data", data=np.arange(999, dtype="i4"), chunks=(50,), compression="gzip")
    for number in range(int(count)):
        group[f"added {TURN} {number}"] = h5py.SoftLink("added")


STEPS = {
    "carry": carry,
    "resize": resize,
    "annotate": annotate,
    "forget": lambda found, name: h5py.h5a.delete(found, bytes.fromhex(name)),
    "fill": fill,
    "move": lambda group, name: group.links.move(bytes.fromhex(name), group, b"moved %d" % TURN),
    "unlink": lambda group, name: group.unlink(bytes.fromhex(name)),
}


def spread(items, count):
    return items[:: len(items) // count + 1]


def is_changeable(dataset):
    options = dataset.get_create_plist()
    filters = {options.get_filter(number)[0] for number in range(options.get_nfilters())}
    is_inside = options.get_layout() != h5py.h5d.VIRTUAL and not options.get_external_count()
    is_small = dataset.shape is not None and 0 < np.prod(dataset.shape, dtype=float) < 1e9
    return is_inside and is_small and filters <= BUILT_IN


def has_references(file, name):
    found = h5py.h5o.open(file, name)
    holders = [h5py.h5a.open(found, index=number) for number in range(h5py.h5a.get_num_attrs(found))]
    holders += [found] if isinstance(found, h5py.h5d.DatasetID) else []
    return any(holder.get_type().detect_class(h5py.h5t.REFERENCE) for holder in holders)


def edit(path):
    def step(verb, name, argument=""):
        try:
            STEPS[verb](h5py.h5o.open(file, name), argument)
            print(f"{path}\t{verb} {name.hex()}\t{argument}")
        except FAILURES:
            pass

    options = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    options.set_fclose_degree(h5py.h5f.CLOSE_STRONG)
    file, names, links = h5py.h5f.open(os.fsencode(path), h5py.h5f.ACC_RDWR, options), [b"."], []
    h5py.h5o.visit(file, names.append)
    file.links.visit(links.append)
    is_referred_to = "refer" in path or any(has_references(file, name) for name in names)
    groups = [name for name in names if h5py.h5o.get_info(file, name).type == h5py.h5o.TYPE_GROUP]
    for name in spread([name for name in names if h5py.h5o.get_info(file, name).type == h5py.h5o.TYPE_DATASET], 12):
        dataset = h5py.h5d.open(file, name)
        if is_changeable(dataset):
            if dataset.get_create_plist().get_layout() == h5py.h5d.CHUNKED:
                if dataset.get_space().get_simple_extent_dims(True)[0] >= dataset.shape[0] + 3:
                    step("resize", name, 3)
                step("resize", name, -1)
            step("carry", name)
        dataset.close()
    for number, name in enumerate(spread(names, 8)):
        attributes = []
        h5py.h5a.iterate(h5py.h5o.open(file, name), attributes.append)
        step("annotate", name, 1 if number % 3 else 10)
        for attribute in spread(sorted(attributes), 2):
            step("forget", name, attribute.hex())
    for name in spread(groups, 3):
        step("fill", name, 10)
    # What a reference to a deleted object leads to depends on who has reused the space.
    doomed = [b"added %d 3" % TURN] if is_referred_to else links[1::3]
    for name in spread(doomed, 4)[::-1]:
        step("unlink", b".", name.hex())
    for name in [name for name in links[:1] if name in names]:
        step("move", b".", name.hex())
    h5py.h5f.flush(file)
    file.close()


for each in sys.stdin.read().splitlines():
    # A file that fails halfway must not spoil the library for the next.
    if os.fork() == 0:
        try:
            edit(each)
            print(f"{each}\tclosed \t", flush=True)
        except FAILURES:
            pass
        os._exit(0)
    os.wait()

"""libhdf5's side of the model test: makes files, runs steps on them, and describes them."""

import ctypes
import sys
from pathlib import Path

import h5py
import numpy as np

LIB = ctypes.CDLL(h5py.h5p.__file__)


def hid(of):
    return ctypes.c_int64(of.id)


def group_options(options, kind):
    options.set_link_creation_order([0, 1, 3][kind % 3])
    options.set_attr_creation_order([0, 1, 3][kind % 3])
    if kind >= 3:
        LIB.H5Pset_link_phase_change(hid(options), 3, 2)
        options.set_attr_phase_change(3, 2)
    return options


def access(low, high):
    options = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    options.set_libver_bounds(low, high)
    return options


def create(path, low, high, max_list):
    options = h5py.h5p.create(h5py.h5p.FILE_CREATE)
    if max_list >= 0:
        # The model has the indexes but shares nothing, which keeps it clear of libhdf5's faults in sharing.
        least = 1 << 30 if "pure" in path.name else 0
        LIB.H5Pset_shared_mesg_nindexes(hid(options), 2)
        LIB.H5Pset_shared_mesg_index(hid(options), 0, 1 << 3 | (1 << 5 | 1 << 11 if max_list == 50 else 1 << 1), least)
        LIB.H5Pset_shared_mesg_index(hid(options), 1, 1 << 12, least + 50)
        LIB.H5Pset_shared_mesg_phase_change(hid(options), max_list, max_list // 2)
    h5py.h5f.create(bytes(path), fcpl=options, fapl=access(low, high)).close()


def step(root, verb, path, name, number):
    options = h5py.h5p.create(h5py.h5p.LINK_CREATE)
    values = np.full(number, number % 251, "u1")
    if verb == b"group":
        made = group_options(h5py.h5p.create(h5py.h5p.GROUP_CREATE), number)
        h5py.h5g.create(root.id, path, gcpl=made)
    elif verb == b"type":
        h5py.h5t.STD_U8LE.copy().commit(root.id, path)
    elif verb == b"hard":
        root.id.links.create_hard(path, root.id, name)
    elif verb == b"soft":
        root.id.links.create_soft(path, b"/" + b"s" * number)
    elif verb == b"external":
        root.id.links.create_external(path, b"absent.h5", name)
    elif verb == b"unlink":
        root.id.unlink(path)
    elif verb == b"move":
        root.id.links.move(path, root.id, name, lcpl=options)
    elif verb == b"comment":
        root.id.set_comment(path, b"c" * number)
    elif verb == b"dataset":
        create_dataset(root, path, number)
    elif verb in (b"put", b"resize"):
        dataset_step(h5py.Dataset(h5py.h5d.open(root.id, path)), verb, number)
    elif verb == b"copy":
        h5py.h5d.open(root.id, name).close()
        if h5py.h5o.get_info(root.id, name).num_attrs:
            # libhdf5 can crash in copying dense attributes.
            raise KeyError(name)
        h5py.h5o.copy(root.id, name, root.id, path)
    else:
        attribute_step(root, h5py.h5o.open(root.id, path), verb, name, number, values)


def create_dataset(root, path, kind):
    """Contiguous, or with fixed, growing or filtered chunks."""
    options = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    options.set_fill_time(h5py.h5d.FILL_TIME_ALLOC)
    if kind > 0:
        options.set_chunk((7, 5))
    if kind > 2:
        options.set_deflate(1)
    endless = h5py.h5s.UNLIMITED
    space = h5py.h5s.create_simple((40, 12), [(40, 12), (60, 12), (endless, 12), (endless, endless)][kind])
    h5py.h5d.create(root.id, path, h5py.h5t.STD_U8LE, space, options)


def dataset_step(dataset, verb, number):
    if verb == b"resize":
        dataset.resize((number, 12))
    else:
        dataset[number % len(dataset) :, number % 12 :] = number


def attribute_step(root, owner, verb, name, number, values):
    if verb in (b"bytes", b"typed"):
        datatype = h5py.h5t.open(root.id, b"byte") if verb == b"typed" else h5py.h5t.STD_U8LE
        h5py.h5a.create(owner, name, datatype, h5py.h5s.create_simple((number,))).write(values)
    elif verb == b"text":
        text = np.array("t" * number, h5py.string_dtype())
        datatype = h5py.h5t.py_create(text.dtype, logical=True)
        h5py.h5a.create(owner, name, datatype, h5py.h5s.create(h5py.h5s.SCALAR)).write(text)
    elif verb == b"write":
        attribute = h5py.h5a.open(owner, name)
        attribute.write(np.full(attribute.shape[0], number % 251, "u1"))
    elif verb == b"rename":
        # libhdf5 would take a name that is in use in dense storage, or lose the index by creation order.
        info = h5py.h5o.get_info(owner)
        if h5py.h5a.exists(owner, b"k%d" % number) or not h5py.h5a.exists(owner, name) or info.meta_size.attr.heap_size:
            raise KeyError(name)
        h5py.h5a.rename(owner, name, b"k%d" % number)
    else:
        h5py.h5a.delete(owner, name)


def run(path, low, high, steps):
    outcomes = ""
    with h5py.File(h5py.h5f.open(bytes(path), h5py.h5f.ACC_RDWR, access(low, high))) as file:
        root = file["/"]
        for line in steps.read_bytes().splitlines():
            verb, where, name, number = line.split()
            try:
                step(root, verb, where, name, int(number))
                outcomes += "+"
            except (KeyError, ValueError, OSError, RuntimeError, IndexError, TypeError):
                outcomes += "-"
    steps.with_suffix(".outcomes").write_text(outcomes)


def describe_object(root, path):
    found = root[path]
    line = f"links={h5py.h5o.get_info(found.id).rc} comment={len(root.id.get_comment(path.encode()))}"
    for name in found.attrs:
        value = found.attrs[name]
        line += f" {name}={len(value)}" + ("" if isinstance(value, str) else f":{value.sum()}")
    if isinstance(found, h5py.Dataset):
        line += f" {found.size}:{(found[...].ravel() * np.arange(found.size)).sum()}"
    return line + (" " + ",".join(found) if isinstance(found, h5py.Group) else "")


def describe(path):
    lines = []

    def note(name, link):
        if isinstance(link, h5py.HardLink):
            lines.append(f"{name} {describe_object(root, name)}")
        else:
            lines.append(f"{name} -> {link.path}")

    with h5py.File(path) as file:
        root = file["/"]
        lines.append(describe_object(root, "."))
        root.visititems_links(note)
    path.with_suffix(".txt").write_text("\n".join(lines))


for order in sys.argv[1:]:
    verb, path, *numbers = order.split("|")
    if verb == "create":
        create(Path(path), *map(int, numbers))
    elif verb == "run":
        run(Path(path), int(numbers[0]), int(numbers[1]), Path(numbers[2]))
    else:
        describe(Path(path))

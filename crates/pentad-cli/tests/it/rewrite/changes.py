"""One random change to a file is found, and nothing else is."""

import random
import shutil

import h5py
import numpy as np
from tools import findings

RECORD = np.dtype([("id", ">u2"), ("at", "f4", (3,)), ("inner", [("tag", "S4"), ("mass", "f8")])])
COLOURS = h5py.enum_dtype({"red": 0, "green": 1, "blue": 2}, basetype="i1")
NUMBERS = ["i1", ">i2", "u4", "i8", "u8", "f2", ">f4", "f8", "g"]
TYPES = [*NUMBERS, "S7", RECORD, COLOURS, h5py.string_dtype(), h5py.vlen_dtype("i2")]
SHAPES = [(1,), (977,), (40, 31), (6, 7, 9)]
LAYOUTS = [{}, {"chunks": True}, {"compression": "gzip"}, {"compression": "lzf", "shuffle": True}]


def values(dtype, shape):
    dtype, data = np.dtype(dtype), np.zeros(shape, dtype)
    if dtype.hasobject:
        for index in np.ndindex(shape):
            data[index] = "text" if h5py.check_string_dtype(dtype) else np.arange(3, dtype="i2")
    elif not dtype.names:
        data[...] = (np.arange(data.size) % 2).reshape(shape)
    return data


def change(data, index, chance):
    """Changes one value of an element, and returns its field."""
    if data.dtype.names:
        field, view, value = chance.choice(
            [
                ("id", data["id"], 9),
                ("at[1]", data["at"][..., 1], 0.5),
                ("inner.tag", data["inner"]["tag"], b"x"),
                ("inner.mass", data["inner"]["mass"], 1e-300),
            ]
        )
        view[index] = value
        return field
    if h5py.check_vlen_dtype(data.dtype) == np.dtype("i2"):
        data[index] = np.array([0, 1, 3], "i2")
        return "[2]"
    if data.dtype.kind == "f":
        data[index] = np.nextafter(data[index], data.dtype.type(9))
    else:
        data[index] = "test" if data.dtype.kind in "OS" else 2
    return None


def write(dataset, data):
    dataset.id.write(h5py.h5s.ALL, h5py.h5s.ALL, data)


def build(chance):
    with h5py.File("a.h5", "w") as file:
        groups, datasets = [file, file.create_group("g"), file.create_group("g/h", track_order=True)], []
        for number, dtype in enumerate([*TYPES, "f8", "u2"]):
            shape = chance.choice(SHAPES) if number < len(TYPES) else (300, 500)
            dataset = chance.choice(groups).create_dataset(f"d{number}", shape, dtype, **chance.choice(LAYOUTS))
            write(dataset, values(dtype, shape))
            datasets.append((dataset.name, dtype))
            chance.choice([dataset, *groups]).attrs.create(f"a{number}", values(dtype, (2, 3)), dtype=dtype)
        file["g/soft"], file["outside"] = h5py.SoftLink("/g/h"), h5py.ExternalLink("other.h5", "/x")
        owners = [group.name for group in groups] + [name for name, _ in datasets]
        return datasets, [(owner, name) for owner in owners for name in file[owner].attrs]


def spoil(file, datasets, attributes, chance):
    """Makes a change, and returns its path, attribute, outcome and place."""
    what = chance.choice(["element"] * 6 + ["attribute"] * 3 + ["drop attribute", "link", "drop link"])
    if what == "element":
        path, dtype = chance.choice(datasets)
        data = values(dtype, file[path].shape)
        index = [chance.choice([0, size - 1, chance.randrange(size)]) for size in data.shape]
        field = change(data, tuple(index), chance)
        write(file[path], data)
        return path, None, "different", (index, field)
    if what.endswith("attribute"):
        path, name = chance.choice(attributes)
        if what == "drop attribute":
            del file[path].attrs[name]
            return path, name, "only in first", None
        dtype = datasets[int(name[1:])][1]
        data, index = values(dtype, (2, 3)), [chance.randrange(2), chance.randrange(3)]
        field = change(data, tuple(index), chance)
        file[path].attrs.create(name, data, dtype=dtype)
        return path, name, "different", (index, field)
    path, link = chance.choice([("/g/soft", h5py.SoftLink("/g")), ("/outside", h5py.ExternalLink("other.h5", "/y"))])
    del file[path]
    if what == "drop link":
        return path, None, "only in first", None
    file[path] = link
    return path, None, "different", None


def one_change_is_caught_at_its_place():
    for seed in range(4):
        chance = random.Random(seed)
        datasets, attributes = build(chance)
        shutil.copy("a.h5", "b.h5")
        assert findings() == []
        for _ in range(15):
            shutil.copy("a.h5", "b.h5")
            with h5py.File("b.h5", "r+") as file:
                expected = spoil(file, datasets, attributes, chance)
            (found,) = findings()
            first = found.get("first")
            place = first and (first["position"], first.get("field"))
            assert (found["paths"][0], found.get("attribute"), found["outcome"], place) == expected, (seed, found)
            assert found.get("count", 1) == 1

"""libhdf5's side of the tests of copying: a file with one of everything, and a description that ignores addresses."""

import h5py
import numpy as np


def make(path):
    with h5py.File(path + ".other", "w") as f:
        f["far"] = [4, 5]
    with h5py.File(path, "w", libver="latest") as f:
        f["outside"] = [9]
        g = f.create_group("g", track_order=True)
        g["type"] = np.dtype([("a", ">i2"), ("b", "f8", (2,))])
        g["type"].attrs.create("own", np.zeros(1, g["type"].dtype), dtype=g["type"])
        g.create_dataset("typed", (3,), g["type"]).attrs.create("a", np.ones(1, g["type"].dtype), dtype=g["type"])
        packed = g.create_dataset("packed", data=np.arange(900).reshape(30, 30), chunks=(7, 4), compression="gzip")
        g.create_dataset("sparse", (1 << 24,), "u2", chunks=(5,), fillvalue=3, maxshape=(None,))[1 << 23] = 1
        g.create_dataset("plugin", (4,), "u1", chunks=(4,), compression=40000, allow_unknown_filter=True)
        g["plugin"].id.write_direct_chunk((0,), b"opaque")
        words = g.create_dataset("words", (900,), h5py.string_dtype(), chunks=(4,), compression="gzip", fillvalue="?")
        words[3:6] = ["a", "", "ccc"]
        g.create_dataset("ragged", (2,), h5py.vlen_dtype("i4"))[0] = [1, 2, 3]
        g["scalar"], g["null"], g["plain"] = 1.5, h5py.Empty("f4"), np.arange(300_000)
        g.create_dataset("unwritten", (1000,), "f4", track_times=True)
        options = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        options.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        g.create_dataset("early", (5,), "i4", chunks=(2,), fillvalue=6, dcpl=options)[0] = 1
        g.create_dataset("refs", (3,), h5py.ref_dtype)[:2] = [f["outside"].ref, g.create_group("later").ref]
        g.create_dataset("regions", (1,), h5py.regionref_dtype)[0] = packed.regionref[2:4, 5]
        g["x"] = np.arange(30)
        packed.dims[0].attach_scale(g["x"])
        g["later/deep/loop"], g["twin"] = g, packed
        g["soft"], g["nowhere"] = h5py.SoftLink("/outside"), h5py.SoftLink("/absent")
        g["external"] = h5py.ExternalLink(path + ".other", "far")
        g["later"].attrs["large"], g.attrs["z"], g.attrs["text"] = np.arange(10_000), 1, "words"
        g.id.set_comment(b"packed", b"a comment")


def plain(file, value):
    if isinstance(value, h5py.Reference):
        region = file[value][value].tolist() if value and isinstance(value, h5py.RegionReference) else None
        return (str(getattr(file[value], "shape", "group")), region) if value else None
    if isinstance(value, np.ndarray | np.void) and value.dtype.hasobject:
        return [plain(file, item) for item in (value.flat if value.shape else value)]
    return value.tobytes() if isinstance(value, np.ndarray) else str(value)


def content(found):
    if found.name.endswith("plugin"):
        return found.id.read_direct_chunk((0,))
    if found.name.endswith("refs") and found.file.id.get_create_plist().get_sizes()[0] < 8:
        return "libhdf5 leaves the upper half of these unset"
    if found.name.endswith("sparse"):
        return found[(1 << 23) - 1 : (1 << 23) + 1].tolist(), found.id.get_num_chunks()
    return plain(found.file, found[()]), found.chunks, found.compression, found.id.get_space_status()


def describe(group):
    """What each link below `group` leads to."""
    found = {}

    def note(name, link):
        if not isinstance(link, h5py.HardLink):
            found[name] = link.path
            return
        item = group[name]
        info = h5py.h5o.get_info(item.id)
        found[name] = [info.rc, info.ctime, group.id.get_comment(name.encode())]
        found[name] += [(key, plain(item.file, value)) for key, value in item.attrs.items()]
        if isinstance(item, h5py.Dataset):
            found[name] += [item.dtype, item.shape, item.maxshape, item.id.get_type().committed(), content(item)]
        elif isinstance(item, h5py.Group):
            found[name] += list(item)

    group.visititems_links(note)
    return found


def differences(first, second):
    """The paths at which two groups differ."""
    first, second = describe(first), describe(second)
    return sorted(name for name in {*first, *second} if first.get(name) != second.get(name))

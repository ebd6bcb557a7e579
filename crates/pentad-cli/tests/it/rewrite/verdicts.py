"""Verdicts that diff must reach.

Each case is: what it shows, the content of /d in each file, options, and the right exit status
(0 same, 1 different, 2 error).
"""

import h5py
import numpy as np
from tools import pentad

INF, NAN = np.inf, np.nan


def typed(values, dtype):
    return np.array(values, dtype)


def made(*args, **options):
    return lambda file: file.create_dataset("d", *args, **options)


def tagged(**attributes):
    return lambda file: file.create_dataset("d", data=[1]).attrs.update(attributes)


def ragged(*rows):
    def fill(file):
        data = file.create_dataset("d", (len(rows),), h5py.vlen_dtype("i4"))
        for i, row in enumerate(rows):
            data[i] = row

    return fill


def record(**fields):
    return typed([tuple(fields.values())], [(name, "i4") for name in fields])


def labelled(codes, **labels):
    return made(data=codes, dtype=h5py.enum_dtype(labels, basetype="u1"))


CASES = [
    ("equal", [1, 2, 3], [1, 2, 3], "", 0),
    ("one value", [1, 2, 3], [1, 2, 4], "-q", 1),
    ("other length", [1, 2, 3], [9, 9, 9, 9], "-q", 1),
    ("other rank", np.zeros(4), np.zeros((2, 2)), "", 1),
    ("integer and float, other values", [1, 2], [7.0, 8.0], "", 1),
    ("integer and float, same values", [1, 2], [1.0, 2.0], "", 0),
    ("signed and unsigned, other values", typed([-1], "i4"), typed([2**32 - 1], "u4"), "", 1),
    ("width and byte order only", typed([1, 2], ">i2"), typed([1, 2], "<i8"), "", 0),
    ("never written and data", made((3,), "i4"), typed([1, 2, 3], "i4"), "", 1),
    ("never written, other fill", made((3,), "i4", fillvalue=1), made((3,), "i4", fillvalue=2), "", 1),
    ("both of length zero", np.zeros(0), np.zeros(0), "", 0),
    ("dataset and group", [1], lambda file: file.create_group("d"), "", 1),
    ("fixed and variable string, other text", typed([b"abc"], "S3"), ["xyz"], "", 1),
    ("attribute of another shape", tagged(t=[1, 2]), tagged(t=[1, 2, 3]), "", 1),
    ("ragged row is a prefix", ragged([1, 2], [5]), ragged([1, 2, 3], [5]), "", 1),
    ("fields match by name, other values", record(x=1, y=2), record(y=1, x=2), "", 1),
    ("fields match by name, same values", record(x=1, y=2), record(y=2, x=1), "", 0),
    ("extra field", record(x=1), record(x=1, y=2), "", 1),
    ("same code, other label", labelled([0], R=0, G=1), labelled([0], G=0, R=1), "", 1),
    ("NaN on both sides", [NAN], [NAN], "", 0),
    ("NaN and a number", [NAN], [1.0], "-d 0.1", 1),
    ("tiny values, relative", [1e-20], [5e-17], "-p 0.01", 1),
    ("opposite infinities, relative", [INF], [-INF], "-p 0.1", 1),
    ("integer extremes, absolute", typed([2**31 - 1], "i4"), typed([-(2**31)], "i4"), "-d 5", 1),
    ("unsigned extremes, relative", typed([2**64 - 1], "u8"), typed([1], "u8"), "-p 0.1", 1),
    ("relative to the first file", [111.0], [100.0], "-p 0.1", 0),
    ("either tolerance suffices", [0.0, 1000.0], [1e-9, 1000.1], "-d 1e-6 -p 1e-3", 0),
    ("tolerance is not a number", [1.0], [1.5], "-d abc", 2),
    ("one attribute excluded", tagged(t=1, u=5), tagged(t=2, u=5), "--exclude-attribute /d/t", 0),
    ("zeros of both signs", [0.0], [-0.0], "", 0),
    ("integer that no float holds", [2**53 + 1], [2.0**53], "", 1),
    ("the same, within one", [2**53 + 1], [2.0**53], "-d 1", 0),
    ("difference past the largest float", [1e308], [-1e308], "-p 2", 0),
    ("extended precision", typed([1], "g") + np.finfo("g").eps, [1.0], "", 1),
    ("NaNs with other bits", [NAN], [-NAN], "-N", 1),
    ("less than epsilon", [1e-20], [2e-20], "--use-system-epsilon", 0),
    ("fixed and variable string, same text", typed([b"abc"], "S9"), ["abc"], "", 0),
    ("same label, other code", labelled([0], R=0, G=1), labelled([1], G=0, R=1), "", 0),
    ("never written and its fill", made((3,), "i4", fillvalue=7), [7, 7, 7], "", 0),
    ("never filled and zeros", made((3,), "i4", fillvalue=7, fill_time="never"), [0, 0, 0], "", 0),
    ("null and scalar", h5py.Empty("i4"), 0, "", 1),
    ("opaque with another tag", *(typed([1], h5py.opaque_dtype(f"M8[{unit}]")) for unit in ["s", "ms"]), "", 1),
    ("other length, ignored", [1, 2], [1], "--ignore-not-comparable", 0),
    ("other value, not ignored", [1], [2.0], "--ignore-not-comparable", 1),
    ("attribute on one side", tagged(t=1), tagged(), "", 1),
    ("all attributes excluded", tagged(t=1), tagged(u=2), "--exclude-attribute /d", 0),
    ("another attribute excluded", tagged(t=1, u=5), tagged(t=2, u=5), "--exclude-attribute /d/u", 1),
    ("path excluded", [1], [2], "--exclude-path d", 0),
    ("negative tolerance", [1], [1], "-d -1", 2),
    ("tolerance is NaN", [1], [2], "-p nan", 2),
    ("quiet and verbose", [1], [1], "-q -v", 2),
]


def every_case_holds():
    wrong = []
    for title, first, second, options, expected in CASES:
        for path, content in [("a.h5", first), ("b.h5", second)]:
            with h5py.File(path, "w") as file:
                content(file) if callable(content) else file.create_dataset("d", data=content)
        status = pentad(f"diff {options} a.h5 b.h5", status=None).returncode
        if status != expected:
            wrong.append(f"{title}: exit {status}, expected {expected}")
    assert not wrong, wrong

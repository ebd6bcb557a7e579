"""What diff prints, and how it ends."""

import subprocess

import h5py
import numpy as np
from tools import PENTAD, findings, pentad


def both():
    """Each of the two files, open for writing, with its number."""
    for side, name in enumerate(["a.h5", "b.h5"]):
        with h5py.File(name, "w") as file:
            yield side, file


def tables_name_fields_and_tell_values_apart():
    dtype = [("x", "f8"), ("name", "S8"), ("n", "i4")]
    for side, file in both():
        file["d"] = np.array([(1 + side * 1e-12, b"same", 4), (2, [b"north", b"no\x1bth"][side], 5 - 9 * side)], dtype)
    assert [line.rstrip() for line in pentad("diff -r --summary a.h5 b.h5", status=1).stdout.splitlines()] == [
        "dataset: </d> and </d>",
        "size:           [2]           [2]",
        "position        d               d               difference",
        "-" * 60,
        "[ 0 ]          1               1.000000000001  1.00009e-12     x",
        '[ 1 ]          "north"         "no\\x1bth"                      name',
        "[ 1 ]          5               -4              9               n",
        "3 differences found",
        "  first difference at [ 0 ] in x: 1 and 1.000000000001",
        "  largest absolute difference 9 at [ 1 ] in n: 5 and -4",
        "  largest relative difference 1.8 at [ 1 ] in n: 5 and -4",
    ]
    assert pentad("diff -q a.h5 b.h5", status=1).stdout == ""


def links_and_references():
    for side, file in both():
        file.create_group("padding" * side + "g")
        file["w"], file["x"], file["y"], file["z"] = [1, 2, 3], [1, 2, 3], [1, 2, 3], [side]
        file["loop/self"], file["loop/soft"] = file["/"], h5py.SoftLink("/loop")
        file["alias"], file["dangling"] = h5py.SoftLink(["/x", "/w"][side]), h5py.SoftLink(f"/none{side}")
        file["same"], file["moved"], file["to z"] = file["x"].ref, file["xy"[side]].ref, file["z"].ref
        file["region"] = file["x"].regionref[side:2]
    excluded = ["--exclude-path", "g", "--exclude-path", "paddingg"]
    paths = [it["paths"][0] for it in findings(*excluded)]
    assert paths == ["/alias", "/dangling", "/moved", "/region", "/z"]
    paths = [it["paths"][0] for it in findings(*excluded, "--follow-symlinks", "--exclude-path", "z")]
    assert paths == ["/moved", "/region"]
    assert findings("moved") == [] and len(findings("to z")) == 1
    assert "dangling" in pentad("diff --follow-symlinks --no-dangling-links a.h5 b.h5", status=2).stderr


def errors_are_never_the_same():
    for side, file in both():
        data = file.create_dataset("broken", data=np.arange(1000), compression="gzip", chunks=(1000,))
        if side:
            data.id.write_direct_chunk((0,), b"not deflate")
        file["later"] = np.arange(100_000) + side
    run = pentad("diff a.h5 b.h5", status=2)
    assert "b.h5: </broken>" in run.stderr and "100000 differences found" in run.stdout
    assert "absent" in pentad("diff a.h5 b.h5 absent", status=2).stderr
    assert "c.h5" in pentad("diff -q a.h5 c.h5", status=2).stderr
    # A reader that leaves early changes no verdict.
    for options, status in [("-r a.h5 b.h5 later", 1), ("-v a.h5 a.h5", 0)]:
        child = subprocess.Popen([PENTAD, "diff", *options.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", status)


def unwritten_space_is_not_walked():
    for side, file in both():
        for name, fill in [("same fill", 0), ("other fill", side)]:
            data = file.create_dataset(name, (2**24, 2**24), "i1", chunks=(64, 32 + 16 * side), fillvalue=fill)
            data[0, 0], data[10**7, 5] = 1, 3 + side
        file.create_dataset("blank", (2**50,), "i1")
    other, same = findings()
    assert (same["count"], same["first"]["position"]) == (1, [10**7, 5])
    assert (other["count"], other["first"]["position"]) == (2**48 - 1, [0, 1])
    assert [row["position"] for row in findings("-r", "-n", 2, "other fill")[0]["differences"]] == [[0, 1], [0, 2]]


def large_ragged_rows_are_read_in_parts():
    for side, file in both():
        data = file.create_dataset("d", (7,), h5py.string_dtype())
        for row in range(7):
            data[row] = "x" * 3_000_000 if row % 3 else f"{side}"
    assert [row["position"] for row in findings("-r")[0]["differences"]] == [[0], [3], [6]]
    assert findings()[0]["count"] == 3

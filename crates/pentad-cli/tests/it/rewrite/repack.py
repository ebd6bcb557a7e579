"""repack stores as asked, and loses nothing."""

import os
import pathlib

import h5py
import numpy as np
from tools import pentad

GRID = np.arange(200 * 300, dtype=">i4").reshape(200, 300)


def make(**options):
    with h5py.File("in é.h5", "w", **options) as file:
        file["type"] = np.dtype([("to", h5py.ref_dtype), ("n", "i8")])
        grid = file.create_dataset("g/grid", data=GRID, chunks=(200, 7), compression="lzf", maxshape=(None, 300))
        file["g/up"], file["twin"], file["soft"] = file["/"], grid, h5py.SoftLink("/g/grid")
        file["rows"], file["one"], file["none"], file["words"] = np.arange(200.0), 1, np.zeros(0), ["a", "bc"]
        file["rows"].make_scale("rows")
        grid.dims[0].attach_scale(file["rows"])
        file.create_dataset("records", (1,), file["type"])[0] = (file["g"].ref, 3)
        file.attrs["corner"] = grid.regionref[:2, 1:3]
        file.create_dataset("sparse", (10**9,), "u1", chunks=(1000,), fillvalue=5)[77] = 1


def repack(options):
    pentad(f"repack {options}", "in é.h5", "out.h5")
    pentad("diff", "in é.h5", "out.h5")
    pentad("check out.h5")
    file = h5py.File("out.h5")
    grid = file["g/grid"]
    assert (grid[...] == GRID).all() and file["twin"] == grid and file["g/up"] == file["/"]
    assert grid.dims[0]["rows"] == file["rows"] and h5py.h5ds.is_attached(grid.id, file["rows"].id, 0)
    assert file[file["records"][0]["to"]] == file["g"] and file["records"].id.get_type().committed()
    assert grid[file.attrs["corner"]].tolist() == [[1, 2], [301, 302]]
    assert file["sparse"].id.get_num_chunks() == 1 and file["sparse"][76:78].tolist() == [5, 1]
    return file


def stores_as_asked_and_keeps_the_rest():
    make()
    with repack("") as file, h5py.File("in é.h5") as old:
        assert file["twin"].id.read_direct_chunk((0, 7)) == old["twin"].id.read_direct_chunk((0, 7))
    with repack("-f SHUF -f GZIP=2 -f rows:NONE -l twin:CHUNK=9x300") as file:
        grid = file["twin"]
        assert (grid.chunks, grid.shuffle, grid.compression_opts, grid.maxshape) == ((9, 300), True, 2, (None, 300))
        assert file["rows"].chunks is None and file["words"].compression == "gzip"
    pathlib.Path("rules").write_text("-l g/grid:CONTI\n-l rows:COMPA")
    with repack("-n -e rules") as file:
        assert (file["twin"].chunks, file["twin"].dtype) == (None, np.dtype("i4"))
        assert file["rows"].id.get_create_plist().get_layout() == h5py.h5d.COMPACT
    assert "stored as before" in pentad("repack -l twin:CHUNK=5", "in é.h5", "out.h5").stderr
    assert "GZIP" in pentad("repack -v -f GZIP=1", "in é.h5", "out.h5").stdout.split("/g/grid")[0].splitlines()[-1]


def moves_many_boxes_at_once():
    values = np.arange(1500 * 1001, dtype="u4").reshape(1500, 1001)
    with h5py.File("in.h5", "w") as file:
        file["plain"] = values
        file.create_dataset("tiles", data=values, chunks=(70, 90), fletcher32=True)
        for number in range(70):
            file[f"small/{number}"] = values[number]
    for options in ["", "-f NONE -l tiles:CHUNK=11x1001", "-l CONTI", "-f SHUF"]:
        pentad(f"repack {options} in.h5 out.h5")
        with h5py.File("out.h5") as file:
            assert (file["plain"][...] == values).all() and (file["tiles"][...] == values).all()
            assert all((file[f"small/{number}"][...] == values[number]).all() for number in range(70))


def never_loses_a_file():
    with h5py.File("in.h5", "w") as file:
        data = file.create_dataset("d", (4,), "u1", chunks=(4,), compression=40000, allow_unknown_filter=True)
        data.id.write_direct_chunk((0,), b"secret")
    pathlib.Path("out.h5").write_text("precious")
    os.chmod("out.h5", 0o600)
    os.symlink("in.h5", "soft.h5")
    os.link("in.h5", "hard.h5")
    before = {path: path.read_bytes() for path in pathlib.Path().iterdir()}
    for name in ["in.h5", "./in.h5", "soft.h5", "hard.h5"]:
        assert "overwrite the input" in pentad("repack in.h5", name, status=1).stderr
    assert "40000" in pentad("repack -f NONE in.h5 out.h5", status=1).stderr
    for options in ["-f absent:GZIP=1", "-f GZIP=10", "-f UD=40001,0,0", "-l CHUNK=0", "-u in.h5 -b 512", "--high=0"]:
        pentad(f"repack {options} in.h5 out.h5", status=1)
    assert before == {path: path.read_bytes() for path in pathlib.Path().iterdir()}

    pentad("repack in.h5 out.h5")
    assert os.stat("out.h5").st_mode & 0o777 == 0o600
    with h5py.File("out.h5", "r+") as file:
        assert file["d"].id.read_direct_chunk((0,)) == (0, b"secret")
        assert "in use" in pentad("repack in.h5 out.h5", status=1).stderr


def shapes_the_file():
    make(userblock_size=512)
    with open("in é.h5", "r+b") as file:
        file.write(b"a header")
    with repack("--low=0 -a 4096 -t 1000") as file:
        assert file.id.get_create_plist().get_version()[0] == 0 and file["rows"].id.get_offset() % 4096 == 0
    assert pathlib.Path("out.h5").read_bytes().startswith(b"a header\0")
    pathlib.Path("block").write_text("another")
    with repack("-L -u block -b 8K -S PAGE -G 8K -P 1 -s 10 -c 2 -d 1") as file:
        creation = file.id.get_create_plist()
        assert creation.get_file_space_strategy()[:2] == (h5py.h5f.FSPACE_STRATEGY_PAGE, True)
        assert (file.userblock_size, creation.get_file_space_page_size()) == (8192, 8192)
    assert pathlib.Path("out.h5").read_bytes().startswith(b"another\0")
    with repack("-M 100K") as file:
        assert all(h5py.h5o.get_info(file[name].id).addr < 102400 for name in file)
        assert file["twin"].id.get_chunk_info(0).byte_offset >= 102400

    with h5py.File("links.h5", "w") as file:
        file["good"], file["bad"] = h5py.ExternalLink("in é.h5", "/rows"), h5py.ExternalLink("absent.h5", "/")
    for options, names in [("--merge", ["bad", "good"]), ("--prune", []), ("--merge --prune", ["good"])]:
        pentad(f"repack {options} links.h5 out.h5")
        with h5py.File("out.h5") as file:
            assert [name for name in file if name[0] != "~"] == names
            assert not names or file["good"].file == file

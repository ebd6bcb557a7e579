"""`half.py write|read CASE FILE SHAPE`: one half of one case through h5py or netCDF4.

It prints its seconds, its digest and its peak megabytes. `cases.rs` does the same work on the same data.
"""

import os
import subprocess
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import netCDF4
import numpy as np

Array = np.ndarray[Any, Any]
Half = Callable[[], None]

DIRECTION, CASE, PATH, SHAPE = sys.argv[1:]
PERCENT = int(os.environ["PENTAD_BENCH_PERCENT"])
seconds, digest = 0.0, 0


def mix(x: Any) -> Array:
    mixed = np.atleast_1d(x).astype(np.uint64)
    mixed = (mixed ^ mixed >> 31) * 0x9E3779B97F4A7C15 + 1
    mixed = (mixed ^ mixed >> 29) * 0xD6E8FEB86659FD93
    return mixed ^ mixed >> 32


def sized(size: int) -> int:
    return size * (70 + int(mix(int(SHAPE) * 1_000_003 + size)[0]) % 61) // 100 if int(SHAPE) else size


def scaled(size: int) -> int:
    return max(sized(size) * PERCENT // 100, 1)


ROWS, WIDTH, CHUNK = scaled(2048), sized(4096), sized(256)
CHUNKS = (min(CHUNK, ROWS), CHUNK)


def grid(kind: str = "noisy") -> Array:
    values = np.empty(ROWS * WIDTH, np.float32)
    for start in range(0, len(values), 1 << 16):
        index = np.arange(start, min(start + (1 << 16), len(values)), dtype=np.uint64)
        wave, noise = 280 + np.abs(index % 4096 - 2048.0) / 64, mix(index)
        if kind == "sparse":
            values[index] = np.where(noise % 50 == 0, wave, 0)
        else:
            values[index] = wave + (noise % 16384 / 32768 if kind == "noisy" else noise % 8 / 16)
    return values.reshape(ROWS, WIDTH)


@contextmanager
def timed(mode: str, opener: Any = h5py.File, path: str = PATH) -> Iterator[Any]:
    global seconds
    started = time.perf_counter()
    with opener(path, mode) as file:
        yield file
    seconds += time.perf_counter() - started


def absorb(values: Any) -> None:
    global digest
    digest = zlib.crc32(np.ascontiguousarray(values).data, digest)


def stored(kind: str = "noisy", **options: Any) -> Half:
    def write() -> None:
        values = grid(kind)
        with timed("w") as file:
            file.create_dataset("data", data=values, **options)

    return write


def write_float16() -> None:
    values = np.floor(grid("rounded"))
    with timed("w") as file:
        # Given the data at once, h5py would have numpy convert it.
        file.create_dataset("data", values.shape, "f2").write_direct(values)


def filtered(kind: str = "noisy", **options: Any) -> tuple[Half, Half]:
    return stored(kind, chunks=CHUNKS, **options), read_whole


def read_whole() -> None:
    values = np.ones((ROWS, WIDTH), np.float32)
    with timed("r") as file:
        file["data"].read_direct(values)
    absorb(values)


def read_part(index: Callable[[], Any]) -> Half:
    def read() -> None:
        chosen = index()
        with timed("r") as file:
            values = file["data"][chosen]
        absorb(values)

    return read


def read_union(counts: bool = False) -> None:
    starts = (mix(np.arange(ROWS)) % (WIDTH - 16)).tolist()
    values = np.ones(16 * ROWS, np.float32)
    with timed("r") as file:
        space = file["data"].id.get_space()
        space.select_none()
        for row, start in enumerate(starts):
            space.select_hyperslab((row, start), (1, 16), op=h5py.h5s.SELECT_OR)
            assert not counts or space.get_select_npoints() == 16 * (row + 1)
        file["data"].id.read(h5py.h5s.create_simple(values.shape), space, values)
    absorb(values)


def read_bands() -> None:
    values = np.ones((ROWS, WIDTH), np.float32)
    with timed("r") as file:
        data = file["data"]
        for start in range(0, ROWS, 128):
            data.read_direct(values, np.s_[start : start + 128], np.s_[start : start + 128])
    absorb(values)


def write_attributes() -> None:
    with timed("w") as file:
        attributes = file.create_group("tagged").attrs
        for number in range(scaled(2000)):
            attributes[f"a{number}"] = number


def read_attributes() -> None:
    with timed("r") as file:
        attributes = file["tagged"].attrs
        values = [attributes[f"a{number}"] for number in range(scaled(2000))]
    absorb(values)


def write_and_delete() -> None:
    with h5py.File(PATH, "w") as file:
        for number in range(scaled(10_000)):
            file[f"d{number}"] = [number]
    with timed("r+") as file:
        for number in range(1, scaled(10_000)):
            del file[f"d{number}"]


def read_count() -> None:
    with timed("r") as file:
        absorb(len(file))


def write_virtual() -> None:
    values, layout = grid(), h5py.VirtualLayout((ROWS, WIDTH), np.float32)
    with timed("w") as file:
        for start in range(0, ROWS, 16):
            part = file.create_dataset(f"part{start}", data=values[start : start + 16])
            layout[start : start + 16] = h5py.VirtualSource(".", part.name, part.shape)
        file.create_virtual_dataset("data", layout)


def numerals() -> Array:
    return np.array([str(number) for number in mix(np.arange(scaled(300_000))).tolist()], h5py.string_dtype())


def write_strings() -> None:
    values = numerals()
    with timed("w") as file:
        file["data"] = values


def read_strings() -> None:
    with timed("r") as file:
        values = file["data"][:]
    absorb(np.frombuffer(b"".join(values), np.uint8))


def start_up() -> None:
    global seconds
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", f"import h5py; h5py.File({PATH!r}, 'w')['d'] = [1]"], check=True)
    seconds = time.perf_counter() - started


def read_corpus(pattern: str, opener: Any, arrays: Callable[[Any], list[Any]]) -> Half:
    def read() -> None:
        for path in sorted(Path(os.environ["PENTAD_CORPUS"]).glob(pattern)):
            with timed("r", opener, str(path)) as file:
                values = [np.asarray(array[...]) for array in arrays(file) if 0 < array.size < 1 << 24]
            absorb([len(values)] + [zlib.crc32(each.tobytes()) for each in values if each.dtype.kind in "iuf"])

    return read


def datasets(file: Any) -> list[Any]:
    found: list[Any] = []
    file.visititems(lambda _, member: found.append(member))
    return [member for member in found if isinstance(member, h5py.Dataset) and member.shape]


def write_variable(by_record: bool = False, **options: Any) -> Half:
    def write() -> None:
        values = grid()
        with timed("w", netCDF4.Dataset) as file:
            file.createDimension("time", None if by_record else ROWS)
            file.createDimension("x", WIDTH)
            data = file.createVariable("data", "f4", ("time", "x"), **options)
            for rows in range(ROWS) if by_record else [np.s_[:]]:
                data[rows] = values[rows]

    return write


def read_variables(index: Any = np.s_[:]) -> None:
    with timed("r", netCDF4.Dataset) as file:
        file.set_auto_mask(False)
        values = [variable[index] for variable in file.variables.values()]
    for each in values:
        absorb(each)


def write_many_variables() -> None:
    with timed("w", netCDF4.Dataset) as file:
        file.createDimension("x", 64)
        variables = [file.createVariable(f"v{number}", "i4", "x") for number in range(scaled(500))]
        for variable in variables:
            variable.units = "K"
        for number, variable in enumerate(variables):
            variable[:] = number


def write_global_attributes() -> None:
    with timed("w", netCDF4.Dataset) as file:
        file.setncatts({f"a{number}": number for number in range(scaled(2000))})


def read_global_attributes() -> None:
    with timed("r", netCDF4.Dataset) as file:
        values = [file.getncattr(name) for name in file.ncattrs()]
    absorb(values)


def write_text_variable() -> None:
    values = numerals()
    with timed("w", netCDF4.Dataset) as file:
        file.createDimension("x", len(values))
        file.createVariable("data", str, "x")[:] = values


def read_text_variable() -> None:
    with timed("r", netCDF4.Dataset) as file:
        values = file["data"][:]
    absorb(np.frombuffer("".join(values).encode(), np.uint8))


def some_columns() -> Any:
    return np.s_[:, np.flatnonzero(mix(np.arange(WIDTH)) % 8 == 0)]


def on_bytes(**options: Any) -> dict[str, Any]:
    return {"shuffle": True, **options}


DEFLATE = on_bytes(compression="gzip", compression_opts=4)
CASES: dict[str, tuple[Half, Half]] = {
    "plain": (stored(), read_whole),
    "no_filter": filtered(),
    "deflate_noisy": filtered(**DEFLATE),
    "deflate_rounded": filtered("rounded", **DEFLATE),
    "deflate_sparse": filtered("sparse", **DEFLATE),
    "fletcher32": filtered(fletcher32=True),
    "scale_offset": filtered("rounded", scaleoffset=4),
    "szip": filtered(compression="szip"),
    "lzf": filtered(**on_bytes(compression="lzf")),
    "zstd": filtered(**on_bytes(**hdf5plugin.Zstd(3))),
    "lz4": filtered(**on_bytes(**hdf5plugin.LZ4())),
    "bzip2": filtered("rounded", **on_bytes(**hdf5plugin.BZip2(9))),
    "bitshuffle": filtered(**hdf5plugin.Bitshuffle()),
    "blosc": filtered(**hdf5plugin.Blosc("lz4", 5, 1)),
    "float16": (write_float16, read_whole),
    "index_list": (stored(chunks=CHUNKS), read_part(some_columns)),
    "mask": (stored(chunks=CHUNKS), read_part(lambda: grid("sparse") != 0)),
    "union": (stored(chunks=CHUNKS), read_union),
    "counted_union": (stored(chunks=CHUNKS), lambda: read_union(counts=True)),
    "large_chunks": (stored(chunks=(min(1024, ROWS), WIDTH), **DEFLATE), read_bands),
    "attributes": (write_attributes, read_attributes),
    "deletes": (write_and_delete, read_count),
    "virtual": (write_virtual, read_whole),
    "text": (write_strings, read_strings),
    "start_up": (start_up, read_count),
    "corpus_h5": (start_up, read_corpus("kerchunk/NEON*", h5py.File, datasets)),
    "corpus_nc": (start_up, read_corpus("open-radar/*.nc", netCDF4.Dataset, lambda file: file.variables.values())),
    "nc_plain": (write_variable(), read_variables),
    "nc_deflate": (write_variable(compression="zlib", chunksizes=CHUNKS), read_variables),
    "nc_fletcher32": (write_variable(fletcher32=True, chunksizes=CHUNKS), read_variables),
    "nc_szip": (write_variable(compression="szip", chunksizes=CHUNKS), read_variables),
    "nc_strided": (write_variable(chunksizes=CHUNKS), lambda: read_variables(np.s_[::32, ::48])),
    "nc_index_list": (write_variable(chunksizes=CHUNKS), lambda: read_variables(some_columns())),
    "nc_attributes": (write_global_attributes, read_global_attributes),
    "nc_text": (write_text_variable, read_text_variable),
    "nc_records": (write_variable(by_record=True), read_variables),
    "nc_variables": (write_many_variables, read_variables),
}

CASES[CASE][DIRECTION == "read"]()
peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
print(f"{seconds:.6f} {digest:016x} {int(peak) // 1024}")

"""Prints a digest of every link, attribute and dataset that libhdf5 reads in the files named on stdin.

It calls libhdf5 directly, since h5py has no form for some types. h5py and hdf5plugin only bring their filters.
"""

import ctypes as c
import os
import re
import struct
import sys
import zlib

import h5py  # noqa: F401
import hdf5plugin  # noqa: F401
import numpy as np

LIBRARY = c.CDLL(os.path.join(sys.prefix, "lib", "libhdf5.so"))
INTEGER, FLOAT, STRING, COMPOUND, REFERENCE, ENUM, SEQUENCE, ARRAY, COMPLEX = 0, 1, 3, 6, 7, 8, 9, 10, 11
LIMIT, SIDE = int(sys.argv[1]), int(sys.argv[2])
WIDE = re.compile("open|create|[AD]get_type|_space|super|member_type|size|offset|points|deref|region")


class Unreadable(Exception):
    pass


class Calls:
    def __getattr__(self, name):
        function = getattr(LIBRARY, "H5" + name)
        function.restype = c.c_int64 if WIDE.search(name) else c.c_int

        def call(*arguments):
            result = function(*(c.c_int64(each) if isinstance(each, int) else each for each in arguments))
            if result < 0:
                raise Unreadable
            return result

        setattr(self, name, call)
        return call


h5 = Calls()
LONG, DOUBLE, OLD_OBJECT, OLD_REGION = (
    c.c_int64.in_dll(LIBRARY, f"H5T_{name}_g").value
    for name in ("NATIVE_INT64", "NATIVE_DOUBLE", "STD_REF_OBJ", "STD_REF_DSETREG")
)


def members(datatype):
    count = h5.Tget_nmembers(datatype)
    return [(h5.Tget_member_offset(datatype, n), h5.Tget_member_type(datatype, n)) for n in range(count)]


def is_indirect(datatype):
    kind = h5.Tget_class(datatype)
    if kind == COMPOUND:
        return any(is_indirect(member) for _, member in members(datatype))
    if kind == ARRAY:
        return is_indirect(h5.Tget_super(datatype))
    return kind in (REFERENCE, SEQUENCE) or (kind == STRING and h5.Tis_variable_str(datatype))


def converted(datatype, data, to):
    buffer = c.create_string_buffer(data, max(len(data), 8))
    h5.Tconvert(datatype, to, 1, buffer, None, 0)
    return buffer.raw[:8]


def canonical(doubles):
    values = np.frombuffer(doubles, np.float64)
    return np.where(np.isnan(values), np.nan, values).tobytes()


def target(file, datatype, data):
    """The address of what a reference points to, and how many elements it selects."""
    if not any(data):
        return b"null"
    held, count = c.create_string_buffer(data), 0
    if h5.Tequal(datatype, OLD_OBJECT):
        found = h5.Rdereference2(file, 0, 0, held)
    elif h5.Tequal(datatype, OLD_REGION):
        found, count = h5.Rdereference2(file, 0, 1, held), h5.Sget_select_npoints(h5.Rget_region(file, 1, held))
    else:
        found = h5.Ropen_object(held, 0, 0)
        count = h5.Sget_select_npoints(h5.Ropen_region(held, 0, 0)) if h5.Rget_type(held) in (1, 3) else 0
    info = c.create_string_buffer(128)
    h5.Oget_info3(found, info, 1)
    return info.raw[8:16] + struct.pack("q", count)


def flattener(file, datatype):
    """A function from an element's memory to the bytes that stand for its value."""
    kind, size = h5.Tget_class(datatype), h5.Tget_size(datatype)
    if kind == COMPOUND:
        parts = [(offset, h5.Tget_size(member), flattener(file, member)) for offset, member in members(datatype)]
        return lambda data: b"".join(part(data[offset : offset + length]) for offset, length, part in parts)
    if kind in (ARRAY, SEQUENCE, COMPLEX):
        base = h5.Tget_super(datatype)
        step, item = h5.Tget_size(base), flattener(file, base)

        def items(data):
            if kind == SEQUENCE:
                count, address = struct.unpack("QQ", data)
                data = c.string_at(address, count * step) if count else b""
            return b"".join(item(data[start : start + step]) for start in range(0, len(data), step)) + b"]"

        return items
    if kind == STRING and h5.Tis_variable_str(datatype):
        return lambda data: (c.c_char_p(*struct.unpack("Q", data)).value or b"") + b"\0"
    if kind == STRING:
        padding = b" " if h5.Tget_strpad(datatype) == 2 else b""
        return lambda data: data.split(b"\0")[0].rstrip(padding) + b"\0"
    if kind == ENUM:
        base, name = h5.Tget_super(datatype), c.create_string_buffer(1024)

        def label(data):
            is_named = LIBRARY.H5Tenum_nameof(c.c_int64(datatype), data, name, c.c_size_t(1024)) == 0
            return name.value + b"\0" if is_named else converted(base, data, LONG)

        return label
    return {
        INTEGER: lambda data: converted(datatype, data, LONG),
        FLOAT: lambda data: canonical(converted(datatype, data, DOUBLE)),
        REFERENCE: lambda data: target(file, datatype, data),
    }.get(kind, lambda data: data[:size])


def digest(file, datatype, count, read):
    def fetch(memory_type):
        buffer = c.create_string_buffer(max(count * h5.Tget_size(memory_type), 1))
        read(memory_type, buffer)
        return buffer.raw[: count * h5.Tget_size(memory_type)]

    data, size = fetch(datatype), h5.Tget_size(datatype)
    if is_indirect(datatype):
        flatten = flattener(file, datatype)
        data = b"".join(flatten(data[start : start + size]) for start in range(0, len(data), size))
    elif h5.Tget_class(datatype) in (INTEGER, FLOAT):
        data += canonical(fetch(DOUBLE))
    return f"{zlib.crc32(data):08x}"


def sizes(values):
    return (c.c_uint64 * len(values))(*values)


def shape_of(space):
    dims = (c.c_uint64 * 32)()
    return dims[: h5.Sget_simple_extent_dims(space, dims, None)]


def dataset_digest(file, dataset):
    datatype, space = h5.Dget_type(dataset), h5.Dget_space(dataset)
    shape, count = shape_of(space), h5.Sget_simple_extent_npoints(space)
    if count * h5.Tget_size(datatype) <= LIMIT or not shape:
        return f"{shape} " + digest(file, datatype, count, lambda kind, out: h5.Dread(dataset, kind, 0, 0, 0, out))
    sides, digests = [min(size, SIDE if axis < 3 else 1) for axis, size in enumerate(shape)], []
    memory = h5.Screate_simple(len(sides), sizes(sides), None)
    for halves in range(3):
        start = [(size - side) // 2 * halves for size, side in zip(shape, sides)]
        h5.Sselect_hyperslab(space, 0, sizes(start), None, sizes(sides), None)
        count = int(np.prod(sides))
        digests.append(digest(file, datatype, count, lambda kind, out: h5.Dread(dataset, kind, memory, space, 0, out)))
    return f"{shape} " + " ".join(digests)


def attribute_digest(file, owner, name):
    attribute = h5.Aopen(owner, name, 0)
    space, read = h5.Aget_space(attribute), lambda kind, out: h5.Aread(attribute, kind, out)
    return f"{shape_of(space)} " + digest(file, h5.Aget_type(attribute), h5.Sget_simple_extent_npoints(space), read)


def listed(iterate, *arguments):
    found = []
    callback = c.CFUNCTYPE(c.c_int, c.c_int64, c.c_char_p, c.POINTER(c.c_int), c.c_void_p)
    iterate(*arguments, callback(lambda _, name, info, __: found.append((name, info[0])) or 0), None)
    return found


def describe(path):
    def report(kind, name, work, *arguments):
        try:
            lines.append(f"{path}\t{kind} {name.hex()}\t{work(*arguments)}\n")
        except Unreadable:
            lines.append(f"{path}\t{kind} {name.hex()}\tunreadable\n")

    def link_digest(name, link_class):
        if link_class not in (1, 64):
            return f"{link_class} "
        value = c.create_string_buffer(1 << 17)
        h5.Lget_val(file, name, value, 1 << 17, 0)
        return f"{link_class} " + (value.value if link_class == 1 else value.raw[1:].rstrip(b"\0")).hex()

    os.chdir(os.path.dirname(path))
    lines, file = [], h5.Fopen(os.fsencode(path), 0, 0)
    for name, link_class in [(b".", 0)] + listed(h5.Lvisit2, file, 0, 0):
        report("link", name, link_digest, name, link_class)
        if link_class != 0:
            continue
        try:
            found = h5.Oopen(file, name, 0)
            attributes = listed(h5.Aiterate2, found, 0, 0, None)
        except Unreadable:
            continue
        for attribute, _ in attributes:
            report("attribute", name + b"@" + attribute, attribute_digest, file, found, attribute)
        if h5.Iget_type(found) == 5:
            report("dataset", name, dataset_digest, file, found)
    return lines


for each in sys.stdin.read().splitlines():
    # A process for each file gives back its ids and memory at once.
    if os.fork() == 0:
        try:
            h5.Eset_auto2(0, None, None)
            sys.stdout.write("".join(describe(each)))
            sys.stdout.flush()
        except Unreadable:
            pass
        os._exit(0)
    if os.wait()[1]:
        sys.exit(f"the digest of {each} failed")

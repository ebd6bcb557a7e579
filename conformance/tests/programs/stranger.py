"""A stranger's file names a server, a library and a private file. With arguments this makes it, and without opens it."""

import io
import sys
from pathlib import Path

import h5py
import pytest

if len(sys.argv) > 1:
    url, library = sys.argv[1:]
    with h5py.File("stranger.h5", "w") as file:
        file["link"] = h5py.ExternalLink(url, "data")
        layout = h5py.VirtualLayout(1, "i4")
        layout[:] = h5py.VirtualSource(url, "data", 1)
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("raw", 1, "i4", external=url)
        file.create_dataset("private", 4, "u1", external="private.txt")
        filtered = file.create_dataset("filtered", 1, "i4", chunks=(1,), compression="lzf")
        filtered.id.write_direct_chunk((0,), b"1234")
    # The filter gets an unknown id, and the library as its name.
    image, name = Path("stranger.h5").read_bytes(), library.encode().ljust(8, b"\0")
    at = image.index(b"lzf\0")
    Path("stranger.h5").write_bytes(image[: at - 8] + b"\x39\x7e" + image[at - 6 : at] + name + image[at + 8 :])
    Path("private.txt").write_text("hush")
else:
    with h5py.File("stranger.h5", "r+") as file:
        assert file["virtual"][0] == 0 and file.get("link") is None and bytes(file["private"][:]) == b"hush"
        assert file["filtered"].id.get_create_plist().get_filter(0)[3] == b"./e.so"
        for name in "raw", "filtered":
            with pytest.raises(OSError):
                file[name][:]
    with h5py.File(io.BytesIO(Path("stranger.h5").read_bytes())) as upload, pytest.raises(OSError, match="outside"):
        upload["private"][:]
    print("done")

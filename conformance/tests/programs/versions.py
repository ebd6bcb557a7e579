"""Transactions and named versions through h5py."""

import sys
import threading
import time

import h5py

sys.path.insert(0, sys.argv[1])
from pentad import versions


def refusal(action, *arguments):
    try:
        action(*arguments)
    except OSError as error:
        return str(error)
    raise AssertionError("it did not fail")


with h5py.File("a.h5", "w") as file:
    x = file.create_dataset("x", data=[1, 2, 3], maxshape=(None,))
    versions.name_version(file, "première")
    try:
        with versions.transaction(file):
            x.resize((5,))
            worker = threading.Thread(target=file.create_group, args=("by a thread",))
            worker.start()
            worker.join()
            file["missing"]
    except KeyError:
        pass
    assert list(file) == ["x"] and x[:].tolist() == [1, 2, 3]
    with versions.transaction(file):
        x[0] = 7
        file.attrs["note"] = "kept"
    versions.name_version(file, "second")
    assert "no transaction is open" in refusal(versions.commit, file)
    assert "already exists" in refusal(versions.name_version, file, "second")
    versions.begin(file)
    assert "a transaction is open" in refusal(versions.begin, file)
    x[1] = -1

with h5py.File("a.h5", "r+") as file:
    assert file["x"][:].tolist() == [7, 2, 3] and file.attrs["note"] == "kept"
    first, second = versions.list_versions(file)
    assert (first.name, second.name) == ("première", "second")
    assert abs(first.time.timestamp() - time.time()) < 3600
    with versions.open_version(file, "première") as old:
        assert old.mode == "r" and old["x"][:].tolist() == [1, 2, 3] and not old.attrs
    versions.drop_version(file, "première")
    assert "does not exist" in refusal(versions.open_version, file, "première")

print("done")

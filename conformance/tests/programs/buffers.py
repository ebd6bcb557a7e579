"""Burst buffers and live readers through h5py. The writers are other processes that know nothing of Pentad."""

import os
import subprocess
import sys
from pathlib import Path

import h5py

sys.path.insert(0, sys.argv[1])
from pentad import tiers

WRITER = """
import sys, h5py
def pause():
    print(flush=True)
    sys.stdin.readline()
file = h5py.File(sys.argv[1], "w", libver="latest")
x = file.create_dataset("x", (0,), "i4", maxshape=(None,))
for step in range(1, 4):
    x.resize((step,))
    x[-1] = step
    if not file.swmr_mode:
        file.create_dataset(f"step {step}/names", data=["é" * step] * step).attrs["step"] = f"number {step}"
    if sys.argv[2] == "swmr" and step == 1:
        file.swmr_mode = True
    file.flush()
    if sys.argv[2] == "dirty":
        file.create_group(f"unflushed {step}")
    pause()
file.close()
"""
BUFFERED = {**os.environ, "PENTAD_BURST_BUFFER": "fast"}
ON_LIBHDF5 = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
os.mkdir("fast")


def start(path, mode):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    writer = subprocess.Popen([sys.executable, "-c", WRITER, path, mode], env=BUFFERED, **pipes)
    assert writer.stdout.readline()
    return writer


def go_on(writer):
    writer.stdin.write(b"\n")
    writer.stdout.readline()


def check(file, step):
    assert file["x"][:].tolist() == list(range(1, step + 1))
    names = file[f"step {step}/names"]
    assert names.asstr()[:].tolist() == ["é" * step] * step and names.attrs["step"] == f"number {step}"
    assert f"step {step + 1}" not in file and f"unflushed {step}" not in file


# A live reader sees each flush whole, and the loop ends with the writer.
writer, seen = start("live.h5", "plain"), []
assert any(path.is_file() for path in Path("fast").rglob("*"))
try:
    list(tiers.follow("live.h5", "fast", timeout=0))
    raise AssertionError("it did not time out")
except TimeoutError:
    pass
for version, file in tiers.follow("live.h5", "fast"):
    step = len(file["x"])
    if step not in seen:
        seen.append(step)
        go_on(writer)
    check(file, step)
    assert file.mode == "r" and version > 0
assert seen == [1, 2, 3] and writer.wait() == 0 and not os.listdir("fast")

# A killed writer's last flush is there for the next writer, and for `pentad recover`.
for name in ["reopened.h5", "recovered.h5"]:
    writer = start(name, "dirty")
    go_on(writer)
    writer.kill()
    writer.wait()
    with h5py.File(name, "r", driver="burst_buffer", folder="fast") as file:
        check(file, 2)
with h5py.File("reopened.h5", "r+", driver="burst_buffer", folder="fast") as file:
    check(file, 2)
subprocess.run([sys.argv[2], "recover", "recovered.h5"], env=BUFFERED, check=True, stdout=subprocess.DEVNULL)
assert not os.listdir("fast")

writer = start("swmr.h5", "swmr")
with h5py.File("swmr.h5", "r", swmr=True) as file:
    x = file["x"]
    go_on(writer)
    x.refresh()
    assert x[:].tolist() == [1, 2]
go_on(writer)
go_on(writer)
assert writer.wait() == 0

READER = """
import h5py
assert "target" not in "".join(line for line in open("/proc/self/maps") if "libhdf5" in line)
for name, step in [("live", 3), ("reopened", 2), ("recovered", 2), ("swmr", 3)]:
    with h5py.File(name + ".h5", "r+") as file:
        assert file["x"][:].tolist() == list(range(1, step + 1)) and file["step 1/names"].asstr()[0] == "é"
"""
subprocess.run([sys.executable, "-c", READER], env=ON_LIBHDF5, check=True)
print("done")

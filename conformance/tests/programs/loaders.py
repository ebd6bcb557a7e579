"""Data loaders: forked workers beside threads that go on working, and thousands of open files."""

import errno
import multiprocessing
import resource
import signal
import threading

import h5py
import numpy as np

signal.alarm(300)
SAMPLES = np.random.default_rng(1).integers(0, 99, (96, 1 << 14), "i4")
with h5py.File("samples.h5", "w") as file:
    file.create_dataset("packed", data=SAMPLES, chunks=(2, 1 << 14), compression=1)
    file["plain"] = SAMPLES
    file["labels"] = [f"label {at}" for at in range(len(SAMPLES))]
inherited = h5py.File("samples.h5")
packed = inherited["packed"]
log = h5py.File("log.h5", "w")
rows = log.create_dataset("rows", (0, 1 << 14), "i4", maxshape=(None, 1 << 14), chunks=(2, 1 << 14), compression=1)
stop = threading.Event()


def sweep():
    """Keeps the workers of the pool decoding ahead."""
    while not stop.is_set():
        assert all((row == expected).all() for row, expected in zip(packed, SAMPLES))


def record():
    """Keeps them compressing behind."""
    while not stop.is_set() and len(rows) < 3000:
        at = len(rows)
        rows.resize(at + 1, 0)
        rows[at] = SAMPLES[at % len(SAMPLES)]
        if at % 50 == 0:
            log.flush()


def load(seed):
    signal.alarm(60)
    with h5py.File("samples.h5") as own:
        for at in np.random.default_rng(seed).integers(0, len(SAMPLES), 6):
            assert all((dataset[at] == SAMPLES[at]).all() for dataset in (packed, own["packed"], inherited["plain"]))
            assert own["labels"][at] == b"label %d" % at
        assert (own["packed"][:] == SAMPLES).all() and (packed[::3] == SAMPLES[::3]).all()
    with h5py.File(f"result-{seed}.h5", "w") as result:
        result.create_dataset("sum", data=SAMPLES[:16] + seed, compression=1)


def fail(failure):
    failures.append(failure.exc_value)


failures, threading.excepthook = [], fail
threads = [threading.Thread(target=work) for work in (sweep, record)]
for thread in threads:
    thread.start()
for epoch in range(5):
    workers = [multiprocessing.get_context("fork").Process(target=load, args=[4 * epoch + at]) for at in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    failures += [worker.exitcode for worker in workers if worker.exitcode]
stop.set()
for thread in threads:
    thread.join()
log.close()
assert not failures, failures
with h5py.File("log.h5") as log, h5py.File("result-19.h5") as result:
    assert all((row == SAMPLES[at % len(SAMPLES)]).all() for at, row in enumerate(log["rows"]))
    assert (result["sum"][:] == SAMPLES[:16] + 19).all()


def resident():
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()


most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (2100, most))
before, files = resident(), []
try:
    while True:
        files.append(h5py.File(f"{len(files)}.h5", "w"))
        files[-1].create_dataset("own", data=[len(files)] * 100, compression=1)
except OSError as error:
    assert error.errno == errno.EMFILE and len(files) > 2000, error
for file in files[-5:]:
    file.close()
assert resident() - before < 100_000 * len(files), (resident() - before) / len(files)
for file in files:
    file.close()
datasets = [h5py.File(f"{at}.h5")["own"] for at in range(2000)]
assert [dataset[99] for dataset in datasets] == list(range(1, 2001))
print("done")

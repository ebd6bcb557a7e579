"""Creates a pandas store or appends to it, checks all that it holds, and prints its number of rows."""

import sys

import numpy as np
import pandas as pd

STEP = 3000


def frame(start, end):
    rows = np.arange(start, end)
    columns = {"x": rows * 0.5, "even": rows % 2 == 0, "label": [f"row {row % 7}" for row in rows]}
    return pd.DataFrame(columns, index=pd.to_datetime(rows, unit="h").as_unit("ns"))


with pd.HDFStore("store.h5", mode="w" if sys.argv[1] == "create" else "r+", complib="blosc:lz4", complevel=5) as store:
    start = store.get_storer("table").nrows if "table" in store else 0
    store.append("table", frame(start, start + STEP), data_columns=["x"])
    store.put(f"fixed/from_{start}", frame(0, 10))
    whole = frame(0, start + STEP)
    pd.testing.assert_frame_equal(store["table"], whole)
    pd.testing.assert_frame_equal(store.select("table", "x > 10 & x < 20"), whole.query("10 < x < 20"))
    pd.testing.assert_frame_equal(store["fixed/from_0"], frame(0, 10))
    print(len(whole))

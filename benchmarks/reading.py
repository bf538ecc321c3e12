"""Time the reading and checking of a data set, beside pandas' unchecked reading of it.

python -m benchmarks.reading DATA_FOLDER

The folder holds `train.csv.gz`, as `python -m benchmarks.generated` writes it.
"""

import resource
import sys
import time
from pathlib import Path

import pandas as pd

from graphrec.inputs import read_tables


def with_pandas(path):
    frame = pd.read_csv(path, dtype={"user": str, "poi": str}, keep_default_na=False)
    if "time" in frame:
        frame["time"] = pd.to_datetime(frame["time"], format="ISO8601")
    return frame.groupby(list(frame.columns)).size()


if __name__ == "__main__":
    file = Path(sys.argv[1]) / "train.csv.gz"
    for name, read in (("graphrec", read_tables), ("pandas", with_pandas)):
        start = time.perf_counter()
        read(file)
        seconds = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{name:10} {seconds:6.2f} s, peak memory so far {peak:.2f} GB")

"""The time to read a CSV file, against pandas."""

import tempfile
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from geodesica._data.inputs import data_of
from program import print_header, print_row

rng = np.random.default_rng(0)
WORDS = ["no checking account", "car (used)", "skilled employee, official", "own", "Zürich"]
TABLES = {
    "500,000 × 20 numbers": pd.DataFrame(rng.normal(size=(500_000, 20)).round(5)),
    "5,000 × 2,000 numbers": pd.DataFrame(rng.normal(size=(5000, 2000)).round(4)),
    "200,000 × 20, half of them words": pd.DataFrame(
        {j: rng.choice(WORDS, 200_000) if j % 2 else rng.integers(0, 9999, 200_000) for j in range(20)}
    ),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_header("table", "seconds", "× pandas")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "table.csv"
        for name, table in TABLES.items():
            table.add_prefix("c").to_csv(file, index=False)
            readers = partial(data_of, file, categorical="auto" if "words" in name else ()), partial(pd.read_csv, file)
            ours, theirs = (min(timeit.repeat(read, number=1, repeat=3)) for read in readers)
            print_row(name, f"{ours:.2f}", f"{theirs / ours:.1f}")

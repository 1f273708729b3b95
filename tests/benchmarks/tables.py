"""Opening a large file, up to a finished default run."""

import tempfile
from pathlib import Path

import numpy as np
from timing import best, cold

from gdstudio.data.columns import choose
from gdstudio.data.reader import read_table
from gdstudio.experiment.fresh import fresh_experiment, fresh_fit
from gdstudio.experiment.lab import study_of


def rows():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.csv")
        np.savetxt(path, np.random.default_rng(0).normal(size=(1_000_000, 10)), "%.6f", ",")
        peer, table = best(lambda: np.loadtxt(path, delimiter=","), 4)
        seconds, data = best(lambda: choose(read_table(path)), 4)
    np.testing.assert_array_equal(data.rows.array, table)
    yield "Open a CSV of 1,000,000 × 10", seconds, {"`numpy.loadtxt`": peer}
    yield "Its default fit", best(cold(lambda: study_of(fresh_experiment(fresh_fit(data)))))[0], {}

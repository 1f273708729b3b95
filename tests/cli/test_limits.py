"""Large inputs that nobody meant to give get a result or a refusal, within a cap on memory."""

import json
import os
import subprocess
import sys

import pytest

CHILD = """
import contextlib, io, json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
from gdstudio.__main__ import main
for name, options in json.load(sys.stdin).items():
    with contextlib.redirect_stdout(io.StringIO()):
        status = main(["run", *options, "--steps", "0"])
    print(name, status)
"""
COMPUTED, REFUSED = 0, 2


def experiment(problem, runs="[{}]"):
    return f'{{"version": 1, "experiment": {{"problem": {problem}, "runs": {runs}}}}}'


def table(rows):
    data = f'{{"type": "table", "name": "t", "inputs": ["x"], "target": "y", "rows": [{rows}]}}'
    return experiment(f'{{"type": "fit", "data": {data}}}')


def formulas():
    return {
        "pasted-file": ("x+" * 500_000, REFUSED),
        "brackets": ("(" * 990 + "x" + ")" * 990, REFUSED),
        "signs": ("+-" * 990 + "x", REFUSED),
        "tower": ("x^" * 990 + "x", REFUSED),
        "digits": ("9" * 1990 + "x", REFUSED),
        "long-sum": ("x+" * 990 + "x^2", COMPUTED),
    }


def files():
    bowl = '{"type": "surface", "formula": "bowl"}'
    curve = '{"type": "fit", "data": {"type": "curve", "count": 1000000000000}}'
    return {
        "one-line.csv": ("1.5," * 1_000_000, REFUSED),
        "one-cell.csv": ("7" * 5_000_000, REFUSED),
        "open-quote.csv": ('x,y\n1,"2\n' + "3,4\n" * 300_000, REFUSED),
        "blank-lines.csv": ("x,y\n1,2\n2,5\n" + "\n" * 11_000_000, REFUSED),
        "prose.csv": ("no numbers, only words\n" * 200_000, REFUSED),
        "zeros.csv": ("\0" * 3_000_000, REFUSED),
        "empty-cells.csv": ("x,y" + "," * 200_000 + "\n" + "1,2\n2,5\n3,7\n" * 300, COMPUTED),
        "empty-columns.csv": (
            ("1,2" + "," * 16_382 + "\n2,5" + "," * 16_382 + "\n") * 50,
            COMPUTED,
        ),
        "long-names.csv": ("a" * 100_000 + "," + "b" * 100_000 + "\n1,2\n2,5\n", COMPUTED),
        "nested.gdstudio": ('{"version": 1, "experiment": ' + "[" * 1_000_000, REFUSED),
        "runs.gdstudio": (experiment(bowl, "[" + "{}," * 100_000 + "{}]"), REFUSED),
        "count.gdstudio": (experiment(curve), REFUSED),
        "ragged.gdstudio": (table("[1, 2]," * 100_000 + "[1]"), REFUSED),
        "rows.gdstudio": (table("[1, 2]," * 100_000 + "[2, 5]"), COMPUTED),
    }


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")
def test_huge_formulas_tables_and_experiments_are_computed_or_refused(tmp_path):
    options = {name: ["--surface", text] for name, (text, _) in formulas().items()}
    for name, (text, _) in files().items():
        (tmp_path / name).write_text(text)
        options[name] = [name]
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", CHILD],
        input=json.dumps(options),
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves address space
        capture_output=True,
        text=True,
        timeout=120,
    )
    expected = {name: status for name, (_, status) in (formulas() | files()).items()}
    assert done.stdout.splitlines() == [f"{n} {s}" for n, s in expected.items()], done.stderr
    messages = done.stderr.splitlines()
    assert len(messages) == list(expected.values()).count(REFUSED)
    assert all(line.startswith("gdstudio: ") and len(line) < 400 for line in messages)

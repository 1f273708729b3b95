import subprocess
import sys

import pytest

from gdstudio.__main__ import main
from gdstudio.figures.plots import PLOTS


def test_help_lists_a_plot_that_is_added_to_the_table(monkeypatch, capsys):
    monkeypatch.setitem(PLOTS, "newcomer", PLOTS["loss"])
    with pytest.raises(SystemExit):
        main(["run", "--help"])
    assert "newcomer" in capsys.readouterr().out


def test_a_run_without_exports_imports_no_plotting():
    code = (
        "import sys; from gdstudio.__main__ import main\n"
        "assert main(['run', '--surface', 'x^2', '--json']) == 0\n"
        "assert not {'gdstudio.figures', 'gdstudio.export'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)

"""Make the environment, then open the app or check it. This needs only Python 3.11 or newer.

python3 packaging/bootstrap.py run [ARGUMENTS]   open the window; arguments go to gdstudio
python3 packaging/bootstrap.py test [ARGUMENTS]  lint, type-check and test; arguments go to pytest
python3 packaging/bootstrap.py bundle            build a bundle that needs no Python, in dist/
"""

import hashlib
import importlib.util
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"


def call(*command: object, folder: Path | None = None) -> None:
    if status := subprocess.call([str(part) for part in command], cwd=folder):
        sys.exit(status)


def install_system_packages(for_a_window: bool) -> None:
    if sys.platform != "linux":
        return
    system = runpy.run_path(str(ROOT / "gdstudio" / "gui" / "system.py"))
    packages = system["missing_packages"](
        system["ALWAYS"] | (system["FOR_X11"] if for_a_window else {})
    )
    if not any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]")):
        packages.append("fonts-dejavu-core")
    if not importlib.util.find_spec("ensurepip"):  # Debian keeps it out of Python's own package
        packages.append(f"python3.{sys.version_info.minor}-venv")
    if not packages:
        return
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if not all(map(shutil.which, ["apt-get", *sudo])):
        sys.exit(
            f"Install these system packages, as Debian names them, first: {' '.join(packages)}"
        )
    print(f"Installing system packages{' through sudo' * len(sudo)}:", *packages, flush=True)
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet", "--yes"]
    subprocess.call([*apt, "update"])  # one unreachable source need not stop the install
    call(*apt, "install", "--no-install-recommends", *packages)


def make_environment(extra: str) -> None:
    """Install the project, unless that was done for this very pyproject.toml."""
    stamp = ENVIRONMENT / f"installed-{extra or 'app'}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Setting up {ENVIRONMENT}", flush=True)
    call(sys.executable, "-m", "venv", ENVIRONMENT)
    call(
        PYTHON,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--editable",
        f".[{extra}]" if extra else ".",
        folder=ROOT,
    )
    stamp.write_text(wanted)


def main(command: str = "", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is the first thing that runs
        sys.exit("gdstudio needs Python 3.11 or newer.")
    if command == "run":
        install_system_packages(for_a_window=True)
        make_environment("")
        call(PROGRAMS / "gdstudio", *arguments)
    elif command == "test":
        install_system_packages(for_a_window=False)
        make_environment("dev")
        for program, *options in (
            ["ruff", "check"],
            ["ruff", "format", "--check"],
            ["mypy"],
            ["lint-imports"],
        ):
            call(PROGRAMS / program, *options, folder=ROOT)
        call(PROGRAMS / "pytest", "--quiet", *arguments, folder=ROOT)
    elif command == "bundle":
        install_system_packages(for_a_window=True)  # the bundle takes its copies from this system
        make_environment("bundle")
        call(PYTHON, ROOT / "packaging" / "bundle.py", folder=ROOT)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])

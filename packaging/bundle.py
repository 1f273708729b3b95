"""Build the bundle that needs no Python. Run it as: python3 packaging/bootstrap.py bundle"""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from ast import literal_eval
from importlib import metadata
from pathlib import Path

from PySide6.QtGui import QImage

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "dist" / "gdstudio"
LICENCES = FOLDER / "licences"
COMMON = Path("/usr/share/common-licenses")

QT = """Qt and Qt for Python (PySide6, shiboken6) are used under the GNU Lesser General Public
License, version 3, which builds on the GNU General Public License, version 3. They are linked
dynamically, and their libraries in this bundle can be replaced. Their source is at
https://code.qt.io, and both licences are at https://www.gnu.org/licenses.
"""


def draw_icon() -> None:
    drawing = (ROOT / "resources" / "icons" / "gdstudio.svg").read_bytes()
    (ROOT / "build").mkdir(exist_ok=True)
    image = QImage.fromData(drawing.replace(b"<svg", b'<svg width="512" height="512"'))
    image.save(str(ROOT / "build" / "gdstudio.png"))


def dependencies(name: str) -> set[str]:
    needs = [need for need in metadata.requires(name) or () if "extra" not in need]
    names = {re.split(r"[^\w.-]", need)[0] for need in needs}
    installed = {n for n in names if any(metadata.distributions(name=n))}
    return installed.union(*map(dependencies, installed))


def keep(source: Path, owner: str) -> None:
    if source.is_file():
        (LICENCES / owner).mkdir(parents=True, exist_ok=True)
        with (LICENCES / owner / source.name).open("ab") as text:  # some have several of one name
            text.write(source.read_bytes())


def collect_licences() -> None:
    listing = []
    for name in sorted(dependencies("gdstudio") | {"pyinstaller"}, key=str.lower):
        package = metadata.distribution(name)
        stated = package.metadata.get_all("License-Expression") or package.metadata.get_all(
            "License"
        )
        listing.append(
            f"{name} {package.version}: {(stated or ['see its folder'])[0].splitlines()[0]}"
        )
        for file in package.files or ():
            if re.match(r"LICEN[CS]E|COPYING|NOTICE", file.name, re.IGNORECASE):
                keep(Path(str(file.locate())), name)
    for folder in (sysconfig.get_path("stdlib"), sys.base_prefix):
        keep(Path(folder, "LICENSE.txt"), "python")
    (LICENCES / "README.txt").write_text("\n".join([*listing, "", QT]), "utf-8")

    # Qt's wheel holds no licence texts. Debian has them, and those of the system's own libraries.
    for text in COMMON.glob("*"):
        keep(text, "common-licenses")
    if shutil.which("dpkg-query"):
        (entries,) = literal_eval((ROOT / "build" / "gdstudio" / "COLLECT-00.toc").read_text())
        system = [
            f"*/{Path(source).name}"
            for _, source, _ in entries
            if source.startswith(("/lib", "/usr/lib"))
        ]
        owners = subprocess.run(["dpkg-query", "--search", *system], capture_output=True, text=True)
        for owner in {line.partition(":")[0] for line in owners.stdout.splitlines()}:
            keep(Path("/usr/share/doc", owner, "copyright"), owner)


def main() -> None:
    draw_icon()
    spec = ROOT / "packaging" / "gdstudio.spec"
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", spec],
        check=True,
        cwd=ROOT,
    )
    collect_licences()
    if sys.platform == "linux":
        shutil.copytree(ROOT / "packaging" / "linux", FOLDER, dirs_exist_ok=True)
        shutil.copy(ROOT / "resources" / "icons" / "gdstudio.svg", FOLDER)
    name = f"gdstudio-{metadata.version('gdstudio')}-{sys.platform}-{platform.machine()}"
    kind = "zip" if sys.platform == "win32" else "gztar"
    print(
        "Built", shutil.make_archive(str(FOLDER.with_name(name)), kind, FOLDER.parent, FOLDER.name)
    )


if __name__ == "__main__":
    main()

# What PyInstaller puts in the bundle. bundle.py runs this, after drawing the icon.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules, copy_metadata

ROOT = Path(SPECPATH).parent
ICON = str(ROOT / "build" / "gdstudio.png")  # PyInstaller converts it for Windows and macOS
# Qt plugins that are unused, and either licensed under the GPL alone or drag in much else.
UNWANTED = ("virtualkeyboard", "Qt6Quick", "Qt6Qml", "Qt6Pdf", "qpdf", "libqgtk3", "/translations/")
UNWANTED += ("libqvnc", "eglfs", "EglFS", "egldeviceintegrations", "sample_data")
UNWANTED += ("libgtk", "libgdk", "libatk", "libatspi", "libcairo", "libpango", "libepoxy")
# A newer system's graphics drivers need its own copies of these, not the builder's older ones.
UNWANTED += ("libstdc++.so", "libgcc_s.so", "libgbm.so")

analysis = Analysis(
    [str(ROOT / "gdstudio" / "__main__.py")],
    pathex=[str(ROOT)],
    datas=[(str(ROOT / "resources"), "gdstudio/resources"), *copy_metadata("gdstudio")],
    hiddenimports=[
        *collect_submodules("gdstudio"),
        "PySide6.QtOpenGL",
        "PySide6.QtOpenGLWidgets",
        "matplotlib.backends.backend_pdf",
        "matplotlib.backends.backend_svg",
    ],
    hooksconfig={"matplotlib": {"backends": ["Agg"]}},
    excludes=["tkinter", "readline", "setuptools", "pyqtgraph.examples", "PySide6.QtNetwork"],
    # Exported scripts quote the source of the optimizers that search.
    module_collection_mode={"gdstudio": "pyz+py"},
)


def wanted(entries):
    return [e for e in entries if not any(word in Path(e[0]).as_posix() for word in UNWANTED)]


modules = PYZ(analysis.pure)
# On Windows a program has a console or has none, so the window gets one of its own.
consoles = {"gdstudio": True} | ({"gdstudio-window": False} if sys.platform != "linux" else {})
programs = [
    EXE(
        modules,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else ICON,
    )
    for name, console in reversed(consoles.items())
]
folder = COLLECT(*programs, wanted(analysis.binaries), wanted(analysis.datas), name="gdstudio")
if sys.platform == "darwin":
    document = {"CFBundleTypeExtensions": ["gdstudio"], "CFBundleTypeRole": "Editor"}
    BUNDLE(
        folder,
        name="Gradient Descent Studio.app",
        icon=ICON,
        info_plist={"CFBundleDocumentTypes": [document], "LSBackgroundOnly": False},
    )

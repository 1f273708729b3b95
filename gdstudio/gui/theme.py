"""Light and dark looks for the widgets, to match those of the plots."""

from dataclasses import asdict
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from gdstudio.figures.palette import DARK, LIGHT, Palette
from gdstudio.files import RESOURCES

_EXTRAS = {
    LIGHT: {
        "window": "#f4f5f8",
        "accent": "#2156d6",
        "strong": "#2156d6",
        "chosen": "#e6ecfb",
        "warm": "#fdf1e6",
        "wrong": "#b3261e",
    },
    DARK: {
        "window": "#232833",
        "accent": "#7aa5ff",
        "strong": "#3568e0",
        "chosen": "#2c3853",
        "warm": "#3b2f25",
        "wrong": "#ff8d85",
    },
}
_ROLES = {
    "window": ("Window", "AlternateBase"),
    "ground": ("Base", "Button", "ToolTipBase"),
    "ink": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "muted": ("PlaceholderText",),
    "faint": ("Mid",),
    "strong": ("Highlight",),
    "accent": ("Link",),
}


def palette_for(choice: str) -> Palette:
    """For "light", "dark" or "system"."""
    system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    return DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT


def apply_theme(palette: Palette) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    colours = asdict(palette) | _EXTRAS[palette]
    sheet = Template((RESOURCES / "themes" / "studio.qss").read_text("utf-8"))
    text = sheet.substitute(colours, icons=(RESOURCES / "icons").as_posix())
    if app.styleSheet() == text:
        return
    qt_palette = QPalette(QColor(colours["window"]))
    for name, roles in _ROLES.items():
        for role in roles:
            qt_palette.setColor(QPalette.ColorRole[role], QColor(colours[name]))
    faded = QColor(palette.muted).lighter(100 if palette is DARK else 160)
    for role in _ROLES["ink"]:
        qt_palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], faded)
    qt_palette.setColor(QPalette.ColorRole.HighlightedText, QColor("white"))
    if not app.styleSheet():
        app.setStyle("Fusion")
    app.setPalette(qt_palette)
    app.setStyleSheet(text)


def icon(name: str, colour: str = "") -> QIcon:
    drawing = (RESOURCES / "icons" / f"{name}.svg").read_text("utf-8")
    large = drawing.replace("currentColor", colour).replace("<svg", '<svg width="64" height="64"')
    pixmap = QPixmap()
    pixmap.loadFromData(large.encode())
    return QIcon(pixmap)


def swatch(colour: str) -> QIcon:
    pixmap, made = QPixmap(13, 13), QIcon()
    pixmap.fill(colour)
    for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):  # or else Qt tints it in a chosen row
        made.addPixmap(pixmap, mode)
    return made

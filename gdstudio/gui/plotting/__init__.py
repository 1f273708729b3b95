"""Showing figures with pyqtgraph."""

import PySide6  # noqa: F401 - pyqtgraph uses whichever Qt binding is imported first

"""Dialogs for what comes in and goes out. None of them blocks the window."""

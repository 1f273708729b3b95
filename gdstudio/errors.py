"""The one error that the window and the command line show to their users."""

from collections.abc import Collection


class InputError(ValueError):
    """Something a user gave cannot be used. The message is fit to show as it is."""


def check_range(value: float, low: float, high: float, what: str) -> None:
    if not low <= value <= high:
        allowed = f"from {_plain(low)} to {_plain(high)}"
        if value < low and low >= 0 and high > 1e12:
            allowed = f"{_plain(low)} or more"
        raise InputError(f"The {what} must be {allowed}, not {_plain(value)}.")


def _plain(value: float) -> str:
    return f"{value:g}" if 1e16 < abs(value) < 1e308 else f"{value:,}".removesuffix(".0")


def check_choice(name: str, choices: Collection[str], what: str) -> None:
    if name not in choices:
        raise InputError(f"There is no {what} '{name}'. Choose from: {', '.join(choices)}.")

"""The one error that the window and the command line show to their users."""

from collections.abc import Collection


class InputError(ValueError):
    """Something a user gave cannot be used. The message is fit to show as it is."""


def check_range(value: float, low: float, high: float, what: str) -> None:
    if not low <= value <= high:
        allowed = f"{low:,} or more" if value < low and high > 1e12 else f"from {low:,} to {high:,}"
        raise InputError(f"The {what} must be {allowed}, not {value:,}.")


def check_choice(name: str, choices: Collection[str], what: str) -> None:
    if name not in choices:
        raise InputError(f"There is no {what} '{name}'. Choose from: {', '.join(choices)}.")

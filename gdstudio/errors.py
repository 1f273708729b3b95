"""The one error that the window and the command line show to their users."""


class InputError(ValueError):
    """Something a user gave cannot be used. The message is fit to show as it is."""

"""The error for causes that a user can mend."""


class InputError(ValueError):
    """A file, array or setting is wrong. Commands print the message, without a traceback."""

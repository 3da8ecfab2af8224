"""What users are told when something is wrong, or was decided for them."""


class SplitError(ValueError):
    """The input or the options cannot be used. The message names the cause and the remedy."""


class ReadingNote(UserWarning):
    """Something that the reader left out, or had to decide."""

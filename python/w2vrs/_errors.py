"""The package's own exceptions."""


class FormatError(ValueError):
    """A file is malformed, or is not what it was taken for."""


class NotFittedError(ValueError, AttributeError):
    """A result was asked for before `fit`. Its bases are those of scikit-learn's."""

"""The public class."""

from w2vrs.vectors._table import Table


class KeyedVectors(Table):
    """A vector for each of some distinct keys."""

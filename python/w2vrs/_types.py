"""Names for the types that recur."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

type Key = str | int
type FilePath = str | os.PathLike[str]
type Floats = NDArray[np.float32]
type Counts = NDArray[np.uint64]
# For each of a model's four matrices, some rows' numbers and their values end to end.
type Rows = Sequence[tuple[NDArray[np.uint32], Floats]]

"""Names for the types that recur."""

import os
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Key: TypeAlias = str | int
FilePath: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float32]
Counts: TypeAlias = NDArray[np.uint64]
# For each of a model's four matrices, some rows' numbers and their values end to end.
Rows: TypeAlias = Sequence[tuple[NDArray[np.uint32], Floats]]

"""Names for the types that recur."""

import os
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Key: TypeAlias = str | int
FilePath: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float32]

from typing import Self, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["Checksum"]

@final
class Checksum:
    def __new__(cls) -> Self: ...
    def update(self, bytes: NDArray[np.uint8]) -> None: ...
    def hex(self) -> str: ...

"""Arrays that grow with a collection."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def with_room[Item: np.generic](array: NDArray[Item], length: int, fill: int = 0) -> NDArray[Item]:
    """`array` if it is long enough, or else a longer copy that ends in `fill`."""
    if length <= len(array):
        return array
    longer = np.full(length + length // 8, fill, array.dtype)
    longer[: len(array)] = array
    return longer


def grown_in_place(array: NDArray[Any], length: int) -> NDArray[Any]:
    """A large array lengthened with zeros, without holding two copies of it at once.

    The memory may move, so the owner must never keep or hand out a view of the array.
    """
    if length > len(array):
        array = np.require(array, requirements="O")  # one read from a file borrows its memory
        array.resize((length + length // 32, *array.shape[1:]), refcheck=False)
    return array

"""NumPy's types and arrays, as the library takes them."""

import functools
import operator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import ArgumentError

Array: TypeAlias = NDArray[Any]


@functools.lru_cache
def element_type(dtype: np.dtype[Any]) -> _core.ElementType:
    """Structs, complex numbers and the like are opaque: only their size is checked against a kernel."""
    if dtype.hasobject or dtype.kind not in "biufcV" or dtype.itemsize == 0:
        raise ArgumentError(f"a device cannot hold the dtype {dtype}")
    if not dtype.isnative:
        raise ArgumentError(f"the dtype {dtype} has another machine's byte order; convert it with astype")
    name = "uint8" if dtype.kind == "b" else dtype.name
    return _core.ElementType(_core.Scalar.__members__.get(name, _core.Scalar.opaque), dtype.itemsize)


def bytes_of(array: Array) -> NDArray[np.uint8]:
    """A view of the memory of an array in C order."""
    return np.asarray(array).reshape(-1).view(np.uint8)


def size_of(name: str, given: Any) -> int:
    """A count or a position, as the library takes it."""
    try:
        if 0 <= (size := operator.index(given)) < 2**64:
            return size
    except TypeError:
        raise ArgumentError(f"the {name} takes integers, and not {given!r}") from None
    raise ArgumentError(f"the {name} cannot be {given!r}")


def sizes_of(name: str, given: Any) -> tuple[int, ...]:
    """Of one size, or of several."""
    return tuple(size_of(name, size) for size in (given if np.iterable(given) else [given]))

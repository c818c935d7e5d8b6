"""Arrays whose data stays on the devices."""

import math
import os
import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._elements import Array, bytes_of, element_type, size_of, sizes_of
from ._errors import ArgumentError, FileError
from ._watcher import when_ended

Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

# The buffers of `Buffer.map`, until their files are up to date.
mapped: set[_core.Buffer] = set()
os.register_at_fork(after_in_child=mapped.clear)


def _unmap(handle: _core.Buffer) -> None:
    if handle in mapped:
        when_ended(handle.fetch(), lambda: mapped.discard(handle))


def sync(handle: _core.Buffer) -> None:
    fetch = handle.fetch()
    fetch.wait(math.inf)
    fetch.get()


class Buffer:
    """An array that jobs read and write. Its data stays on the devices until it is read.

    `Buffer(array)` copies the array, and keeps its shape and dtype. Kernels see the elements in C order. Reads, writes
    and fills take effect after the jobs submitted so far. A buffer belongs to the first grid that uses it.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __init__(self, data: ArrayLike, dtype: DTypeLike | None = None) -> None:
        array = np.asarray(data, dtype, order="C")
        self._hold(_core.Buffer.zeros(element_type(array.dtype), array.size), array.shape, array.dtype)
        self._handle.write(bytes_of(array), 0)

    def _hold(self, handle: _core.Buffer, shape: tuple[int, ...], dtype: np.dtype[Any]) -> "Buffer":
        self._handle = handle
        self._writing = threading.RLock()
        if dtype.kind != "c":  # see Grid._check_complex
            self._argument = _core.Argument.bare(handle)
        self.shape = shape
        self.dtype = dtype
        return self

    @classmethod
    def zeros(cls, shape: Shape, dtype: DTypeLike) -> "Buffer":
        """A buffer of zeros, which take no memory in the client and do not travel."""
        element = np.dtype(dtype)
        sizes = sizes_of("shape", shape) + element.shape
        handle = _core.Buffer.zeros(element_type(element.base), math.prod(sizes))
        return cls.__new__(cls)._hold(handle, sizes, element.base)

    @classmethod
    def map(cls, path: str | os.PathLike[str], dtype: DTypeLike | None = None, shape: Shape | None = None) -> "Buffer":
        """A buffer whose home is a file of any size: a .npy file, or else raw elements of `dtype`.

        With a `dtype` and a `shape`, a missing file is made, of zeros. Jobs change the file in place, and it has their
        results after `sync()`, or once the program has ended without an exception.
        """
        name = os.fspath(path)
        sizes = None if shape is None else sizes_of("shape", shape)
        if name.lower().endswith(".npy"):
            try:
                if dtype is not None and sizes is not None and not os.path.exists(name):
                    np.lib.format.open_memmap(name, "w+", dtype, sizes)
                header = np.lib.format.open_memmap(name, "r")
            except (OSError, ValueError) as error:
                raise FileError(f"{name}: {error}") from error
            dtype, sizes = header.dtype if dtype is None else dtype, header.shape if sizes is None else sizes
        if dtype is None:
            raise ArgumentError(f"{name} is no .npy file, so its dtype must be given")
        handle = _core.Buffer.map(element_type(np.dtype(dtype)), name, None if sizes is None else math.prod(sizes))
        buffer = cls.__new__(cls)._hold(handle, (handle.describe()[2],) if sizes is None else sizes, np.dtype(dtype))
        mapped.add(handle)
        weakref.finalize(buffer, _unmap, handle).atexit = False
        return buffer

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def read(self) -> Array:
        """A new array with the contents, once the jobs that write them have ended."""
        return self._read(self.shape, 0)

    def write(self, values: ArrayLike) -> None:
        """Replaces the contents, as `array[...] = values` would. Jobs submitted earlier see the old ones."""
        self[...] = values

    def fill(self, value: Any) -> None:
        """Sets every element, without waiting and with no transfer."""
        with self._writing:
            self._handle.fill(bytes_of(np.array(value, self.dtype)), 0, self.size)

    def sync(self) -> None:
        """Waits for the jobs that write the buffer, and fetches the results. A mapped file is then up to date."""
        sync(self._handle)

    def region(self, offset: int, count: int) -> "Region":
        """`count` elements from `offset` on, in C order, for `copy` or a collective."""
        return Region(self, size_of("offset", offset), size_of("count", count))

    def _read(self, shape: tuple[int, ...], first: int) -> Array:
        array = np.empty(shape, self.dtype)
        self._handle.read(bytes_of(array), first * self.dtype.itemsize)
        return array

    def _rows(self, key: Any) -> tuple[tuple[int, ...], int, Any]:
        """The shape and the first element of the rows that an index touches, and the index within those rows."""
        head, *rest = key if isinstance(key, tuple) and key else (key,)
        if not self.shape or isinstance(head, bool) or not isinstance(head, int | np.integer | slice):
            return self.shape, 0, key
        if isinstance(head, slice):
            rows = range(self.shape[0])[head]
            low, count = (min(rows[0], rows[-1]), abs(rows[-1] - rows[0]) + 1) if rows else (0, 0)
            head = slice(None, None, rows.step)
        elif -self.shape[0] <= head < self.shape[0]:
            low, count, head = int(head) % self.shape[0], 1, 0
        else:
            raise IndexError(f"index {head} is out of bounds for axis 0 with size {self.shape[0]}")
        return (count, *self.shape[1:]), low * math.prod(self.shape[1:]), (head, *rest)

    def __getitem__(self, key: Any) -> Any:
        """A copy of what NumPy's indexing selects. A number or a slice in the first place fetches only those rows."""
        shape, first, within = self._rows(key)
        return self._read(shape, first)[within]

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        """An index that leaves gaps reads its rows, and writes them back whole."""
        shape, first, within = self._rows(key)
        is_row = isinstance(key, int | np.integer) and not isinstance(key, bool)
        has_gaps = not (key is Ellipsis or is_row or (isinstance(key, slice) and key.step in (None, 1)))
        with self._writing:
            if not has_gaps and isinstance(values, np.ndarray) and values.shape == shape and shape:
                rows = np.ascontiguousarray(values, self.dtype)
            else:
                rows = self._read(shape, first) if has_gaps else np.empty(shape, self.dtype)
                rows[within] = values
            self._handle.write(bytes_of(rows), first * self.dtype.itemsize)

    def __bool__(self) -> bool:
        return bool(self.read())

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of a buffer with no dimensions")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.read())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a buffer's contents can only be copied")
        return np.asarray(self.read(), dtype)

    def __getstate__(self) -> tuple[bytes, tuple[int, ...], np.dtype[Any]]:
        return self._handle.archive(), self.shape, self.dtype

    def __setstate__(self, state: tuple[bytes, tuple[int, ...], np.dtype[Any]]) -> None:
        self._hold(_core.Buffer.from_archive(state[0]), *state[1:])

    def __repr__(self) -> str:
        return f"jcl.Buffer(shape={self.shape}, dtype={self.dtype})"


def flat_buffer(handle: _core.Buffer) -> Buffer:
    """For a buffer from a saved job, which knows no shape, and of a struct only its size."""
    scalar, size, count = handle.describe()
    dtype = np.dtype(f"V{size}" if scalar is _core.Scalar.opaque else scalar.name)
    return Buffer.__new__(Buffer)._hold(handle, (count,), dtype)


class Region(NamedTuple):
    """Consecutive elements of a buffer, from `Buffer.region`."""

    buffer: Buffer
    offset: int
    size: int


def region_of(data: Buffer | Region) -> tuple[_core.Buffer, int, int]:
    if not isinstance(data, Buffer | Region):
        raise ArgumentError(f"a jcl.Buffer or a region of one is needed here, and not {type(data).__name__}")
    return (data._handle, 0, data.size) if isinstance(data, Buffer) else (data.buffer._handle, data.offset, data.size)


def copy(source: Buffer | Region, destination: Buffer | Region) -> None:
    """Copies elements after the jobs submitted so far, without waiting, wherever the source's data is."""
    _core.copy(region_of(source), region_of(destination))

"""A job's arguments: values, local memory, and data with a declaration of how the kernel uses it."""

import dataclasses
import functools
import numbers
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._buffer import Buffer, Region
from ._core import Operator
from ._elements import Array, element_type, size_of, sizes_of
from ._errors import ArgumentError

Data: TypeAlias = Buffer | Array
Value: TypeAlias = complex | np.generic | Sequence[int | float] | Array
_Steps: TypeAlias = tuple[tuple[Any, ...], ...]


class Pattern:
    """Which elements of a buffer a part of a job touches. Made by `whole`, `slice`, `per_group` or `ranges`."""

    def __init__(self, steps: _Steps) -> None:
        self._steps = steps
        handle: Any = _core.Pattern
        for name, *arguments in steps:
            handle = getattr(handle, name)(*arguments)
        self._handle: _core.Pattern = handle
        self._derived: dict[tuple[Any, ...], Pattern] = {}

    def _then(self, *step: Any) -> "Pattern":
        """A loop asks for the same one in each round."""
        if len(self._derived) > 64:
            self._derived = {}
        return self._derived.get(step) or self._derived.setdefault(step, Pattern((*self._steps, step)))

    def halo(self, before: SupportsIndex, after: SupportsIndex | None = None) -> "Pattern":
        """Also reads that many elements on either side, up to the buffer's ends."""
        return self._then("halo", size_of("halo", before), size_of("halo", before if after is None else after))

    def wrap(self) -> "Pattern":
        """A read beyond one end of the buffer, or of a plane, comes from its other end."""
        return self._then("wrap")

    def planes(self, count: SupportsIndex, stride: SupportsIndex) -> "Pattern":
        """Repeats the pattern in `count` planes that begin `stride` elements apart."""
        return self._then("planes", size_of("count", count), size_of("stride", stride))

    def offset(self, count: int) -> "Pattern":
        """Shifted by `count` elements, which may be negative."""
        return self._then("offset", count)

    def clip(self) -> "Pattern":
        """Lets the pattern pass the buffer's ends, where the kernel must touch nothing."""
        return self._then("clip")

    def __reduce__(self) -> tuple[type["Pattern"], tuple[_Steps]]:
        return Pattern, (self._steps,)


@functools.cache
def whole() -> Pattern:
    """All of the buffer. A job that writes a buffer with this pattern runs unsplit."""
    return Pattern((("whole",),))


@functools.lru_cache
def slice(count: SupportsIndex = 1) -> Pattern:
    """The `count` elements from `i * count` on, where `i` is the global id in the range's last dimension."""
    return Pattern((("slice", size_of("count", count)),))


@functools.lru_cache
def per_group(count: SupportsIndex = 1) -> Pattern:
    """Like `slice`, where `i` is the group's id."""
    return Pattern((("per_group", size_of("count", count)),))


def ranges(function: Callable[[int, int], Sequence[tuple[int, int]]]) -> Pattern:
    """Any other pattern: `function(begin, end)` lists the elements of those ids, as pairs of a begin and an end."""
    return Pattern((("ranges", functools.partial(_pairs, function)),))


def _pairs(function: Callable[[int, int], Any], begin: int, end: int) -> list[tuple[int, ...]]:
    pairs = [sizes_of("result of a ranges function", pair) for pair in function(begin, end)]
    if any(len(pair) != 2 for pair in pairs):
        raise ArgumentError("a ranges function returns a list of pairs, such as [(begin, end)]")
    return pairs


_WHOLE = whole()


@dataclasses.dataclass(slots=True, eq=False)
class Declaration:
    """Data, and how a kernel uses it. Made by `in_`, `out`, `in_out`, `overwrite`, `reduce` or `accumulate`."""

    data: Data
    mode: str
    pattern: Pattern = _WHOLE
    op: Operator | str | None = None
    identity: Value | None = None

    @property
    def _argument(self) -> _core.Argument:
        """Like a buffer, and unlike an array, a declared buffer needs no more to be an argument."""
        if not hasattr(self.data, "_argument") or not isinstance(self.data, Buffer):
            raise AttributeError("_argument")
        return self.argument(self.data._handle)

    def argument(self, buffer: _core.Buffer) -> _core.Argument:
        if not isinstance(self.pattern, Pattern):
            raise ArgumentError(f"{self.pattern!r} is no pattern, such as jcl.slice()")
        if self.op is None:
            made: _core.Argument = getattr(_core.Argument, self.mode)(buffer, self.pattern._handle)
            return made
        if isinstance(self.op, Operator):
            return _core.Argument.reduce(buffer, self.mode == "accumulate", self.op)
        if self.identity is None:
            raise ArgumentError(f"the function '{self.op}' needs an identity; the built-in ones are in jcl.Operator")
        return _core.Argument.reduce_by(buffer, self.mode == "accumulate", self.op, value_of(self.identity))


def in_(data: Data, pattern: Pattern = _WHOLE) -> Declaration:
    """The kernel reads these elements."""
    return Declaration(data, "in_", pattern)


def out(data: Data, pattern: Pattern = _WHOLE) -> Declaration:
    """The kernel writes these elements. Those that it leaves alone keep their values."""
    return Declaration(data, "out", pattern)


def in_out(data: Data, pattern: Pattern = _WHOLE) -> Declaration:
    """The kernel reads and writes these elements."""
    return Declaration(data, "in_out", pattern)


def overwrite(data: Data, pattern: Pattern = _WHOLE) -> Declaration:
    """The kernel writes every one of these elements before it reads it, so the old contents need not travel."""
    return Declaration(data, "overwrite", pattern)


def reduce(data: Data, op: Operator | str = Operator.SUM, identity: Value | None = None) -> Declaration:
    """Each device updates a private copy with `op`, and the combined copies replace the contents.

    `op` may also name the program's own `TYPE function(TYPE, TYPE)`, which then needs its `identity`.
    """
    return Declaration(data, "reduce", op=op, identity=identity)


def accumulate(data: Data, op: Operator | str = Operator.SUM, identity: Value | None = None) -> Declaration:
    """Like `reduce`, but the result is combined with the old contents, so that many jobs add up in one tally."""
    return Declaration(data, "accumulate", op=op, identity=identity)


@dataclasses.dataclass(frozen=True, slots=True)
class Local:
    """Local memory for each work-group, from `local`."""

    count: int
    size: int


def local(count: SupportsIndex, dtype: DTypeLike = np.uint8) -> Local:
    """Local memory for each work-group: `count` elements of `dtype`."""
    return Local(size_of("count", count), np.dtype(dtype).itemsize)


Argument: TypeAlias = Data | Declaration | Local | Value


def _text_of(number: object) -> str:
    if isinstance(number, numbers.Integral | np.bool_):
        return str(int(number))
    if isinstance(number, numbers.Real):
        return repr(float(number))
    if isinstance(number, complex | np.complexfloating):
        return f"{_text_of(number.real)},{_text_of(number.imag)}"
    raise ArgumentError(f"it cannot be a {type(number).__name__}; give a number, a jcl.Buffer or a NumPy array")


def value_of(value: object) -> _core.Argument:
    """A number, or a tuple for a vector, takes the type of its parameter. Any other value must have its size."""
    if isinstance(value, Local):
        return _core.Argument.local(value.count, value.size)
    if isinstance(value, Region):
        raise ArgumentError("a region is for copies and collectives; a kernel takes the whole buffer")
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, np.void | np.float16):
        return _core.Argument.value(element_type(value.dtype), value.tobytes())
    return _core.Argument.literal(",".join(map(_text_of, value if isinstance(value, tuple | list) else [value])))

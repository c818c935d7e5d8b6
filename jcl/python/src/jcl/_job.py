"""Programs, their kernels, and jobs."""

import copy
import dataclasses
import os
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, TypeAlias, TypedDict, Unpack

import numpy as np

from . import _core
from ._arguments import Argument, Declaration, value_of
from ._buffer import Buffer, flat_buffer
from ._elements import Array, element_type, sizes_of
from ._errors import ArgumentError
from ._reports import Device, handles_of

Extent: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_Types: TypeAlias = tuple[tuple[int, np.dtype[Any]], ...]  # each with its argument's index


def _joined(options: str | Sequence[str]) -> str:
    return options if isinstance(options, str) else " ".join(options)


class Program:
    """OpenCL C source with its build options and a copy of the files that it includes. Grids build it when needed."""

    def __init__(self, handle: _core.Program) -> None:
        self._handle = handle

    @staticmethod
    def from_source(text: str, options: str | Sequence[str] = "") -> "Program":
        """Includes are sought in the working folder, then in each `-I` folder of `options`."""
        return Program(_core.Program.from_source(text, _joined(options)))

    @staticmethod
    def from_file(path: str | os.PathLike[str], options: str | Sequence[str] = "") -> "Program":
        """Includes are sought beside the including file, then in each `-I` folder of `options`."""
        return Program(_core.Program.from_file(os.fspath(path), _joined(options)))

    @property
    def name(self) -> str:
        """The path given to `from_file`, or "<source>"."""
        return self._handle.name()

    def kernel(self, name: str) -> "Kernel":
        """The kernel of that name. `Grid.submit` reports a name that the program lacks."""
        return Kernel(self, name)

    def reduction(self, function: str, repeatable: bool = False) -> "Kernel":
        """A kernel that calls `function` for each index of its range, to fold values into `reduce` arguments.

        A `repeatable` one gives the same bits in every run on the same devices, at some cost in speed.
        """
        return Kernel(self, function, repeatable)

    def __getstate__(self) -> bytes:
        return self._handle.archive()

    def __setstate__(self, archive: bytes) -> None:
        self._handle = _core.Program.from_archive(archive)


@dataclasses.dataclass(slots=True)
class Kernel:
    """One function of a program, from `Program.kernel` or `Program.reduction`."""

    program: Program
    name: str
    repeatable: bool | None = None  # None unless it is a reduction
    _suited: set[_Types] = dataclasses.field(default_factory=set, repr=False, compare=False)


class JobOptions(TypedDict, total=False):
    """What a job may have besides its range and its arguments. None stands for the default.

    group: the size of a work-group, which must divide the range. By default JCL chooses.
    offset: the first global id in each dimension.
    devices: runs on these only.
    policy: how to share the work: "adaptive", the default, "even", "proportional:1,3", "chunks:4096" and so on.
    time_limit: cancels the job once it has run for so many seconds.
    """

    group: Extent | None
    offset: Extent | None
    devices: Device | Sequence[Device] | None
    policy: str | None
    time_limit: float | None


_OPTIONS = frozenset(JobOptions.__annotations__)


def _extent(name: str, given: Extent) -> Sequence[int]:
    if type(given) is int and 0 <= given < 2**64:
        return (given,)
    if not (sizes := sizes_of(name, given)):
        raise ArgumentError(f"the {name} needs one to three integers")
    return sizes


class BadArgument(ArgumentError):
    """Found before the library has seen the job, so the message lacks the parameter's name."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(index, cause)
        self.index = index
        self.cause = cause

    def __str__(self) -> str:
        return f"argument {self.index}: {self.cause}"


def handle_of(kernel: Kernel, range: Extent, arguments: list[_core.Argument | float], options: JobOptions) -> _core.Job:
    program, extent = kernel.program._handle, _extent("range", range)
    if not options:
        return _core.Job.make(program, kernel.name, kernel.repeatable, extent, (), (), arguments)
    if not _OPTIONS.issuperset(options):
        raise TypeError(f"a job has no option '{min(options.keys() - _OPTIONS)}'; there are {sorted(_OPTIONS)}")
    group = () if (given := options.get("group")) is None else _extent("group", given)
    offset = () if (given := options.get("offset")) is None else _extent("offset", given)
    handle = _core.Job.make(program, kernel.name, kernel.repeatable, extent, group, offset, arguments)
    if (devices := options.get("devices")) is not None:
        handle.on(handles_of(devices))
    if (policy := options.get("policy")) is not None:
        handle.balance(policy)
    if (seconds := options.get("time_limit")) is not None:
        handle.time_limit(seconds)
    return handle


def ready_arguments(args: Sequence[Any]) -> list[_core.Argument | float] | None:
    """None unless all are buffers or Python's own numbers, as in most loops, which need no conversion."""
    if type(args) is not list and type(args) is not tuple:
        return None
    try:
        return [one if type(one) is int or type(one) is float else one._argument for one in args]
    except (AttributeError, ArgumentError):
        return None


def _data_of(argument: Argument) -> Argument:
    return argument.data if isinstance(argument, Declaration) else argument


class Job:
    """One kernel over one range, with its arguments. The range has one to three dimensions, x first."""

    def __init__(self, kernel: Kernel, range: Extent, args: Sequence[Argument] = (), **options: Unpack[JobOptions]):
        if isinstance(args, np.ndarray | Buffer | Declaration):
            raise ArgumentError("args is a list of arguments, even if there is only one")
        self.kernel = kernel
        self.range = range
        self.args = list(args)
        self.options = options

    def __copy__(self) -> "Job":
        return Job(self.kernel, self.range, self.args, **self.options)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Job":
        return Job(self.kernel, self.range, copy.deepcopy(self.args, memo), **self.options)

    def __getstate__(self) -> dict[str, object]:
        """A pickle, like an archive, does not keep the choice of devices."""
        return {**vars(self), "options": {name: value for name, value in self.options.items() if name != "devices"}}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the job with its program and its data as one file, for `Job.load` or `jcl run`."""
        self._handle(self._copies()).save(os.fspath(path))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "SavedJob":
        """Reads a job that `save` wrote, in Python or in C++."""
        return SavedJob(_core.Job.load(os.fspath(path)))

    def _arrays(self) -> list[tuple[int, Array, bool]]:
        """The NumPy arrays among the arguments, each with its index and whether the kernel may write it."""
        found = []
        for index, argument in enumerate(self.args):
            data = _data_of(argument)
            if isinstance(data, np.ndarray) and (data.ndim > 0 or data is not argument):
                found.append((index, data, type(argument) is not Declaration or argument.mode != "in_"))
        return found

    def _stand_ins(self, make: Callable[[Array], Buffer]) -> dict[int, _core.Buffer]:
        """A buffer in place of each array, by its index."""
        buffers: dict[int, _core.Buffer] = {}
        by_array: dict[int, Buffer] = {}
        for index, array, _ in self._arrays():
            try:
                element_type(array.dtype)
            except ArgumentError as error:
                raise BadArgument(index, str(error)) from None
            if id(array) not in by_array:
                by_array[id(array)] = make(array)
            buffers[index] = by_array[id(array)]._handle
        return buffers

    def _copies(self) -> dict[int, _core.Buffer]:
        return self._stand_ins(Buffer)

    def _blank(self) -> _core.Job:
        """With zeros for its arrays, to be checked and not run."""
        return self._handle(self._stand_ins(lambda array: Buffer.zeros(array.size, array.dtype)))

    def _complex_types(self) -> _Types:
        """Of its complex data, but for reductions, whose functions name their type."""
        plain = (None if isinstance(one, Declaration) and one.op else _data_of(one) for one in self.args)
        return tuple(
            (index, data.dtype)
            for index, data in enumerate(plain)
            if isinstance(data, Buffer | np.ndarray) and data.dtype.kind == "c" and (data.ndim or type(data) is Buffer)
        )

    def _with_parts(self, types: _Types) -> "Job":
        """With real zeros in place of that complex data."""
        job = copy.copy(self)
        for index, dtype in types:
            given = self.args[index]
            parts = Buffer.zeros(2 * getattr(_data_of(given), "size", 0), np.finfo(dtype).dtype)
            job.args[index] = dataclasses.replace(given, data=parts) if isinstance(given, Declaration) else parts
        return job

    def _handle(self, arrays: dict[int, _core.Buffer]) -> _core.Job:
        """`arrays` has a buffer for each of `_arrays`."""
        arguments: list[_core.Argument | float] = []
        for index, given in enumerate(self.args):
            try:
                arguments.append(self._convert(given, arrays.get(index)))
            except ArgumentError as error:
                raise BadArgument(index, str(error)) from None
        return handle_of(self.kernel, self.range, arguments, self.options)

    @staticmethod
    def _convert(given: Argument, array: _core.Buffer | None) -> _core.Argument:
        data = _data_of(given)
        buffer = data._handle if isinstance(data, Buffer) else array
        if not isinstance(given, Declaration):
            return value_of(given) if buffer is None else _core.Argument.bare(buffer)
        if buffer is None:
            raise ArgumentError(f"{given.mode} takes a jcl.Buffer or a NumPy array, and not a {type(data).__name__}")
        return given.argument(buffer)


class SavedJob:
    """A job from `Job.load`, which holds its own buffers."""

    def __init__(self, handle: _core.Job) -> None:
        self._handle = handle

    def buffer(self, index: int) -> Buffer:
        """The buffer of that argument, with one dimension."""
        return flat_buffer(self._handle.buffer(index))

    def __getstate__(self) -> bytes:
        return self._handle.archive()

    def __setstate__(self, archive: bytes) -> None:
        self._handle = _core.Job.from_archive(archive)

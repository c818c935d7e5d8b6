"""Grids, and the submission of jobs."""

import contextlib
import os
from collections.abc import Sequence
from typing import NamedTuple, Unpack

from . import _core
from ._arguments import Argument
from ._elements import Array
from ._errors import ArgumentError, Error
from ._future import Future
from ._job import BadArgument, Extent, Job, JobOptions, Kernel, SavedJob, handle_of, ready_arguments
from ._loans import Claim, Loan, open_loans
from ._reports import Device, Report, Table, device_of, size_text

Setting = str | int | float | bool | os.PathLike[str]


class Share(NamedTuple):
    """One device's part of the last dimension of a job's range."""

    device: Device
    offset: int
    size: int


def _settings(given: dict[str, Setting]) -> dict[str, str]:
    def text(value: Setting) -> str:
        return ("on" if value else "off") if isinstance(value, bool) else str(value)

    return {name.replace("_", "-"): text(value) for name, value in given.items()}


class Grid:
    """The devices of one or many machines, working as one. Several threads may use it at once.

    Keywords are settings, such as `devices="gpu"` or `key_file=path`. The grid closes in the background once it, its
    buffers and its futures are gone, and its jobs have ended.
    """

    def __init__(self, handle: _core.Grid) -> None:
        self._handle = handle

    @staticmethod
    def open(**settings: Setting) -> "Grid":
        """The workers in the setting `workers` (JCL_WORKERS); without any, this machine's devices."""
        return Grid(_core.Grid.open(None, _settings(settings)))

    @staticmethod
    def local(**settings: Setting) -> "Grid":
        """This machine's devices, run in this process."""
        return Grid.connect(["local"], **settings)

    @staticmethod
    def connect(workers: Sequence[str], **settings: Setting) -> "Grid":
        """The devices of these workers, each "host[:port]" or "local"."""
        return Grid(_core.Grid.open([workers] if isinstance(workers, str) else list(workers), _settings(settings)))

    def add(self, worker: str) -> list[Device]:
        """Adds a worker's devices to the running grid, and returns them."""
        return [device_of(device) for device in self._handle.add(worker)]

    @property
    def devices(self) -> list[Device]:
        """In a stable order, GPUs first. A lost device stays in the list, and gets a new entry if it returns."""
        return [device_of(device) for device in self._handle.devices()]

    def report(self) -> Report:
        """The totals of all finished jobs and reads since the grid opened."""
        return Report(self._handle.report())

    def submit(
        self,
        work: Kernel | Job | SavedJob,
        range: Extent | None = None,
        args: Sequence[Argument] = (),
        **options: Unpack[JobOptions],
    ) -> Future:
        """Starts a job, which is given whole, or as a kernel and the parameters of `Job`.

        The options are `group`, `offset`, `devices`, `policy` and `time_limit`; see `JobOptions`.

        Jobs that share data run in order. The first job of a program waits here for its build. A NumPy array is used in
        place: leave it alone until the future is done, and it then holds the results.
        """
        if isinstance(work, Kernel):
            if range is None:
                raise ArgumentError(f"kernel '{work.name}' needs a range")
            if (ready := ready_arguments(args)) is not None:
                return Future(self._handle.submit(handle_of(work, range, ready, options)))
            work = Job(work, range, args, **options)
        elif not isinstance(work, Job | SavedJob):
            raise ArgumentError(f"submit takes a job or `program.kernel(name)`, and not a {type(work).__name__}")
        elif range is not None or args or options:
            raise ArgumentError("a job has its range, arguments and options already")
        if isinstance(work, SavedJob):
            return Future(self._handle.submit(work._handle))
        try:
            self._check_complex(work)
            return self._lend_and_submit(work)
        except BadArgument as error:
            raise self._named(work, error) from None

    def check(self, job: Job | SavedJob) -> None:
        """Raises CheckError if splitting the job changes its result, as with a wrong declaration. Changes no data."""
        self._handle.check(job._handle if isinstance(job, SavedJob) else job._handle(job._copies()))

    def shares(self, job: Job | SavedJob) -> list[Share]:
        """Divides the job's range by the devices' speeds, for those who partition by hand. It changes no data."""
        shares = self._handle.shares(job._handle if isinstance(job, SavedJob) else job._handle(job._copies()))
        return [Share(device_of(device), offset, size) for device, offset, size in shares]

    def _loan(self, index: int, array: Array, is_written: bool, earlier: dict[int, Loan]) -> Loan:
        if not array.flags.c_contiguous:
            raise BadArgument(index, "its array is not contiguous in C order; see numpy.ascontiguousarray")
        if is_written and not array.flags.writeable:
            raise BadArgument(index, "its array is read-only; if the kernel only reads it, pass jcl.in_(array)")
        try:
            loan = Loan(self._handle, array)
        except ArgumentError as error:
            raise BadArgument(index, str(error)) from None
        for other_index, other in earlier.items():
            if loan.span.overlaps(other.span) and loan.key != other.key:
                raise BadArgument(index, f"its array overlaps that of argument {other_index}; pass a copy")
        return loan

    def _lend_and_submit(self, job: Job) -> Future:
        arrays = job._arrays()
        wanted: dict[int, Loan] = {}
        for index, array, is_written in arrays:
            wanted[index] = self._loan(index, array, is_written, wanted)
        buffers = {index: loan.buffer for index, loan in wanted.items()}
        lent = [(index, is_written) for index, array, is_written in arrays if array.size > 0]
        claim = Claim()
        try:
            open_loans.take(claim, [(wanted[index], is_written) for index, is_written in lent])
            buffers.update((index, loan.buffer) for (index, _), (loan, _) in zip(lent, claim.loans, strict=True))
            return Future(claim.submit(self._handle, job._handle(buffers)), claim if lent else None)
        except BaseException:
            claim.end()
            raise

    def _check_complex(self, job: Job) -> None:
        """The library knows only the size of a complex number, so once for a kernel it is shown their parts."""
        if (types := job._complex_types()) and types not in job.kernel._suited:
            self._handle.argument_names(job._with_parts(types)._blank())
            job.kernel._suited.add(types)

    def _named(self, job: Job, error: BadArgument) -> ArgumentError:
        """The library tells the parameters' names only of a job that is otherwise right."""
        name = ""
        with contextlib.suppress(Error):
            name = f" ({self._handle.argument_names(job._blank())[error.index]})"
        return ArgumentError(f"kernel '{job.kernel.name}': argument {error.index}{name}: {error.cause}")

    def _table(self) -> Table:
        rows = [["Device", "Type", "Worker", "Compute units", "Memory", "Note"]]
        for one in self.report().devices:
            device = one.device
            size = size_text(device.memory_bytes)
            rows.append([device.name, device.type, device.worker, str(device.compute_units), size, one.lost])
        return Table(rows)

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()

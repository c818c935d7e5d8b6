"""The OpenCL devices of many unequal machines, working as one.

>>> grid = jcl.Grid.open()
>>> program = jcl.Program.from_source("kernel void twice(global float* x) { x[get_global_id(0)] *= 2; }")
>>> x = numpy.ones(1000, "f4")
>>> report = grid.submit(program.kernel("twice"), range=x.size, args=[x]).result()
"""

# ruff: noqa: E402

import atexit

from . import _libraries

_libraries.load()

from . import _exit
from ._arguments import (
    Argument,
    Declaration,
    Local,
    Pattern,
    accumulate,
    in_,
    in_out,
    local,
    out,
    overwrite,
    per_group,
    ranges,
    reduce,
    slice,
    whole,
)
from ._buffer import Buffer, Region, copy
from ._core import Operator
from ._errors import (
    ArgumentError,
    BuildError,
    CancelledError,
    CheckError,
    ConnectionError,
    DeviceError,
    Error,
    FileError,
    SettingsError,
    SpoiledError,
)
from ._future import Future
from ._grid import Grid, Share
from ._job import Job, JobOptions, Kernel, Program, SavedJob
from ._reports import Device, DeviceReport, Report
from ._team import Team

__all__ = [
    "Argument",
    "ArgumentError",
    "Buffer",
    "BuildError",
    "CancelledError",
    "CheckError",
    "ConnectionError",
    "Declaration",
    "Device",
    "DeviceError",
    "DeviceReport",
    "Error",
    "FileError",
    "Future",
    "Grid",
    "Job",
    "JobOptions",
    "Kernel",
    "Local",
    "Operator",
    "Pattern",
    "Program",
    "Region",
    "Report",
    "SavedJob",
    "SettingsError",
    "Share",
    "SpoiledError",
    "Team",
    "accumulate",
    "copy",
    "in_",
    "in_out",
    "local",
    "out",
    "overwrite",
    "per_group",
    "ranges",
    "reduce",
    "slice",
    "whole",
]

# Pickles and tracebacks name the package, and not its private modules.
for _name in set(__all__) - {"Argument"}:
    globals()[_name].__module__ = __name__

atexit.register(_exit.prepare)

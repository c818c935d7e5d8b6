"""Devices and reports, and their tables."""

import dataclasses
import functools
import html
from collections.abc import Iterable, Sequence
from typing import Literal

from . import _core
from ._errors import ArgumentError


@dataclasses.dataclass(frozen=True)
class Table:
    """Its first row is the heading."""

    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in self.rows)

    def html(self) -> str:
        def line(tag: str, row: Sequence[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"

        # Those classes keep a notebook from reading dollar signs as formulas.
        body = "".join(line("td", row) for row in self.rows[1:])
        return f'<table class="tex2jax_ignore mathjax_ignore">{line("th", self.rows[0])}{body}</table>'


def size_text(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:.1f} {'KMGT'[power - 1]}iB" if power else f"{size} B"


@dataclasses.dataclass(frozen=True, eq=False)
class Device:
    """One OpenCL device of a grid. `worker` is "host:port" or "local", and `compute_units` are those that JCL uses."""

    name: str
    vendor: str
    driver: str
    type: Literal["gpu", "accelerator", "cpu", "other"]
    worker: str
    host: str
    compute_units: int
    memory_bytes: int
    local_memory_bytes: int
    max_group_size: int
    has_doubles: bool
    _handle: _core.Device = dataclasses.field(repr=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self._handle.is_same(other._handle)

    def __hash__(self) -> int:
        return hash((self.name, self.worker))


def device_of(handle: _core.Device) -> Device:
    return Device(**handle.describe(), _handle=handle)


def handles_of(devices: Device | Sequence[Device]) -> list[_core.Device]:
    listed = list(devices) if isinstance(devices, Iterable) else [devices]
    if not all(isinstance(one, Device) for one in listed):
        raise ArgumentError(f"devices come from grid.devices, unlike {devices!r}")
    return [one._handle for one in listed]


@dataclasses.dataclass(frozen=True)
class DeviceReport:
    """What one device did. `left_out` says why it ran nothing, and `lost` how it was lost; both may be empty."""

    device: Device
    items: int
    chunks: int
    busy_seconds: float
    predicted_seconds: float
    bytes_in: int
    bytes_out: int
    bytes_from_client: int
    bytes_to_client: int
    bytes_repartitioned: int
    left_out: str
    lost: str


class Report:
    """Which device ran what, for how long, and the bytes that moved.

    `seconds` count from the submission, or for `Grid.report` from the grid's opening. In that time recovery fetched
    data for so many `checkpoints`, and made so many `rollbacks`, which started `redone_jobs` again.
    """

    def __init__(self, handle: _core.Report) -> None:
        self._handle = handle
        self.seconds, self.checkpoints, self.rollbacks, self.redone_jobs = handle.totals()

    @property
    def placement(self) -> str:
        """Explains the choice of device for a job that had to run whole. Empty for any other."""
        return self._handle.placement()

    @functools.cached_property
    def devices(self) -> list[DeviceReport]:
        """One for each device of the grid, in its order."""
        return [DeviceReport(device_of(device), **work) for device, work in self._handle.devices()]

    def _table(self) -> Table:
        items = max(sum(one.items for one in self.devices), 1)
        rows = [["Device", "Worker", "Share", "Items", "Busy", "In", "Out", "Note"]]
        for one in self.devices:
            work = [f"{one.items / items:.1%}", str(one.items), f"{one.busy_seconds:.3f} s"]
            moved = [size_text(one.bytes_in), size_text(one.bytes_out)]
            rows.append([one.device.name, one.device.worker, *work, *moved, one.lost or one.left_out])
        return Table(rows)

    def __repr__(self) -> str:
        return f"{self._table().text()}\n{self.seconds:.3f} s in all"

    def _repr_html_(self) -> str:
        return f"{self._table().html()}<p>{self.seconds:.3f} s in all</p>"

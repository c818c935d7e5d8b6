"""Collectives among the devices of a grid."""

from collections.abc import Sequence
from typing import TypeAlias

from . import _core
from ._buffer import Buffer, Region, region_of
from ._core import Operator
from ._future import Future
from ._grid import Grid
from ._reports import Device, device_of, handles_of

Part: TypeAlias = Buffer | Region


def _all(parts: Sequence[Part]) -> list[tuple[_core.Buffer, int, int]]:
    return [region_of(part) for part in parts]


class Team:
    """Devices that run collectives, with MPI's meaning. By default, all of the grid's that are not lost.

    A device's rank is its index in `devices`. A list has a buffer, or a region of one, for each rank, and what a rank
    receives stays on its device. A block is one rank's share. A collective does not wait.
    """

    def __init__(self, grid: Grid, devices: Sequence[Device] | None = None) -> None:
        self._handle = _core.Team.make(grid._handle, None if devices is None else handles_of(devices))
        self.devices = [device_of(self._handle.device(rank)) for rank in range(self._handle.size())]

    def __len__(self) -> int:
        return len(self.devices)

    def broadcast(self, source: Part, destinations: Sequence[Part]) -> Future:
        """Every destination gets the source."""
        return Future(self._handle.broadcast(region_of(source), _all(destinations)))

    def scatter(self, source: Part, destinations: Sequence[Part]) -> Future:
        """Destination i gets block i of the source."""
        return Future(self._handle.scatter(region_of(source), _all(destinations)))

    def gather(self, sources: Sequence[Part], destination: Part, root: int = 0) -> Future:
        """Block i of the destination, on the rank `root`, gets source i."""
        return Future(self._handle.gather(_all(sources), region_of(destination), root))

    def all_gather(self, sources: Sequence[Part], destinations: Sequence[Part]) -> Future:
        """Block i of every destination gets source i."""
        return Future(self._handle.all_gather(_all(sources), _all(destinations)))

    def all_to_all(self, sources: Sequence[Part], destinations: Sequence[Part]) -> Future:
        """Block i of destination j gets block j of source i."""
        return Future(self._handle.all_to_all(_all(sources), _all(destinations)))

    def reduce(self, sources: Sequence[Part], destination: Part, op: Operator = Operator.SUM, root: int = 0) -> Future:
        """The destination, on the rank `root`, gets the sources combined element by element."""
        return Future(self._handle.reduce(_all(sources), region_of(destination), op, root))

    def all_reduce(self, sources: Sequence[Part], destinations: Sequence[Part], op: Operator = Operator.SUM) -> Future:
        """Every destination gets the sources combined element by element, with the same bits."""
        return Future(self._handle.all_reduce(_all(sources), _all(destinations), op))

    def reduce_scatter(
        self, sources: Sequence[Part], destinations: Sequence[Part], op: Operator = Operator.SUM
    ) -> Future:
        """Destination i gets block i of the sources combined element by element."""
        return Future(self._handle.reduce_scatter(_all(sources), _all(destinations), op))

    def scan(self, sources: Sequence[Part], destinations: Sequence[Part], op: Operator = Operator.SUM) -> Future:
        """Destination i gets sources 0 to i combined element by element."""
        return Future(self._handle.scan(_all(sources), _all(destinations), op))

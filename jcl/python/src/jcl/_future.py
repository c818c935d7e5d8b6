"""Futures of jobs and collectives."""

import concurrent.futures
import contextlib
import math
import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import CancelledError, Error
from ._loans import Claim, open_loans
from ._reports import Report
from ._watcher import Condition, call_aside, when_ended

_starting = threading.RLock()
os.register_at_fork(before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_starting.release)


class Future(concurrent.futures.Future[Report]):
    """A submitted job or collective, whose result is its `Report`. Dropping it neither waits nor cancels."""

    # Most futures of a loop are never looked at, so the base class is set up only when its state is first needed.
    def __init__(self, pending: _core.Pending, claim: Claim | None = None) -> None:
        self._pending = pending
        self._claim = claim
        self._written = [loan.span for loan, is_written in claim.loans if is_written] if claim else None
        if claim:
            self._start()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            self._start()
            return object.__getattribute__(self, name)

    def _start(self) -> None:
        with _starting:
            if "_condition" in self.__dict__:
                return

            base: concurrent.futures.Future[Report] = concurrent.futures.Future()
            base.set_running_or_notify_cancel()
            self.__dict__.update(base.__dict__, _condition=Condition())
        if self._claim:
            self._claim.end(self._settle)
        elif self._pending.wait(0):
            self._settle()
        else:
            when_ended(self._pending, self._settle)

    def _settle(self, failure: Error | None = None) -> None:
        """`failure` tells why an array lacks its results."""
        self._claim = None
        with contextlib.suppress(concurrent.futures.InvalidStateError):  # another thread was first
            try:
                report = Report(self._pending.get())
            except Error as error:
                return self.set_exception(error)
            return self.set_exception(failure) if failure else self.set_result(report)

    def _wait(self, timeout: float | None) -> float | None:
        """Waits on this thread, which hears of the end sooner than another could tell it. Returns the time left."""
        # The future may have been done before the program submitted its next job on the same array.
        if self._written and not open_loans.await_return(self._written, timeout):
            raise TimeoutError
        if self._claim:
            self._pending.wait(0)  # raises in a forked child
            return timeout
        if self._pending.wait(math.inf if timeout is None else timeout):
            self._start()
            if not self.done():
                self._settle()
        return 0

    def result(self, timeout: float | None = None) -> Report:
        """Waits for the job, and for any later ones on the NumPy arrays that it writes. Raises the job's error."""
        return super().result(self._wait(timeout))

    def exception(self, timeout: float | None = None) -> BaseException | None:
        """Waits as `result` does, and returns the job's error, if any."""
        return super().exception(self._wait(timeout))

    def cancel(self) -> bool:
        """Ends the job soon, even if it runs, which spoils the data that it writes. False if it has ended otherwise."""
        if self._pending.wait(0):
            return self.cancelled()
        self._pending.cancel()
        return True

    def cancelled(self) -> bool:
        """Whether the job has ended by `cancel` or at its time limit."""
        try:
            if self._pending.wait(0):
                self._pending.get()
        except Error as error:
            return isinstance(error, CancelledError)
        return False

    def add_done_callback(self, fn: Callable[["Future"], object]) -> None:
        """Calls `fn(self)` at once if the future is done, and else later, on one thread that runs all callbacks."""
        is_done = self.done()
        super().add_done_callback(lambda _: fn(self) if is_done else call_aside(lambda: fn(self)))

    def progress(self) -> float:
        """The part of the range that has run, from 0 to 1."""
        return self._pending.progress()

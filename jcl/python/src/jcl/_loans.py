"""NumPy arrays that jobs use in place.

An array is lent to the library as one borrowed buffer from its first job until its last has ended, so that jobs on it
keep their order, and its data stays on the devices between them.
"""

import bisect
import os
import threading
from collections.abc import Callable, Sequence

from . import _core
from ._elements import Array, bytes_of, element_type
from ._errors import Error
from ._watcher import when_ended

Waiter = Callable[[Error | None], object]


class Loan:
    def __init__(self, grid: _core.Grid, array: Array) -> None:
        self.array = array
        self.begin: int = array.__array_interface__["data"][0]
        self.end: int = self.begin + array.nbytes
        self.key = (grid, self.begin, self.end, array.dtype, array.flags.writeable)
        self.buffer = _core.Buffer.borrow(element_type(array.dtype), bytes_of(array), array.flags.writeable)
        self._jobs = 0
        self._fetches = 0
        self._waiters: list[Waiter] = []

    def overlaps(self, other: "Loan") -> bool:
        return self.begin < other.end and other.begin < self.end

    def release(self, waiter: Waiter, awaits_others: bool) -> None:
        """A job on the array has ended. Calls `waiter` once the array has its results and is the program's again."""
        with open_loans.changed:
            self._jobs -= 1
            is_last = self._jobs == 0
            self._fetches += is_last
            if is_last or awaits_others:
                self._waiters.append(waiter)
        if is_last:
            fetch = self.buffer.fetch()
            when_ended(fetch, lambda: self._fetched(fetch))
        elif not awaits_others:
            waiter(None)

    def _fetched(self, fetch: _core.Pending) -> None:
        with open_loans.changed:
            self._fetches -= 1
            if self._jobs or self._fetches:
                return
            open_loans.remove(self)
        failure = None
        try:
            fetch.get()
        except Error as error:
            failure = error
        for waiter in self._waiters:
            waiter(failure)


class OpenLoans:
    """No two of them overlap."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.loans: list[Loan] = []  # by address

    def _rival_of(self, loan: Loan) -> Loan | None:
        index = bisect.bisect_left(self.loans, loan.end, key=lambda other: other.begin)
        return self.loans[index - 1] if index > 0 and self.loans[index - 1].overlaps(loan) else None

    def take(self, wanted: Sequence[Loan]) -> list[Loan]:
        """The loans for one job, each of which must be released. Waits for jobs on other views of the same memory."""
        with self.changed:
            self.changed.wait_for(lambda: all((self._rival_of(loan) or loan).key == loan.key for loan in wanted))
            taken = []
            for loan in wanted:
                taken.append(self._rival_of(loan) or loan)
                taken[-1]._jobs += 1
                if taken[-1] is loan:
                    bisect.insort(self.loans, loan, key=lambda other: other.begin)
            return taken

    def remove(self, loan: Loan) -> None:
        del self.loans[bisect.bisect_left(self.loans, loan.begin, key=lambda other: other.begin)]
        self.changed.notify_all()

    def forget(self) -> None:
        self.changed = threading.Condition()
        self.loans = []


open_loans = OpenLoans()
os.register_at_fork(after_in_child=open_loans.forget)


def release_all(loans: Sequence[tuple[Loan, bool]], then: Waiter) -> None:
    """Releases each loan, and calls `then` with the first failure once all have answered. There must be some."""
    failures: list[Error | None] = []
    lock = threading.Lock()

    def answered(failure: Error | None) -> None:
        with lock:
            failures.append(failure)
            if len(failures) < len(loans):
                return
        then(next(filter(None, failures), None))

    for loan, is_written in loans:
        loan.release(answered, is_written)

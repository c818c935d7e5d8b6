"""NumPy arrays that jobs use in place.

An array is lent to the library as one borrowed buffer from its first job until its last has ended, so that jobs on it
keep their order, and its data stays on the devices between them.

Ctrl-C can raise between any two steps of the main thread. So a job's claim notes each step before it is taken, and can
be ended more than once.
"""

import bisect
import os
import weakref
from collections.abc import Callable, Sequence

import numpy as np

from . import _core
from ._elements import Array, bytes_of, element_type
from ._errors import Error
from ._watcher import Condition, when_ended

Waiter = Callable[[Error | None], object]


class Span:
    """The addresses of an array, which it does not keep alive."""

    def __init__(self, array: Array) -> None:
        self.begin: int = array.__array_interface__["data"][0]
        self.end: int = self.begin + array.nbytes
        owner = array.base if isinstance(array.base, np.ndarray) else array
        self._owner = weakref.ref(owner) if owner.flags.owndata else None

    def overlaps(self, other: "Span") -> bool:
        return self.begin < other.end and other.begin < self.end

    def is_freed(self) -> bool:
        """Known only of memory that NumPy allocated."""
        return self._owner is not None and self._owner() is None


class Loan:
    def __init__(self, grid: _core.Grid, array: Array) -> None:
        self.array = array
        self.span = Span(array)
        self.key = (grid, self.span.begin, self.span.end, array.dtype, array.flags.writeable)
        self.buffer = _core.Buffer.borrow(element_type(array.dtype), bytes_of(array), array.flags.writeable)
        self._claims: set[Claim] = set()
        self._fetches = 0
        self._waiters: list[Waiter] = []

    def release(self, claim: "Claim", waiter: Waiter, awaits_others: bool) -> None:
        """A job on the array has ended. Calls `waiter` once the array has its results and is the program's again."""
        with open_loans.changed:
            self._claims.discard(claim)
            is_last = not self._claims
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
            if self._claims or self._fetches:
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
        self.changed = Condition()
        self.loans: list[Loan] = []  # by address

    def _overlapping(self, span: Span) -> range:
        """The indices of those loans."""
        first = bisect.bisect_right(self.loans, span.begin, key=lambda other: other.span.end)
        return range(first, bisect.bisect_left(self.loans, span.end, key=lambda other: other.span.begin))

    def _rival_of(self, loan: Loan) -> Loan | None:
        indices = self._overlapping(loan.span)
        return self.loans[indices[-1]] if indices else None

    def await_return(self, spans: Sequence[Span], timeout: float | None) -> bool:
        """Waits for the loans that are open on that memory now. Returns whether they have ended in time."""
        with self.changed:
            lent = [self.loans[index] for span in spans if not span.is_freed() for index in self._overlapping(span)]

            def have_ended() -> bool:
                while lent and self._rival_of(lent[-1]) is not lent[-1]:
                    lent.pop()
                return not lent

            return self.changed.wait_for(have_ended, timeout)

    def take(self, claim: "Claim", wanted: Sequence[tuple[Loan, bool]]) -> None:
        """Gives the claim its loans. Waits for jobs on other views of the same memory."""
        with self.changed:
            self.changed.wait_for(lambda: all((self._rival_of(loan) or loan).key == loan.key for loan, _ in wanted))
            for loan, is_written in wanted:
                taken = self._rival_of(loan) or loan
                claim.loans.append((taken, is_written))
                taken._claims.add(claim)
                if taken is loan:
                    bisect.insort(self.loans, loan, key=lambda other: other.span.begin)

    def remove(self, loan: Loan) -> None:
        if self._rival_of(loan) is loan:
            del self.loans[self._overlapping(loan.span)[-1]]
        self.changed.notify_all()

    def forget(self) -> None:
        self.changed = Condition()
        self.loans = []


open_loans = OpenLoans()
os.register_at_fork(after_in_child=open_loans.forget)


class Claim:
    """One job's hold on its arrays, each with whether the job may write it."""

    def __init__(self) -> None:
        self.loans: list[tuple[Loan, bool]] = []
        self._submitted: list[_core.Pending] = []

    def submit(self, grid: _core.Grid, job: _core.Job) -> _core.Pending:
        self._submitted.extend(map(grid.submit, [job]))  # no bytecode, and so no Ctrl-C, comes between the two
        return self._submitted[0]

    def end(self, then: Waiter = lambda _: None) -> None:
        """Releases the loans once the job, if any, has ended, and calls `then` with their first failure."""
        if self._submitted:
            when_ended(self._submitted[0], lambda: self._release(then))
        else:
            self._release(then)

    def _release(self, then: Waiter) -> None:
        loans, self.loans = self.loans, []
        failures: list[Error | None] = []

        def answered(failure: Error | None) -> None:
            failures.append(failure)
            if len(failures) == len(loans):
                then(next(filter(None, failures), None))

        for loan, is_written in loans:
            loan.release(self, answered, is_written)

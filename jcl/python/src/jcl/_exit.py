"""The end of the program, which waits only for the results that outlast it: those in mapped files."""

import sys

from . import _buffer, _core
from ._loans import open_loans


def prepare() -> None:
    try:
        has_failed = hasattr(sys, "last_value") and not hasattr(sys, "ps1")
        for handle in () if has_failed else list(_buffer.mapped):
            _buffer.sync(handle)
    finally:
        _core.prepare_exit(list(open_loans.loans))  # kernels may go on using their arrays

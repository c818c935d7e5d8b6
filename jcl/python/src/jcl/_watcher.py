"""The thread that calls back when jobs end. A forked child starts its own."""

import itertools
import os
import sys
import threading
from collections.abc import Callable

from . import _core


class _Watcher:
    def __init__(self) -> None:
        self.ended = _core.Ended()
        self.callbacks: dict[int, Callable[[], object]] = {}
        self.tokens = itertools.count()
        threading.Thread(target=self._run, name="jcl", daemon=True).start()

    def _run(self) -> None:
        while os.eventfd_read(self.ended.fileno()):
            for token in self.ended.take():
                try:
                    self.callbacks.pop(token)()
                except Exception:
                    sys.excepthook(*sys.exc_info())


_by_process: dict[int, _Watcher] = {}


def when_ended(pending: _core.Pending, callback: Callable[[], object]) -> None:
    """Takes no lock, since the garbage collector may call it at any point."""
    watcher = _by_process.get(os.getpid()) or _by_process.setdefault(os.getpid(), _Watcher())
    token = next(watcher.tokens)
    watcher.callbacks[token] = callback
    watcher.ended.watch(pending, token)

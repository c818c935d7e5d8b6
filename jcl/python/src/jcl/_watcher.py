"""The threads that call back when jobs end. A forked child starts its own."""

import itertools
import operator
import os
import queue
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from . import _core

Callback = Callable[[], object]


class Condition(threading.Condition):
    """Entered and left without bytecode, so that Ctrl-C cannot leave it locked against these threads."""

    if not TYPE_CHECKING:
        __enter__ = property(operator.attrgetter("_lock.__enter__"))
        __exit__ = property(operator.attrgetter("_lock.__exit__"))


def _call(callback: Callback) -> None:
    try:
        callback()
    except BaseException:
        sys.excepthook(*sys.exc_info())


class _Watcher:
    def __init__(self) -> None:
        self.ended = _core.Ended()
        self.callbacks: dict[int, Callback] = {}
        self.tokens = itertools.count()
        self.users_callbacks: queue.SimpleQueue[Callback] = queue.SimpleQueue()
        threading.Thread(target=self._watch, name="jcl", daemon=True).start()
        threading.Thread(target=self._call_users, name="jcl callbacks", daemon=True).start()

    def _watch(self) -> None:
        while os.eventfd_read(self.ended.fileno()):
            for token in self.ended.take():
                _call(self.callbacks.pop(token))

    def _call_users(self) -> None:
        while True:
            _call(self.users_callbacks.get())


_by_process: dict[int, _Watcher] = {}


def _watcher() -> _Watcher:
    return _by_process.get(os.getpid()) or _by_process.setdefault(os.getpid(), _Watcher())


def when_ended(pending: _core.Pending, callback: Callback) -> None:
    """The callback must not wait. Takes no lock, since the garbage collector may call it at any point."""
    watcher = _watcher()
    token = next(watcher.tokens)
    watcher.callbacks[token] = callback
    watcher.ended.watch(pending, token)


def call_aside(callback: Callback) -> None:
    """For a program's own callbacks, which may wait for jobs."""
    _watcher().users_callbacks.put(callback)

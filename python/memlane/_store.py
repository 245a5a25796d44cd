"""An open store, which a forked child opens anew."""

from __future__ import annotations

import atexit
import contextlib
import os
import weakref
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import TypeAlias

from . import _native
from ._errors import MemlaneError
from ._keywords import PathLike, Zone

Progress: TypeAlias = Callable[[str, float, float], object]


class Store:
    """All that a store's collections share: connections, models and indexes."""

    def __init__(
        self,
        folder: PathLike,
        create: bool,
        max_wait: float | timedelta,
        time_zone: Zone | None,
        progress: Progress | None,
    ) -> None:
        self._root = _native.Handle(folder, create, max_wait, time_zone, progress)
        self._process = os.getpid()
        shown, is_url = self._root.folder(), _native.is_url(folder)
        self.path = shown if is_url else Path(shown)
        # Only this keeps a URL's password, for a forked child.
        self._address = folder if is_url else shown
        self.max_wait = max_wait
        self.time_zone = time_zone
        self._progress = progress
        _OPEN.add(self)

    def root(self) -> _native.Handle:
        """This process's handle, from which those of the collections are made."""
        if self._process != os.getpid():
            self._root = _native.Handle(
                self._address, False, self.max_wait, self.time_zone, self._progress
            )
            self._process = os.getpid()
        return self._root

    def finish(self) -> None:
        """Waits for this process's work on the indexes."""
        if self._process == os.getpid():
            self._root.finish()


_OPEN = weakref.WeakSet[Store]()


@atexit.register
def _finish_all() -> None:
    """Without this, a script that adds records and ends would never get its index built."""
    for store in list(_OPEN):
        with contextlib.suppress(MemlaneError):  # It has been logged, and loses no record.
            store.finish()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_native.before_fork,
        after_in_parent=_native.after_fork_in_parent,
        after_in_child=_native.after_fork_in_child,
    )

"""Imports and exports."""

import codecs
import logging
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ._errors import ImportStoppedError, InvalidInputError
from ._keywords import PathLike
from ._native import Handle
from ._types import ImportReport


def import_file(
    handle: Handle,
    path: PathLike,
    options: Mapping[str, object],
    on_stored: Callable[[ImportReport], object] | None,
    on_problem: Callable[[str], object] | None,
) -> ImportReport:
    on_problem = on_problem or logging.getLogger("memlane").warning
    report, stopped = handle.import_file(
        Path(path).expanduser(), options, on_stored or (lambda _: None), on_problem
    )
    if report.secrets and not options.get("redact") and not options.get("dry_run"):
        count = sum(report.secrets.values())
        on_problem(f"{os.fspath(path)}: saw {count} keys or passwords; redact=True masks them")
    if stopped is None:
        return report
    line, cause = stopped
    message = f"{report.stopped_in} is not stored from line {line} on: {cause}"
    raise ImportStoppedError(message, line, report) from cause


@contextmanager
def writer(target: PathLike | IO[Any], store: Path | str) -> Iterator[Callable[[bytes], object]]:
    """A function that writes UTF-8 to a path, to a text file or to a binary one."""
    if isinstance(target, str | os.PathLike):
        path = Path(target).expanduser()
        own_files = store.glob("memlane.db*") if isinstance(store, Path) else ()
        if path.exists() and any(map(path.samefile, own_files)):
            raise InvalidInputError(f"{path} is part of the store; name another file")
        is_stream = path.exists() and not path.is_file()
        with path.open("wb") if is_stream else _replacing(path.resolve()) as file:
            yield file.write
    elif hasattr(target, "encoding"):
        decode = codecs.getincrementaldecoder("utf-8")().decode
        yield lambda data: target.write(decode(data))
    else:
        yield target.write


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file, as private as the store, that takes the place of `path` once it is whole."""
    with tempfile.TemporaryDirectory(prefix=".memlane-", dir=path.parent) as folder:
        unfinished = Path(folder) / path.name
        unfinished.touch(0o600)
        with unfinished.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)

"""The stores that the adapters keep open, as applications make an adapter for each request."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

from ._embedders import Embedder
from ._errors import InvalidInputError, ModelMismatchError
from ._keywords import PathLike
from ._memory import Memory
from ._native import is_url

_MOST_OPEN_STORES = 32
_TEMPORARY: list[Memory] = []


def open_collection(
    store: PathLike | Memory | None,
    name: str,
    embedder: Embedder | None,
    embedder_name: str | None,
) -> Memory:
    """A collection of `store`, or of the process's temporary one.

    Its embedder is always named, even if it is the collection's own, so that it takes vectors.
    """
    if isinstance(store, Memory):
        memory = store.collection(name)
    else:
        memory = (_temporary() if store is None else _at(store)).collection(name)
    if embedder is None and embedder_name is None and memory._embedder is not None:
        return memory
    return memory.with_embedder(memory.embedder if embedder is None else embedder, embedder_name)


def embedder_check(memory: Memory, given: Embedder | None, keyword: str) -> Callable[[], None]:
    """A function to call before a write or a search. It raises if the collection was filled by a
    program's own embedder, and is open without it. Plain reads need no embedder."""
    is_absent = given is None and memory.embedder == "none"
    return partial(_check_embedder, memory, is_absent, keyword)


def _check_embedder(memory: Memory, is_absent: bool, keyword: str) -> None:
    if is_absent and (model := memory.stats().model) not in (None, "none"):
        raise ModelMismatchError(
            f"the collection's vectors come from {model}; give that as the {keyword}"
        )


def _at(store: PathLike) -> Memory:
    if is_url(store):
        return _connected(os.fspath(store))
    folder = Path(store).expanduser().resolve()
    database = folder / "memlane.db"
    if not database.exists():
        if (folder / "chroma.sqlite3").exists():
            raise InvalidInputError(
                f"{folder} holds Chroma's files, which memlane does not read; name a new folder, "
                "and copy the documents there as docs/migrating.md shows"
            )
        Memory(folder).close()
    return _opened(folder, database.stat().st_ino)


@lru_cache(_MOST_OPEN_STORES)
def _opened(folder: Path, _inode: int) -> Memory:
    """The inode tells a store from one that was removed from the same folder."""
    return Memory(folder)


@lru_cache(_MOST_OPEN_STORES)
def _connected(url: str) -> Memory:
    return Memory(url)


def _temporary() -> Memory:
    if not _TEMPORARY:
        # Threads that race here all use the first.
        _TEMPORARY.append(_removed_at_exit())
    return _TEMPORARY[0]


def _removed_at_exit() -> Memory:
    folder, owner = tempfile.mkdtemp(prefix="memlane-"), os.getpid()
    memory = Memory(folder)

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:
            try:
                memory.close()
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    return memory

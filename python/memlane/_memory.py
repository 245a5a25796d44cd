"""`Memory`: one collection of a store."""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal

from . import _files, _native
from ._embedders import Embedder, to_native
from ._errors import ClosedError, InvalidInputError
from ._store import Progress, Store
from ._types import (
    Check,
    Collection,
    Context,
    Copied,
    Exported,
    Hit,
    Hits,
    ImportReport,
    NearMiss,
    Record,
    Remembered,
    Session,
    Stats,
)

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Self, Unpack

    from ._keywords import Fields, Filters, Import, PathLike, Search, Settings, Zone

    NewRecord = str | Record | Mapping[str, Any]


def _fields_of(record: NewRecord) -> dict[str, Any]:
    if isinstance(record, str):
        return {"content": record}
    if isinstance(record, Record):
        return {name: getattr(record, name) for name in Record.__slots__}
    if isinstance(record, Mapping):
        return dict(record)
    raise TypeError(f"a record must be a str, a Record or a dict, not {type(record).__name__}")


def _several(items: Iterable[Any], what: str) -> Iterable[Any]:
    if isinstance(items, str | Mapping):
        raise TypeError(f"expected a list of {what}, not one {type(items).__name__}")
    return items


class Memory:
    """One collection of a store in a folder or a database.

    A write is on disk when its call returns. Any number of threads and processes may use one store
    at once, a forked child may go on with its parent's memory, and a memory can be pickled.

    The methods that read take filters as keywords: `where`, `session_id`, `agent_id`, `role`,
    `tool`, `metadata`, `since`, `until` and `as_of`.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        collection: str = "default",
        embedder: Embedder | None = None,
        embedder_name: str | None = None,
        create: bool = True,
        max_wait: float | timedelta = 120,
        time_zone: Zone | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Opens the store at `path`, a folder or a `postgres://` URL; by default the command's.

        Args:
            collection: any name of 1 to 255 bytes. Its first record makes it.
            embedder: "minilm", "none" or another value of the command's `--embedder`; LangChain
                `Embeddings`; or a function from a list of texts to their vectors. Left out, a
                collection uses the one that it remembers, and a new one "minilm".
            embedder_name: what the collection remembers your own embedder as. Left out, it is the
                embedder's `model`, or else the name of its function or class.
            create: whether a store is made if the folder has none.
            max_wait: how many seconds a call waits for another user of the store.
            time_zone: the zone of the days in queries, and in times that are given as text.
            progress: is called as `progress(work, done, total)` during slow work, on any thread.
        """
        folder = _native.default_folder() if path is None else path
        if not folder:
            raise InvalidInputError("give the path of the store's folder")
        if embedder is None and embedder_name is not None:
            raise TypeError("embedder_name needs an embedder")
        self._choose(embedder, embedder_name)
        self._collection = collection
        self._store: Store | None = Store(folder, create, max_wait, time_zone, progress)
        self._attach(self._store)

    def _choose(self, embedder: Embedder | None, name: str | None) -> None:
        self._native_embedder = None if embedder is None else to_native(embedder, name)
        self._embedder, self._embedder_name = embedder, name

    def _attach(self, store: Store) -> _native.Handle:
        handle = store.root().collection(self._collection)
        if self._native_embedder is not None:
            handle = handle.with_embedder(self._native_embedder)
        self._own: tuple[int, _native.Handle] | None = os.getpid(), handle
        return handle

    def _open_store(self) -> Store:
        if self._store is None:
            raise ClosedError("the memory is closed")
        return self._store

    @property
    def _handle(self) -> _native.Handle:
        own = self._own
        return own[1] if own and own[0] == os.getpid() else self._attach(self._open_store())

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def __getstate__(self) -> dict[str, Any]:
        store = self._open_store()
        return {
            "path": store.path,
            "collection": self._collection,
            "embedder": self._embedder,
            "embedder_name": self._embedder_name,
            "max_wait": store.max_wait,
            "time_zone": store.time_zone,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Memory.__init__(self, **state, create=False)

    def __repr__(self) -> str:
        place = "closed" if self._store is None else repr(str(self._store.path))
        return f"Memory({place}, collection={self._collection!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Waits for any work on the index. Memories that were made from this one stay open."""
        store, self._store, self._own = self._store, None, None
        if store is not None:
            store.finish()

    # Collections and embedders

    @property
    def path(self) -> Path | str:
        """The store's folder; or its URL, without any password. A pickle has the same."""
        return self._open_store().path

    @property
    def collection_name(self) -> str:
        """The name of this collection."""
        return self._collection

    @property
    def embedder(self) -> Embedder:
        """The embedder that was given, or else the collection's own. That is "none" if its vectors
        come from an embedder that only another program has."""
        return self._handle.embedder() if self._embedder is None else self._embedder

    def collection(self, name: str) -> Self:
        """Another collection of the store, with any embedder that was given. This is cheap enough
        to do for each request."""
        other = self.__copy__()
        other._collection, other._own = name, (os.getpid(), self._handle.collection(name))
        return other

    def with_embedder(self, embedder: Embedder, name: str | None = None) -> Self:
        """This collection as if it had been opened with `embedder`, on the same open store."""
        other = self.__copy__()
        other._choose(embedder, name)
        other._attach(self._open_store())
        return other

    def embed_query(self, text: str) -> NDArray[np.float32] | None:
        """The vector that a search would use for `text`; `None` without an embedder."""
        return self._handle.embed_query(text)

    def exists(self) -> bool:
        """Whether this collection has been written to. One that has not reads as empty."""
        return self._handle.exists()

    def collections(self) -> builtins.list[Collection]:
        """All collections of the store, in the order of their names."""
        return self._handle.collections()

    def drop_collection(self, name: str) -> int | None:
        """Removes a collection, and says how many records it had; `None` if there is none."""
        return self._handle.drop_collection(name)

    # Writing

    def remember(
        self,
        record: NewRecord,
        /,
        *,
        id: str | None = None,
        supersedes: str | None = None,
        unique: bool = False,
        **fields: Unpack[Fields],
    ) -> str:
        """Stores a text or a record, in the place of any with its id, and returns the id.

        The fields are `role`, `tool`, `session_id`, `agent_id`, `metadata`, `time` (now unless
        given), `importance`, `expires` and `vector`. The record that it `supersedes` leaves
        searches and lists, but stays in its `history`. With `unique`, nothing is stored if a
        current record has this text and these labels, and that one's id is returned.
        """
        given = {"id": id, "supersedes": supersedes, **fields}
        whole = _fields_of(record) | {name: own for name, own in given.items() if own is not None}
        return self._handle.remember([whole], None, unique, False)[0].id

    def remember_all(
        self,
        records: Iterable[NewRecord],
        *,
        vectors: ArrayLike | None = None,
        unique: bool = False,
        in_place: bool = False,
    ) -> builtins.list[str]:
        """Stores all of `records` at one moment, or none, and returns their ids.

        Each is a text, a `Record`, or a dict of `content` and the keywords of `remember`.
        `vectors` has a row for each. With `in_place`, a record takes the place in lists of the one
        that had its id, and not the last.
        """
        done = self.remember_with(records, vectors=vectors, unique=unique, in_place=in_place)
        return [own.id for own in done]

    def remember_with(
        self,
        records: Iterable[NewRecord],
        *,
        vectors: ArrayLike | None = None,
        unique: bool = False,
        in_place: bool = False,
    ) -> builtins.list[Remembered]:
        """`remember_all`, which also says whether each record was known, or what it replaced."""
        fields = [_fields_of(own) for own in _several(records, "records")]
        return self._handle.remember(fields, vectors, unique, in_place)

    def update(
        self,
        id: str,
        content: str | None = None,
        *,
        unset: str | Iterable[str] | None = None,
        **fields: Unpack[Fields],
    ) -> Record:
        """Changes what is named, and returns the record as it then is.

        Metadata keys that are not named stay. `unset` removes keys, or one of "@role", "@tool",
        "@session_id", "@agent_id", "@time" and "@expires". Only a changed text is embedded.
        """
        return self._handle.update(id, {"content": content, "unset": unset, **fields})

    def forget(self, ids: str | Iterable[str], **guard: Unpack[Filters]) -> int:
        """Forgets those of these records that pass the filters, with all that they superseded, and
        says how many there were. Their texts stay in the store's files until `compact`."""
        return self._handle.forget(ids, guard)

    def forget_matching(self, *, everything: bool = False, **filters: Unpack[Filters]) -> int:
        """Forgets every record that passes the filters, and says how many there were.

        As a filter that is `None` counts as left out, a call without any needs `everything`.
        """
        return self._handle.forget_matching(filters, everything)

    # Searching

    def recall(self, text: str, k: int = 10, **keywords: Unpack[Search]) -> Hits:
        """The `k` records that matter most for `text`, best first."""
        return self.search(text, k=k, **keywords)

    def search(
        self,
        text: str | None = None,
        *,
        vector: ArrayLike | None = None,
        k: int = 10,
        **keywords: Unpack[Search],
    ) -> Hits:
        """`recall` by a text, a vector or both. The store embeds a text that comes without one.

        Beside the filters, it takes settings such as `branch="dense"`, `ranking` and `diversity`.
        """
        return self._handle.search({"text": text, "vector": vector, "k": k, **keywords})

    def search_batch(
        self, queries: Iterable[str | Mapping[str, Any]], k: int = 10, **settings: Unpack[Settings]
    ) -> builtins.list[Hits]:
        """The hits of each query. They are embedded together, and answered in parallel.

        A query is a text, or a dict of `text`, `vector` and filters.
        """
        given = [
            {"text": own} if isinstance(own, str) else dict(own)
            for own in _several(queries, "queries")
        ]
        return self._handle.search_batch(given, {"k": k, **settings})

    def similar(self, id: str, k: int = 3) -> builtins.list[Hit]:
        """The records of the same owner that are most like this one, such as an older statement
        that it should supersede."""
        return self._handle.similar(id, k)

    def context(
        self,
        text: str | None = None,
        *,
        vector: ArrayLike | None = None,
        session: str | None = None,
        recent: int = 5,
        memories: int = 10,
        budget: int = 2000,
        format: Literal["text", "json"] = "text",
        count_tokens: Callable[[str], int] | None = None,
        **keywords: Unpack[Search],
    ) -> Context:
        """A block for a prompt: the `recent` last turns of `session`, and the `memories` from any
        session that matter most for `text`, within `budget` tokens.

        Filters apply to both. Memories that do not bear on `text` are left out, unless
        `min_relevance` is 0. Unless `count_tokens` is given, `estimate_tokens` counts.
        """
        size = {"recent": recent, "memories": memories, "budget": budget}
        given = {"text": text, "vector": vector, "session": session, "format": format}
        return self._handle.context({**given, **size, **keywords}, count_tokens)

    # Reading

    def get(self, id: str) -> Record | None:
        """The record with this id, and its vectors. It may be superseded, but has not expired."""
        return self._handle.get_all([id])[0]

    def get_all(self, ids: Iterable[str]) -> builtins.list[Record | None]:
        """`get` for each of these ids, all from one moment."""
        return self._handle.get_all(ids)

    def history(self, id: str) -> builtins.list[Record]:
        """This record, all that it superseded and all that superseded it, oldest first."""
        return self._handle.history(id)

    def list(self, limit: int = 20, **filters: Unpack[Filters]) -> builtins.list[Record]:
        """The last `limit` current records, oldest first: in the order of adding, or for one
        session in the order of their times."""
        return self._handle.list(limit, filters)

    def list_after(
        self, after: str | None = None, limit: int = 20, **filters: Unpack[Filters]
    ) -> builtins.list[Record]:
        """A page in the order of `list`: the records behind the id `after`, or from the start."""
        return self._handle.list_after(after, limit, filters)

    def for_each(
        self,
        visit: Callable[[Record], object],
        after: str | None = None,
        **filters: Unpack[Filters],
    ) -> None:
        """Hands `visit` the records of `list_after` one by one, all from one moment, until it
        returns `False`. They are never all in memory."""
        self._handle.for_each(lambda record: visit(record) is False, after, filters)

    def count(self, **filters: Unpack[Filters]) -> int:
        """The number of current records that pass the filters."""
        return self._handle.count(filters)

    def sessions(self, **filters: Unpack[Filters]) -> builtins.list[Session]:
        """The sessions of the records that pass the filters, in the order in which they began."""
        return self._handle.sessions(filters)

    def near_misses(self, **filters: Unpack[Filters]) -> builtins.list[NearMiss]:
        """The records that the filters leave out only for the spelling of a key or a value."""
        return self._handle.near_misses(filters)

    # Files and upkeep

    def import_file(
        self,
        path: PathLike,
        *,
        on_stored: Callable[[ImportReport], object] | None = None,
        on_problem: Callable[[str], object] | None = None,
        **options: Unpack[Import],
    ) -> ImportReport:
        """Stores the records of a file in any known format, or of all such files in a folder.

        Run again, it adds what is missing, and an edited note replaces its old text.
        A faulty line is left out and told to `on_problem`, or else logged. `on_stored` is called
        after each batch. Both may run on another thread.
        """
        return _files.import_file(self._handle, path, options, on_stored, on_problem)

    def export(
        self,
        target: PathLike | IO[Any],
        *,
        all_collections: bool = False,
        salvage: bool = False,
        **filters: Unpack[Filters],
    ) -> Exported:
        """Writes the records as JSON lines that `import_file` reads, to a path or an open file.

        With `salvage`, it goes on past damage, and counts the records that it cannot read.
        """
        with _files.writer(target, self.path) as write:
            return self._handle.export(write, all_collections, salvage, filters)

    def stats(self) -> Stats:
        """The collection's size and settings."""
        return self._handle.stats()

    def check(self) -> Check:
        """Reads the whole store. It mends a damaged index, and raises for a damaged database."""
        return self._handle.check()

    def backup(self, path: PathLike) -> None:
        """Makes a new folder a copy of the whole store at one moment, while writes go on."""
        self._handle.backup(path)

    def copy_to(self, other: Memory, *, all_collections: bool = True) -> Copied:
        """Copies the store, or only this collection, into that of `other`, with the vectors.

        Run again, it stores only what is missing or has changed.
        """
        return self._handle.copy_to(other._handle, all_collections)

    def spread(self, shards: Iterable[str]) -> None:
        """Spreads this collection of a PostgreSQL store over the servers with these URLs."""
        self._handle.spread(list(_several(shards, "URLs")))

    def compact(self) -> None:
        """Rewrites the store, so that nothing that was forgotten is in any of its files."""
        self._handle.compact()

    def reembed(self, embedder: Embedder, name: str | None = None) -> None:
        """Gives every record vectors from `embedder`, which the collection uses from then on.

        After a failure or an interruption, the next call goes on where this one stopped.
        """
        store = self._open_store()
        store.root().reembed(self._collection, to_native(embedder, name))
        self._choose(embedder, name)
        self._attach(store)

"""`MemlaneStore`: LangGraph's operations on one collection."""

import asyncio
import contextlib
import inspect
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from itertools import islice
from typing import Any

from langchain_core.embeddings import Embeddings
from langgraph.store.base import (
    BaseStore,
    GetOp,
    IndexConfig,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
    ensure_embeddings,
)

from .._embedders import name_of as embedder_name_of
from .._errors import InvalidInputError, NoRecordError
from .._keywords import PathLike
from .._memory import Memory
from .._native import MAX_TOP_K
from .._shared import embedder_check, open_collection
from .._types import Record
from . import _filters, _items
from ._items import Namespace, name_of

Scored = tuple[Record, float | None]
Where = list[dict[str, Any]]


class MemlaneStore(BaseStore):
    """A durable `BaseStore`, with namespaces, filters, semantic search and TTL."""

    supports_ttl = True

    def __init__(
        self,
        path: PathLike | Memory | None = None,
        *,
        index: IndexConfig | None = None,
        ttl: TTLConfig | None = None,
        hybrid: bool = False,
        collection_name: str = "langgraph",
        embedder: str | None = None,
        embedder_name: str | None = None,
    ) -> None:
        """Opens the store at `path`, a folder or a URL; without one, the process's temporary one.

        Args:
            index: as for LangGraph's own stores. Without its `embed`, `embedder` embeds.
            ttl: as for LangGraph's own stores. An item that has expired is never returned.
            hybrid: whether keywords and recency have a say in a search. If not, `score` is the
                cosine, as in LangGraph's own stores.
            embedder: a value of the command's `--embedder`. Left out, it is the built-in model,
                and "none" searches by keywords.
            embedder_name: as for `Memory`.
        """
        index = index or {}
        _check_settings(index, ttl or {})
        self._embeddings: Embeddings | None = None
        if (embed := index.get("embed")) is not None:
            if embedder is not None:
                raise TypeError("give an embedder or the index's `embed`, not both")
            if inspect.iscoroutinefunction(embed):
                raise TypeError("the index's `embed` must not be async; abatch runs it on a thread")
            self._embeddings = ensure_embeddings(embed)
            is_function = callable(embed) and not isinstance(embed, Embeddings)
            embedder_name = embedder_name or embedder_name_of(
                embed if is_function else self._embeddings
            )
        self.memory = open_collection(
            path, collection_name, self._embeddings or embedder, embedder_name
        )
        """The collection that holds the items."""
        self._check_embedder = embedder_check(
            self.memory, self._embeddings or embedder, "index's `embed`"
        )
        self._fields = index.get("fields") or ["$"]
        self._dimensions = index.get("dims")
        self._is_hybrid = hybrid or self.memory.embedder == "none"
        self.ttl_config = ttl

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Answers the reads, and then writes. Of several puts of one item, the last counts."""
        results: list[Result] = []
        puts: dict[str, PutOp] = {}
        for op in ops:
            if isinstance(op, GetOp):
                results.append(self._get(op))
            elif isinstance(op, SearchOp):
                results.append(self._search(op))
            elif isinstance(op, ListNamespacesOp):
                results.append(self._namespaces(op))
            elif isinstance(op, PutOp):
                puts[name_of(*op.namespace, op.key)] = op
                results.append(None)
            else:
                raise TypeError(f"unknown operation {type(op).__name__}")
        if kept := {id: put for id, put in puts.items() if put.value is not None}:
            self._put(kept)
        if deleted := puts.keys() - kept.keys():
            self.memory.forget(deleted)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """`batch`, off the event loop."""
        return await asyncio.to_thread(self.batch, list(ops))

    def _put(self, puts: dict[str, PutOp]) -> None:
        self._check_embedder()
        texts = [_items.texts_of(put, self._fields) for put in puts.values()]
        now, olds = datetime.now(timezone.utc), self.memory.get_all(puts)
        records = [
            _items.fields_of(put, own, old, now)
            for put, own, old in zip(puts.values(), texts, olds, strict=True)
        ]
        # Each field gets a vector of its own, of which the nearest counts.
        if self._embeddings and (every := [text for own in texts for text in own]):
            vectors = self._embeddings.embed_documents(every)
            if len(vectors) != len(every):
                raise InvalidInputError(
                    f"`embed` gave {len(vectors)} vectors for {len(every)} texts"
                )
            if self._dimensions not in (None, len(vectors[0])):
                raise InvalidInputError(
                    f"`dims` is {self._dimensions}, but `embed` gives {len(vectors[0])}"
                )
            unused = iter(vectors)
            for record, own in zip(records, texts, strict=True):
                record["vectors"] = list(islice(unused, len(own)))
        self.memory.remember_all(records, in_place=True)

    def _get(self, op: GetOp) -> Item | None:
        record = self.memory.get(name_of(*op.namespace, op.key))
        if record and op.refresh_ttl:
            self._refresh(record)
        return _items.item_of(record) if record else None

    def _refresh(self, record: Record) -> None:
        """Starts an item's time to live anew, even if another put changes it meanwhile."""
        lifetime, applied = _items.lifetime_of(record), None
        with contextlib.suppress(NoRecordError):
            while lifetime != applied:
                record = self.memory.update(record.id, unset="@expires", expires=lifetime)
                applied, lifetime = lifetime, _items.lifetime_of(record)

    def _search(self, op: SearchOp) -> list[SearchItem]:
        if op.limit < 0 or op.offset < 0:
            raise InvalidInputError("limit and offset must not be negative")
        _filters.check(op.filter or {})
        where = [_under(op.namespace_prefix), *_filters.narrowing(op.filter or {})]
        wanted = op.offset + op.limit
        found: list[Scored] = []
        if op.query and op.limit:
            found = self._best(op, [*where, {"is_unindexed": {"$exists": False}}], wanted)
            # The items without a text to search come last.
            where.append({"is_unindexed": True})
        if len(found) < wanted:
            found += [(own, None) for own in self._first(op, where, wanted - len(found))]
        found = found[op.offset : wanted]
        if op.refresh_ttl:
            for record, _ in found:
                self._refresh(record)
        return [_items.search_item_of(*own) for own in found]

    def _first(self, op: SearchOp, where: Where, wanted: int) -> list[Record]:
        found: list[Record] = []

        def visit(record: Record) -> bool:
            if _filters.passes(record.metadata["value"], op.filter or {}):
                found.append(record)
            return len(found) < wanted

        self.memory.for_each(visit, where={"$and": where})
        return found

    def _best(self, op: SearchOp, where: Where, wanted: int) -> list[Scored]:
        """Asks for ever more hits, until enough of them pass the whole filter."""
        self._check_embedder()
        query, k = op.query or "", min(wanted, MAX_TOP_K)
        vector = (
            self._embeddings.embed_query(query)
            if self._embeddings
            else self.memory.embed_query(query)
        )
        while True:
            hits = self.memory.search(
                query,
                vector=vector,
                k=k,
                where={"$and": where},
                branch="hybrid" if self._is_hybrid else "dense",
                # A namespace's items are no conversation.
                without=["neighbours", "session"],
            )
            found: list[Scored] = [
                (hit.record, hit.score)
                for hit in hits
                if _filters.passes(hit.record.metadata["value"], op.filter or {})
            ]
            if len(found) >= wanted or len(hits) < k:
                return found
            if k == MAX_TOP_K:
                raise InvalidInputError(f"a search reads at most {k} hits; narrow its namespace")
            k = min(8 * k, MAX_TOP_K)

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        known = [
            _under(own.path)
            for own in conditions
            if own.match_type == "prefix" and "*" not in own.path
        ]
        sessions = self.memory.sessions(where={"$and": known} if known else None)
        every = (_items.labels_of(own.id) for own in sessions)
        passing = {own[: op.max_depth] for own in every if all(_fits(own, c) for c in conditions)}
        return sorted(passing)[op.offset : op.offset + op.limit]


def _check_settings(index: IndexConfig, ttl: TTLConfig) -> None:
    for name, given, known in [("index", index, IndexConfig), ("ttl", ttl, TTLConfig)]:
        if unknown := given.keys() - known.__annotations__.keys():
            raise InvalidInputError(f"{name} has no setting {unknown.pop()!r}")
    if not isinstance(index.get("fields") or [], list | tuple):
        raise TypeError("the index's `fields` must be a list of paths")


def _under(prefix: Sequence[str]) -> dict[str, Any]:
    return {"prefixes": {"$contains": name_of(*prefix)} if prefix else {"$exists": True}}


def _fits(namespace: Namespace, condition: MatchCondition) -> bool:
    if condition.match_type not in ("prefix", "suffix"):
        raise InvalidInputError(f"unknown match type {condition.match_type!r}")
    spare = len(namespace) - len(condition.path)
    part = namespace if condition.match_type == "prefix" else namespace[spare:]
    return spare >= 0 and all(a in ("*", b) for a, b in zip(condition.path, part, strict=False))

"""What a memory holds and returns. The extension module fills each class's fields in order."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(slots=True)
class Record:
    """One thing that happened: a message, a tool call, its output, a plan."""

    content: str
    id: str = ""
    """Unique in a collection. If it is empty, the store makes one up."""
    role: str | None = None
    """user, assistant, tool_call, tool_output, system, planning or observation."""
    tool: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    time: datetime | None = None
    """When it happened, to the millisecond. It comes back in UTC."""
    importance: float = 0.5
    """From 0 to 1."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """Any JSON to filter on."""
    expires: datetime | None = None
    """The time from which it is in no answer."""
    supersedes: str | None = None
    """The id of the record whose place it takes."""
    superseded: datetime | None = None
    """When another took its place. The store sets this."""
    vectors: NDArray[np.float32] | None = field(default=None, compare=False, repr=False)
    """A row for each chunk of the content. Hits and lists leave them out; `get` has them."""
    chunks: list[tuple[int, int]] | None = field(default=None, compare=False, repr=False)
    """For each vector, the start and the end of the characters that it stands for."""


@dataclass(slots=True)
class BranchHit:
    """A record's place among the candidates of one branch."""

    rank: int
    """1 is best."""
    score: float
    """BM25 in the sparse branch, and the cosine in the dense one."""


@dataclass(slots=True)
class Explanation:
    """Where a score comes from: shares that add up, times the factors."""

    keywords: float
    meaning: float
    neighbours: float
    session: float
    time: float
    speaker_factor: float
    date_factor: float
    recency_factor: float
    importance_factor: float
    rerank_factor: float
    update_factor: float
    diversity_factor: float


@dataclass(slots=True)
class Hit:
    """A record, and why it was found."""

    record: Record
    score: float
    """Higher is better. Scores compare only within one search."""
    relevance: float
    """From 0 to 1: how well it answers the query at all. This compares between searches."""
    bm25: float | None
    cosine: float | None
    copies: int
    """How many records with this text it stands for; 1 without `collapse_copies`."""
    explanation: Explanation
    sparse: BranchHit | None
    dense: BranchHit | None
    nearest_chunk: tuple[int, int] | None
    """The start and the end of the characters that are nearest to the query's vector."""


@dataclass(slots=True)
class Timings:
    """The seconds that each stage of a search took. The branches may overlap."""

    sparse: float
    dense: float
    fusion: float
    total: float


class Hits(list[Hit]):
    """The hits of one search, best first."""

    def __init__(
        self,
        hits: Iterable[Hit],
        keyword_only: bool,
        respellings: Iterable[tuple[str, str]],
        timings: Timings,
    ) -> None:
        super().__init__(hits)
        self.keyword_only = keyword_only
        """Whether no vector took part."""
        self.respellings = dict(respellings)
        """For each word of the query that no record has, the close spelling that was searched."""
        self.timings = timings


@dataclass(slots=True)
class ContextItem:
    """A record in a context."""

    record: Record
    is_excerpt: bool
    """Whether its content was cut to the part that matched."""
    copies: int
    """How many records with this text a memory stands for; 1 for a turn."""
    relevance: float | None
    """A memory's `Hit.relevance`; `None` for a turn."""


@dataclass(slots=True)
class Context:
    """A block for a prompt. As a string, it is `rendered`."""

    rendered: str
    tokens: int
    """Never more than the budget."""
    memories: list[ContextItem]
    """What the query found, the most relevant first."""
    recent: list[ContextItem]
    """The session's last turns, the oldest first."""
    omitted_turns: int
    """How many of the last turns did not fit."""
    keyword_only: bool

    def __str__(self) -> str:
        return self.rendered


@dataclass(slots=True)
class Remembered:
    """What storing a record has done."""

    id: str
    was_known: bool
    """Whether nothing was stored, as a current record had this text and these labels."""
    replaced: Record | None
    """The record that had this id before."""


@dataclass(slots=True)
class Stats:
    """The size and settings of a collection."""

    records: int
    superseded: int
    sessions: int
    format: int
    model: str | None
    dimensions: int | None
    database_bytes: int
    """Of the database that all collections share."""
    index_bytes: int


@dataclass(slots=True)
class Check:
    """What `check` found in a store whose database is sound."""

    records: int
    rebuilt_index: bool


@dataclass(slots=True)
class Copied:
    """What `copy_to` has done: the collections that had records, and what became of those."""

    collections: int
    added: int
    replaced: int
    unchanged: int


@dataclass(slots=True)
class Collection:
    """One of a store's collections, with the number of its current records."""

    name: str
    records: int


@dataclass(slots=True)
class Session:
    """A conversation or run, with the times of its earliest and its latest record."""

    id: str
    records: int
    first: datetime | None
    last: datetime | None


@dataclass(slots=True)
class NearMiss:
    """Records that a filter leaves out only because they spell a key or a value this way."""

    key: str
    value: Any
    records: int


@dataclass(slots=True)
class Exported:
    """What an export has written, and what a salvage could not read."""

    records: int
    lost: int
    may_have_lost_more: bool


@dataclass(slots=True)
class ImportReport:
    """What an import has done."""

    added: int
    replaced: int
    unchanged: int
    faulty: int
    """Lines that were reported and left out."""
    repeated: int
    """Records whose id an earlier line has too. The last of them counts."""
    taken_over: int
    """Records that replaced one of another owner, such as one with another `user_id`."""
    new_models: set[str]
    """The models of the collections that the import has made."""
    omitted: dict[str, tuple[int, int]]
    """Each kind of thing that was passed over, with its count and its first line."""
    omitted_in: dict[str, Path]
    """For each such kind, the file that has that first line."""
    removed: int
    """Records that were forgotten because their note no longer has their text."""
    secrets: dict[str, int]
    """The keys, tokens and passwords that were read, masked or not, by their kinds."""
    formats: dict[str, int]
    """The records that were read, by the names of their formats."""
    first_records: list[Record]
    """In a dry run, the first five records that were read."""
    files_read: int
    files_unchanged: int
    """A folder's files that have not changed since their last import, and so were not read."""
    files_skipped: int
    """Its files that hold no history, and what is not looked into, such as links."""
    files_gone: int
    """Notes that are no longer in it. Their records stay unless the import prunes."""
    stopped_in: Path | None
    """The file in which the import ended early."""

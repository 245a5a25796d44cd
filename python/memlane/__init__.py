"""Long-term memory for AI agents, in a folder or on PostgreSQL. It needs no API key.

    from memlane import Memory

    with Memory("agent-memory") as memory:
        memory.remember("The staging database listens on port 6543")
        print(memory.recall("database port")[0].record.content)

`memlane.langchain` and `memlane.langgraph` hold the adapters.
"""

from ._embedders import Embedder
from ._errors import (
    BusyError,
    ClosedError,
    DamagedError,
    EmbeddingError,
    FileError,
    ImportStoppedError,
    InternalError,
    InvalidInputError,
    MemlaneError,
    ModelMismatchError,
    NoRecordError,
    NoStoreError,
    RerankingError,
    StorageError,
    UnconfirmedError,
    UnreachableError,
)
from ._excerpts import matched_part
from ._memory import Memory
from ._native import VERSION as __version__
from ._native import default_folder, estimate_tokens
from ._types import (
    BranchHit,
    Check,
    Collection,
    Context,
    ContextItem,
    Copied,
    Explanation,
    Exported,
    Hit,
    Hits,
    ImportReport,
    NearMiss,
    Record,
    Remembered,
    Session,
    Stats,
    Timings,
)

__all__ = [
    "BranchHit", "BusyError", "Check", "ClosedError", "Collection", "Context", "ContextItem",
    "Copied", "DamagedError", "Embedder", "EmbeddingError", "Explanation", "Exported", "FileError",
    "Hit", "Hits", "ImportReport", "ImportStoppedError", "InternalError", "InvalidInputError",
    "MemlaneError", "Memory", "ModelMismatchError", "NearMiss", "NoRecordError", "NoStoreError",
    "Record", "Remembered", "RerankingError", "Session", "Stats", "StorageError", "Timings",
    "UnconfirmedError", "UnreachableError", "__version__", "default_folder", "estimate_tokens",
    "matched_part",
]  # fmt: skip

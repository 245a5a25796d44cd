"""What can go wrong. A write that raises has stored nothing, but for `UnconfirmedError`."""

from ._types import ImportReport


class MemlaneError(Exception):
    """The base of memlane's exceptions. An argument of the wrong type is a plain `TypeError`."""


class InvalidInputError(MemlaneError, ValueError):
    """A record, a filter or a setting is refused, or is past a limit."""


class NoStoreError(MemlaneError, FileNotFoundError):
    """The folder holds no store, and `create` is false."""


class NoRecordError(MemlaneError, LookupError):
    """No record has the id."""


class ModelMismatchError(MemlaneError, ValueError):
    """The collection's vectors come from another embedder."""


class EmbeddingError(MemlaneError):
    """The embedder failed. If it is a Python one, its own exception is the `__cause__`."""


class RerankingError(MemlaneError):
    """The reranker cannot be loaded, or has not given each passage a number."""


class BusyError(MemlaneError, TimeoutError):
    """Another user of the store has kept it for longer than `max_wait`."""


class StorageError(MemlaneError, OSError):
    """The store cannot be read or written, as on a full disk."""


class DamagedError(StorageError):
    """The store's database is damaged. `export(salvage=True)` saves what is left."""


class UnreachableError(StorageError, ConnectionError):
    """The database's server does not answer, or has not come back within `max_wait`."""


class UnconfirmedError(StorageError):
    """The database may or may not have stored the write. A repeat with the same ids is safe."""


class FileError(MemlaneError):
    """A file to import cannot be read."""


class ImportStoppedError(FileError):
    """An import ended early, for the reason in `__cause__`. Run again, it adds what is missing."""

    def __init__(self, message: str, line: int, report: ImportReport) -> None:
        super().__init__(message, line, report)
        self.line = line
        """The line from which on the file is not stored."""
        self.report = report
        """What was done before that line."""

    def __str__(self) -> str:
        return str(self.args[0])


class ClosedError(MemlaneError, ValueError):
    """The memory has been closed."""


class InternalError(MemlaneError, RuntimeError):
    """A fault in memlane itself."""

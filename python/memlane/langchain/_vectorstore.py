"""`Memlane`, a vector store with the interface of `langchain_chroma.Chroma`."""

from __future__ import annotations

import sys
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.runnables.config import run_in_executor
from langchain_core.vectorstores import VectorStore
from langchain_core.vectorstores.utils import maximal_marginal_relevance
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

from .._errors import InvalidInputError, NoRecordError, NoStoreError
from .._keywords import PathLike
from .._memory import Memory
from .._native import MAX_TOP_K
from .._shared import embedder_check, open_collection
from .._types import Record
from . import _settings
from ._documents import document_of, fields_of
from ._filters import Where, joined

Vector = NDArray[np.float32]

_OF_A_CHROMA_SERVER = frozenset(
    "host port ssl headers chroma_cloud_api_key tenant database client client_settings".split()  # noqa: SIM905
)
_INCLUDES = ("documents", "metadatas", "embeddings")


class Memlane(VectorStore):
    """A memlane collection behind Chroma's interface. docs/migrating.md lists the differences.

    Searches by text are hybrid: by keywords and by meaning. Each also takes `where_document`,
    `hybrid=False`, and the keywords of `Memory.search`, such as `since`.
    """

    def __init__(
        self,
        collection_name: str = "langchain",
        embedding_function: Embeddings | str | None = None,
        persist_directory: PathLike | Memory | None = None,
        *,
        collection_metadata: Mapping[str, Any] | None = None,
        collection_configuration: Mapping[str, Any] | None = None,
        relevance_score_fn: Callable[[float], float] | None = None,
        create_collection_if_not_exists: bool | None = True,
        hybrid: bool = True,
        embedder_name: str | None = None,
        **refused: Any,
    ) -> None:
        """Opens a collection.

        Args:
            embedding_function: left out, the built-in model. It may also be a value of the
                command's `--embedder`.
            persist_directory: a folder, a `postgres://` URL or a `Memory`. Left out, a store that
                the process shares, and removes at its end.
            collection_metadata: its "hnsw:space" chooses the distance, and is remembered.
            hybrid: if false, searches go by the vectors alone.
            embedder_name: as for `Memory`.
        """
        for name, value in refused.items():
            if name not in _OF_A_CHROMA_SERVER:
                raise TypeError(f"unexpected keyword argument {name!r}")
            if value:
                raise InvalidInputError(f"{name} is for a Chroma client; give persist_directory")
        settings = _settings.given(collection_metadata, collection_configuration)
        self.memory = open_collection(
            persist_directory, collection_name, embedding_function, embedder_name
        )
        """The collection itself."""
        if not create_collection_if_not_exists and not self.memory.exists():
            raise NoStoreError(f"{self.memory.path} has no collection {collection_name!r}")
        self._settings = _settings.in_force(self.memory, settings)
        self._embeddings = (
            embedding_function if isinstance(embedding_function, Embeddings) else None
        )
        self._check_embedder = embedder_check(self.memory, embedding_function, "embedding_function")
        self.hybrid = hybrid
        self.override_relevance_score_fn = relevance_score_fn

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        embedding: Embeddings | None = None,
        metadatas: list[dict[str, Any]] | None = None,
        ids: Sequence[str | None] | None = None,
        collection_name: str = "langchain",
        persist_directory: PathLike | Memory | None = None,
        **kwargs: Any,
    ) -> Self:
        """Opens a collection, and adds `texts`."""
        store = cls(collection_name, embedding, persist_directory, **kwargs)
        store.add_texts(texts, metadatas, ids)
        return store

    @classmethod
    def from_documents(
        cls,
        documents: list[Document],
        embedding: Embeddings | None = None,
        ids: Sequence[str | None] | None = None,
        collection_name: str = "langchain",
        persist_directory: PathLike | Memory | None = None,
        **kwargs: Any,
    ) -> Self:
        """Opens a collection, and adds `documents`."""
        store = cls(collection_name, embedding, persist_directory, **kwargs)
        store.add_documents(documents, ids=[own.id for own in documents] if ids is None else ids)
        return store

    @classmethod
    async def afrom_texts(cls, *args: Any, **kwargs: Any) -> Self:
        """`from_texts`, off the event loop."""
        return await run_in_executor(None, cls.from_texts, *args, **kwargs)

    @classmethod
    async def afrom_documents(cls, *args: Any, **kwargs: Any) -> Self:
        """`from_documents`, off the event loop."""
        return await run_in_executor(None, cls.from_documents, *args, **kwargs)

    @property
    def embeddings(self) -> Embeddings | None:
        """The `embedding_function`, if it is LangChain's kind."""
        return self._embeddings

    @property
    def _collection(self) -> Self:
        """Chroma's users count by `_collection.count()`, as it has no public way."""
        return self

    # Writing

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict[str, Any]] | None = None,
        ids: Sequence[str | None] | None = None,
        *,
        vectors: ArrayLike | None = None,
        **kwargs: Any,
    ) -> list[str]:
        """Stores all of `texts` or none, each in the place of any with its id. Returns the ids.

        `vectors` are ones that the embedding function has made before, a row for each text.
        """
        # LangChain's indexing passes a batch size to every store.
        if unknown := kwargs.keys() - {"batch_size"}:
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        if isinstance(texts, str):
            raise TypeError("expected a list of texts, not one str")
        texts, metadatas = list(texts), list(metadatas or ())
        ids = [None] * len(texts) if ids is None else ids
        if len(ids) != len(texts) or len(metadatas) > len(texts):
            counts = f"{len(ids)} ids and {len(metadatas)} metadatas"
            raise InvalidInputError(f"{len(texts)} texts have {counts}")
        named = [own or str(uuid.uuid4()) for own in ids]
        if len(set(named)) < len(named):
            raise InvalidInputError(f"the id {Counter(named).most_common()[0][0]!r} is given twice")
        metadatas += [{}] * (len(texts) - len(metadatas))
        records = [
            {"id": id, **fields_of(text, metadata)}
            for id, text, metadata in zip(named, texts, metadatas, strict=True)
        ]
        vectors = self._embed(texts) if vectors is None else vectors
        return self.memory.remember_all(records, vectors=vectors, in_place=True)

    def update_document(self, document_id: str, document: Document) -> None:
        """`update_documents` for one."""
        self.update_documents([document_id], [document])

    def update_documents(self, ids: list[str], documents: list[Document]) -> None:
        """Gives stored documents these texts. As in Chroma, metadata keys that are not named stay,
        and `None` removes one. All are changed, or none."""
        if len(ids) != len(documents):
            raise InvalidInputError(f"{len(documents)} documents have {len(ids)} ids")
        records = []
        for id, document, stored in zip(ids, documents, self.memory.get_all(ids), strict=True):
            if stored is None:
                raise NoRecordError(f"no document has the id {id!r}")
            named = document.metadata
            merged = (stored.metadata | named).items()
            kept = {key: own for key, own in merged if own is not None or key not in named}
            fields = {"metadata": {}, "time": None, **fields_of(document.page_content, kept)}
            if "timestamp" not in named:
                fields["time"] = stored.time
            records.append(replace(stored, vectors=None, chunks=None, **fields))
        vectors = self._embed([own.page_content for own in documents])
        self.memory.remember_all(records, vectors=vectors, in_place=True)

    def delete(
        self,
        ids: list[str] | None = None,
        *,
        where: Where | None = None,
        where_document: Where | None = None,
        **kwargs: Any,
    ) -> None:
        """Deletes the documents that have these ids and pass these filters."""
        if kwargs:
            raise TypeError(f"unexpected keyword argument {next(iter(kwargs))!r}")
        condition = joined(where, where_document)
        if ids is not None:
            self.memory.forget(ids, where=condition)
        elif condition:
            self.memory.forget_matching(where=condition)
        else:
            raise InvalidInputError("give ids, where or where_document; or use reset_collection()")

    def delete_collection(self) -> None:
        """Removes the collection, with its settings."""
        self.memory.drop_collection(self.memory.collection_name)
        _settings.remove(self.memory)

    def reset_collection(self) -> None:
        """Removes all documents, and keeps the settings."""
        self.memory.drop_collection(self.memory.collection_name)

    def _embed(self, texts: list[str]) -> list[list[float]] | None:
        """`None` leaves it to the store. LangChain's exceptions reach the caller as they are."""
        self._check_embedder()
        return self._embeddings.embed_documents(texts) if self._embeddings and texts else None

    # Reading

    def count(self) -> int:
        """The number of documents."""
        return self.memory.count()

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        """The documents with these ids, in their order. A missing one is left out."""
        return [document_of(own) for own in self.memory.get_all(dict.fromkeys(ids)) if own]

    def get(
        self,
        ids: str | list[str] | None = None,
        where: Where | None = None,
        limit: int | None = None,
        offset: int | None = None,
        where_document: Where | None = None,
        include: list[str] | None = None,
    ) -> dict[str, Any]:
        """The documents that pass, in the order of adding, as Chroma's dict of lists."""
        include = ["metadatas", "documents"] if include is None else list(include)
        if unknown := set(include).difference(_INCLUDES):
            raise InvalidInputError(f"include takes {', '.join(_INCLUDES)}, not {unknown.pop()!r}")
        offset = offset or 0
        if offset < 0 or (limit or 0) < 0:
            raise InvalidInputError("limit and offset must not be negative")
        end = sys.maxsize if limit is None else offset + limit
        records = self.memory.list_after(None, end, where=joined(where, where_document, ids))[
            offset:
        ]
        columns: dict[str, Callable[[], Any]] = {
            "documents": lambda: [own.content for own in records],
            "metadatas": lambda: [own.metadata or None for own in records],
            "embeddings": lambda: np.array(self._vectors_of(records, None)),
        }
        return {
            "ids": [own.id for own in records],
            **{name: column() if name in include else None for name, column in columns.items()},
            "uris": None,
            "data": None,
            "included": include,
        }

    def _vectors_of(
        self, records: Sequence[Record | Document], query: Vector | None
    ) -> list[Vector]:
        """One for each record: of a long text, the chunk's that is nearest to `query`, or else the
        mean. A record that has none, such as a blank one, gets zeros."""

        def one(stored: Record | None) -> Vector:
            if stored is None or stored.vectors is None:
                return np.zeros(self.memory.stats().dimensions or 0, np.float32)
            if query is None or len(stored.vectors) == 1:
                return np.asarray(stored.vectors.mean(axis=0))
            return np.asarray(stored.vectors[_settings.cosines(stored.vectors, query).argmax()])

        return [one(own) for own in self.memory.get_all(str(own.id) for own in records)]

    # Searching

    def _query_vector(self, query: str) -> ArrayLike:
        self._check_embedder()
        embedder = self._embeddings or self.memory
        if (vector := embedder.embed_query(query)) is None:
            raise InvalidInputError("distances need an embedding_function")
        return vector

    def _find(
        self,
        text: str | None,
        vector: ArrayLike | None,
        k: int,
        filter: Where | None,
        where_document: Where | None = None,
        *,
        ids: Iterable[str] | None = None,
        hybrid: bool | None = None,
        **keywords: Any,
    ) -> list[Document]:
        if "where" in keywords:
            raise TypeError("a search takes its condition as `filter`, not as `where`")
        if text is None or not (self.hybrid if hybrid is None else hybrid):
            keywords.setdefault("branch", "dense")
        keywords.setdefault("ef", self._settings.get(_settings.EF))
        # A huge k is a common way to ask for everything.
        if k > MAX_TOP_K >= self.count():
            k = MAX_TOP_K
        where = joined(filter, where_document, ids)
        given = {"text": text, "vector": vector, "k": k, "where": where, **keywords}
        found = self.memory._handle.search_documents(given)
        return [Document(content, id=id, metadata=metadata) for content, id, metadata in found]

    def _with_vectors(
        self, text: str | None, vector: ArrayLike, *args: Any, **kwargs: Any
    ) -> tuple[Vector, list[Document], list[Vector]]:
        query = np.asarray(vector, np.float32)
        documents = self._find(text, query, *args, **kwargs)
        return query, documents, self._vectors_of(documents, query)

    def _with_distances(self, *args: Any, **kwargs: Any) -> list[tuple[Document, float]]:
        query, documents, vectors = self._with_vectors(*args, **kwargs)
        space = self._settings.get(_settings.SPACE, "l2")
        distances = (_settings.distance(space, own, query) for own in vectors)
        return list(zip(documents, distances, strict=True))

    def _diverse(self, k: int, lambda_mult: float, *args: Any, **kwargs: Any) -> list[Document]:
        query, documents, vectors = self._with_vectors(*args, **kwargs)
        chosen = maximal_marginal_relevance(query, vectors, lambda_mult, k)  # type: ignore[arg-type]
        return [documents[row] for row in sorted(chosen)]

    def similarity_search(
        self, query: str, k: int = 4, filter: Where | None = None, **kwargs: Any
    ) -> list[Document]:
        """The `k` documents that best match `query`."""
        self._check_embedder()
        vector = (self._embeddings or self.memory).embed_query(query)
        return self._find(query, vector, k, filter, **kwargs)

    def similarity_search_with_score(
        self,
        query: str,
        k: int = 4,
        filter: Where | None = None,
        where_document: Where | None = None,
        **kwargs: Any,
    ) -> list[tuple[Document, float]]:
        """`similarity_search`, with Chroma's distance between the vectors: lower is nearer.

        Keywords have a say in the order, so the distances need not rise.
        """
        vector = self._query_vector(query)
        return self._with_distances(query, vector, k, filter, where_document, **kwargs)

    def similarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        """`similarity_search`, with Chroma's score from 0 to 1, and only the documents that reach
        any `score_threshold`. The nearest vectors fill the places of hybrid hits that do not."""
        found = super().similarity_search_with_relevance_scores(query, k, **kwargs)
        is_hybrid = self.hybrid if kwargs.get("hybrid") is None else kwargs["hybrid"]
        if len(found) < k and is_hybrid and kwargs.get("score_threshold") is not None:
            dense = {**kwargs, "hybrid": False}
            nearest = super().similarity_search_with_relevance_scores(query, k, **dense)
            known = {own.id for own, _ in found}
            found += [pair for pair in nearest if pair[0].id not in known]
        return found[:k]

    def similarity_search_with_vectors(
        self,
        query: str,
        k: int = 4,
        filter: Where | None = None,
        where_document: Where | None = None,
        **kwargs: Any,
    ) -> list[tuple[Document, Vector]]:
        """`similarity_search`, with each document's vector."""
        vector = self._query_vector(query)
        _, documents, vectors = self._with_vectors(
            query, vector, k, filter, where_document, **kwargs
        )
        return list(zip(documents, vectors, strict=True))

    def similarity_search_by_vector(
        self,
        embedding: ArrayLike,
        k: int = 4,
        filter: Where | None = None,
        where_document: Where | None = None,
        **kwargs: Any,
    ) -> list[Document]:
        """The `k` documents whose vectors have the highest cosine with `embedding`."""
        return self._find(None, embedding, k, filter, where_document, **kwargs)

    def similarity_search_by_vector_with_relevance_scores(
        self,
        embedding: ArrayLike,
        k: int = 4,
        filter: Where | None = None,
        where_document: Where | None = None,
        **kwargs: Any,
    ) -> list[tuple[Document, float]]:
        """`similarity_search_by_vector`, with what Chroma gives under this name: distances."""
        return self._with_distances(None, embedding, k, filter, where_document, **kwargs)

    def max_marginal_relevance_search(
        self,
        query: str,
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        filter: Where | None = None,
        where_document: Where | None = None,
        **kwargs: Any,
    ) -> list[Document]:
        """Of the `fetch_k` best matches, `k` that are near the query but unlike each other."""
        search = (query, self._query_vector(query), fetch_k, filter, where_document)
        return self._diverse(k, lambda_mult, *search, **kwargs)

    def max_marginal_relevance_search_by_vector(
        self,
        embedding: ArrayLike,
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        filter: Where | None = None,
        where_document: Where | None = None,
        **kwargs: Any,
    ) -> list[Document]:
        """`max_marginal_relevance_search` by a vector alone."""
        search = (None, embedding, fetch_k, filter, where_document)
        return self._diverse(k, lambda_mult, *search, **kwargs)

    def _select_relevance_score_fn(self) -> Callable[[float], float]:
        of_space = {
            "l2": self._euclidean_relevance_score_fn,
            "cosine": self._cosine_relevance_score_fn,
            "ip": self._max_inner_product_relevance_score_fn,
        }
        space = self._settings.get(_settings.SPACE, "l2")
        return self.override_relevance_score_fn or of_space[space]

    # `VectorStore` supplies the other async twins.

    async def aget(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """`get`, off the event loop."""
        return await run_in_executor(None, self.get, *args, **kwargs)

    async def asimilarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        """`similarity_search_with_relevance_scores`, off the event loop."""
        search = self.similarity_search_with_relevance_scores
        return await run_in_executor(None, search, query, k, **kwargs)

    async def aupdate_documents(self, ids: list[str], documents: list[Document]) -> None:
        """`update_documents`, off the event loop."""
        await run_in_executor(None, self.update_documents, ids, documents)

    async def adelete_collection(self) -> None:
        """`delete_collection`, off the event loop."""
        await run_in_executor(None, self.delete_collection)

    # What Chroma has and memlane lacks

    def add_images(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Refuses."""
        raise NotImplementedError("memlane stores and searches text, not images")

    similarity_search_by_image = similarity_search_by_image_with_relevance_score = add_images

    def hybrid_search(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Refuses."""
        raise NotImplementedError("memlane takes no Chroma `Search`; similarity_search is hybrid")

    def fork(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Refuses."""
        raise NotImplementedError("to copy a collection, use memory.export and memory.import_file")

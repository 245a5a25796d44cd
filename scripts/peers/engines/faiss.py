"""Faiss's HNSW: on floats, and the same graph on 8-bit codes with rescoring."""

from typing import Any

import faiss

from ..corpus import Corpus
from ..search import Search, in_process
from . import BUILD_THREADS, EF_CONSTRUCTION, LINKS, OVERSAMPLING, index_path, saved


class Faiss:
    def __init__(self, corpus: Corpus) -> None:
        def build(path: str) -> None:
            faiss.omp_set_num_threads(BUILD_THREADS)
            index = faiss.IndexHNSWFlat(dimensions, LINKS, faiss.METRIC_INNER_PRODUCT)
            index.hnsw.efConstruction = EF_CONSTRUCTION
            index.add(corpus.vectors)
            faiss.write_index(index, path)

        dimensions = corpus.vectors.shape[1]
        self.queries = corpus.query_vectors
        self.floats: Any = faiss.read_index(saved(index_path(corpus.folder, "faiss-cpu"), build))
        self.codes: Any = faiss.index_factory(
            dimensions, f"HNSW{LINKS},SQ8", faiss.METRIC_INNER_PRODUCT
        )
        self.codes.train(corpus.vectors)
        self.codes.storage.add(corpus.vectors)
        self.codes.hnsw, self.codes.ntotal = self.floats.hnsw, self.floats.ntotal
        self.rescored = faiss.IndexRefine(self.codes, self.floats.storage)
        self.rescored.k_factor = OVERSAMPLING
        faiss.omp_set_num_threads(1)

    def dense(self, ef: int) -> Search:
        return self.search("Faiss", self.floats, self.floats, ef)

    def dense_on_codes(self, ef: int) -> Search:
        return self.search("Faiss SQ8", self.rescored, self.codes, ef)

    def search(self, name: str, index: Any, graph: Any, ef: int) -> Search:
        def answer() -> Any:
            graph.hnsw.efSearch = ef
            return index.search(self.queries, 10)[1]

        return in_process(name, answer, lambda rows: rows.tolist(), ef)

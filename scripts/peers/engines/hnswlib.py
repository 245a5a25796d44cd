"""hnswlib, which has floats only."""

import hnswlib

from ..corpus import Corpus
from ..search import Hits, Search, in_process
from . import BUILD_THREADS, EF_CONSTRUCTION, LINKS, index_path, saved


class Hnswlib:
    def __init__(self, corpus: Corpus) -> None:
        def build(path: str) -> None:
            index = hnswlib.Index("ip", dimensions)
            index.init_index(len(corpus.vectors), M=LINKS, ef_construction=EF_CONSTRUCTION)
            index.add_items(corpus.vectors, num_threads=BUILD_THREADS)
            index.save_index(path)

        dimensions = corpus.vectors.shape[1]
        self.queries = corpus.query_vectors
        self.index = hnswlib.Index("ip", dimensions)
        self.index.load_index(saved(index_path(corpus.folder, "hnswlib"), build))
        self.size_bytes: int = self.index.index_file_size()

    def dense(self, ef: int) -> Search:
        def answer() -> Hits:
            self.index.set_ef(ef)
            rows: Hits = self.index.knn_query(self.queries, k=10, num_threads=1)[0]
            return rows

        return in_process("hnswlib", answer, lambda rows: [list(map(int, r)) for r in rows], ef)

"""Qdrant Edge: one optimised segment in memory, with int8 codes and BM25 as sparse vectors."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import qdrant_edge as q

from ..corpus import GROUP_KEY, Corpus
from ..scoring import RRF_K
from ..search import Hits, Search, in_process, seconds_of
from . import BUILD_THREADS, CONTRACTION_ENDS, OVERSAMPLING

# Its defaults.
LINKS = 16
EF_CONSTRUCTION = 100
FULL_SCAN_KILOBYTES = 10_000


class Qdrant:
    name = "Qdrant Edge"

    def __init__(
        self, corpus: Corpus, stop_words: list[str], folder: Path, with_groups: bool
    ) -> None:
        self.corpus = corpus
        stops = q.StopwordsSet(custom=set(stop_words + CONTRACTION_ENDS))
        words = [word for text in corpus.texts for word in text.lower().split()]
        mean_length = sum(word not in stop_words for word in words) / len(corpus.texts)
        self.bm25 = q.Bm25(q.Bm25Config(avg_len=mean_length, language="english", stopwords=stops))
        points = [
            q.Point(
                row,
                {"dense": vector.tolist(), "words": self.bm25.embed_document(text)},
                {GROUP_KEY: group} if with_groups else None,
            )
            for row, (vector, text, group) in enumerate(
                zip(corpus.vectors, corpus.texts, corpus.groups, strict=True)
            )
        ]
        upsert = q.UpdateOperation.upsert_points(points)
        del points
        folder.mkdir()
        self.shard = q.EdgeShard.create(str(folder), config(corpus.vectors.shape[1]))
        if with_groups:
            index = q.UpdateOperation.create_field_index(GROUP_KEY, q.PayloadSchemaType.Keyword)
            self.shard.update(index)
        self.build_seconds = seconds_of(lambda: self.shard.update(upsert))
        self.build_seconds += seconds_of(self.shard.optimize)
        if self.shard.info().indexed_vectors_count < len(corpus.texts):
            raise RuntimeError(f"Qdrant Edge left records unindexed: {self.shard.info()}")

    def close(self) -> None:
        self.shard.close()

    def dense(
        self, ef: int, top_k: int = 10, group: str | None = None, rescore: bool = True
    ) -> Search:
        requests = [
            q.QueryRequest(
                top_k, query=nearest, filter=only(group), params=params(ef, top_k, rescore)
            )
            for nearest in self.nearest()
        ]
        return self.search(requests, ef)

    def hybrid(self, ef: int, candidates: int, group: str | None, rescore: bool) -> Search:
        def request(nearest: q.Query, text: str) -> q.QueryRequest:
            words = q.Query.Nearest(self.bm25.embed_query(text), using="words")
            branches = [
                q.Prefetch(
                    candidates, nearest, filter=only(group), params=params(ef, candidates, rescore)
                ),
                q.Prefetch(candidates, words, filter=only(group)),
            ]
            return q.QueryRequest(
                10, query=cast(q.Fusion, q.Fusion.Rrf(RRF_K)), prefetches=branches
            )

        search = self.search(list(map(request, self.nearest(), self.corpus.query_texts)), ef)
        return search if rescore else replace(search, engine="Qdrant, int8 only")

    def nearest(self) -> list[q.Query]:
        return [q.Query.Nearest(v.tolist(), using="dense") for v in self.corpus.query_vectors]

    def search(self, requests: list[q.QueryRequest], ef: int) -> Search:
        def to_hits(results: list[list[q.ScoredPoint]]) -> Hits:
            return [[int(str(point.id)) for point in points] for points in results]

        batch = q.QueryBatchRequest(requests)
        return in_process(self.name, lambda: self.shard.query_batch(batch), to_hits, ef)


def config(dimensions: int) -> q.EdgeConfig:
    return q.EdgeConfig(
        vectors={"dense": q.EdgeVectorParams(dimensions, q.Distance.Dot, on_disk=False)},
        sparse_vectors={"words": q.EdgeSparseVectorParams(on_disk=False, modifier=q.Modifier.Idf)},
        on_disk_payload=False,
        hnsw_config=q.HnswIndexConfig(LINKS, EF_CONSTRUCTION, FULL_SCAN_KILOBYTES, BUILD_THREADS),
        quantization_config=q.ScalarQuantizationConfig(q.ScalarType.Int8, always_ram=True),
        optimizers=q.EdgeOptimizersConfig(default_segment_number=1, indexing_threshold=1),
        max_search_threads=1,
        wal_enabled=False,
    )


def params(ef: int, top_k: int, rescore: bool) -> q.SearchParams:
    """Without oversampling, the codes' errors keep the recall below 0.99 at any ef."""
    oversampling = min(OVERSAMPLING, max(1, ef / top_k))
    rescoring = q.QuantizationSearchParams(rescore=rescore, oversampling=oversampling)
    return q.SearchParams(hnsw_ef=ef, quantization=rescoring)


def only(group: str | None) -> q.Filter | None:
    if group is None:
        return None
    return q.Filter(must=[q.FieldCondition(GROUP_KEY, match=q.MatchValue(group))])

"""Scores every engine's hits by the same rules."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from .corpus import Corpus
from .search import Hits, Search

DEEPEST = 100
# Cosines this close count as a tie: they differ by the rounding of a float sum.
TIE = 1e-6
QUERIES_AT_ONCE = 100
MAX_EF = 1000
RRF_K = 60
FUSED_HITS = 10


class Neighbours:
    """The exact nearest records of each query, among all records or those of one group."""

    def __init__(self, corpus: Corpus, group: str | None = None) -> None:
        self.corpus = corpus
        self.allowed = None if group is None else np.array(corpus.groups) == group
        vectors = corpus.vectors if self.allowed is None else corpus.vectors[self.allowed]
        depth = min(DEEPEST, len(vectors))
        numbers = np.arange(len(corpus.vectors))
        numbers = numbers if self.allowed is None else numbers[self.allowed]
        best, self.rows = [], list[list[int]]()
        for start in range(0, len(corpus.query_vectors), QUERIES_AT_ONCE):
            cosines = corpus.query_vectors[start : start + QUERIES_AT_ONCE] @ vectors.T
            for own in cosines:
                nearest = np.argpartition(own, -depth)[-depth:]
                nearest = nearest[np.argsort(-own[nearest])]
                best.append(own[nearest])
                self.rows.append(numbers[nearest].tolist())
        self.cosines = np.stack(best)

    def recall(self, hits: Hits, k: int) -> float:
        """The share of the k nearest that is among the first k hits. Ties count."""
        self.check_filter(hits)
        k = min(k, self.cosines.shape[1])
        found = 0
        for rows, query, exact in zip(hits, self.corpus.query_vectors, self.cosines, strict=True):
            distinct = [row for row in set(rows[:k]) if row >= 0]
            found += int((self.corpus.vectors[distinct] @ query >= exact[k - 1] - TIE).sum())
        return found / (k * len(hits))

    def agreement(self, hits: Hits, by_keywords: Hits) -> float:
        """The share of hybrid hits that are in the fusion of exact search and a BM25 ranking."""
        self.check_filter(hits)
        shared = 0
        for own, nearest, matching in zip(hits, self.rows, by_keywords, strict=True):
            if self.allowed is not None:
                matching = [row for row in matching if self.allowed[row]]
            fused = defaultdict[int, float](float)
            for ranking in [nearest, matching[:DEEPEST]]:
                for rank, row in enumerate(ranking, 1):
                    fused[row] += 1 / (RRF_K + rank)
            shared += len(set(own) & set(sorted(fused, key=lambda row: -fused[row])[:FUSED_HITS]))
        return shared / (FUSED_HITS * len(hits))

    def reaches(self, recall: float, hits: Hits) -> bool:
        return self.recall(hits, 10) >= recall

    def check_filter(self, hits: Hits) -> None:
        if self.allowed is not None and not all(self.allowed[rows].all() for rows in hits):
            raise RuntimeError("a hit does not pass its filter")


def evidence_recall(hits: Hits, evidence: list[list[int]], k: int) -> float:
    """The share of a question's evidence in its first k hits, over the questions that have any."""
    pairs = zip(hits, evidence, strict=True)
    return float(np.mean([len(set(rows[:k]) & set(own)) / len(own) for rows, own in pairs if own]))


def narrowest(
    search_at: Callable[[int], Search], is_enough: Callable[[Hits], bool], least: int = 10
) -> Search:
    """The search with the smallest ef whose hits are good enough."""
    too_small, enough = least - 1, least
    while not is_enough(search_at(enough).hits()):
        if enough >= MAX_EF:
            raise RuntimeError(f"{search_at(least).engine} lacks the recall even at ef {enough}")
        too_small, enough = enough, 2 * enough
    while enough - too_small > max(1, enough // 100):
        middle = (too_small + enough) // 2
        if is_enough(search_at(middle).hits()):
            enough = middle
        else:
            too_small = middle
    return search_at(enough)

"""What is compared on each corpus."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median

from .corpus import GROUP_SHARES, Corpus, Json
from .engines import BUILD_THREADS
from .engines.faiss import Faiss
from .engines.hnswlib import Hnswlib
from .engines.memlane import Memlane
from .engines.qdrant import Qdrant
from .engines.tantivy import Tantivy
from .report import Recalls, Report
from .scoring import Neighbours, evidence_recall, narrowest
from .search import Hits, Search
from .table import Row
from .timing import ratio_of_medians

CANDIDATES = 100
DEFAULT_EF = 100
CURVE_EFS = [10, 20, 40, 80, 160]
BUILD_ROUNDS = 3

DenseSearch = Callable[[int], Search]


@dataclass
class Workloads:
    benchmark: Path
    scratch: Path
    report: Report
    # What `benchmark passes` says of the machine and of memlane's settings.
    facts: Json = field(default_factory=dict)

    def memlane(
        self, corpus: Corpus, kernel: str | None = None, single_adds: bool = False
    ) -> Memlane:
        engine = Memlane(self.benchmark, corpus, self.scratch, kernel, single_adds)
        if not self.facts:
            self.facts = {**engine.index, "memory": engine.ask(["--memory-speed"])}
        return engine

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch)) / "index"

    def qdrant(self, corpus: Corpus, with_groups: bool = False) -> Qdrant:
        return Qdrant(corpus, self.facts["stop_words"], self.new_folder(), with_groups)

    def tantivy(self, corpus: Corpus) -> Tantivy:
        return Tantivy(corpus, self.facts["stop_words"], self.new_folder())

    def wordnet(self, corpus: Corpus) -> None:
        with ExitStack() as stack:
            ours, qdrant = self.builds(corpus, stack)
            hnswlib, faiss, truth = Hnswlib(corpus), Faiss(corpus), Neighbours(corpus)
            self.sizes(corpus, ours, hnswlib)
            forced = [k for k in ["avx2", "portable"] if k in self.facts["kernels"]]
            kernels = [stack.enter_context(self.memlane(corpus, kernel)) for kernel in forced]
            peers: list[DenseSearch] = [hnswlib.dense, faiss.dense, faiss.dense_on_codes]
            engines = [ours.dense, *peers, qdrant.dense]
            self.dense(truth, engines, [0.95, 0.99], [engine.dense for engine in kernels])
            self.hybrid(truth, ours, qdrant, None)
            with closing(self.qdrant(corpus, with_groups=True)) as indexed:
                for group in GROUP_SHARES:
                    self.hybrid(Neighbours(corpus, group), ours, indexed, group)
            self.single_adds(truth, ours)

    def synthetic(self, corpus: Corpus) -> None:
        hnswlib = Hnswlib(corpus)
        with self.memlane(corpus) as ours:
            self.dense(Neighbours(corpus), [ours.dense, hnswlib.dense], [0.95], [])

    def longmemeval(self, corpus: Corpus) -> None:
        def recalls(search: Search) -> Recalls:
            hits, evidence = search.hits(), corpus.evidence
            return evidence_recall(hits, evidence, 10), evidence_recall(hits, evidence, 100)

        with self.memlane(corpus) as ours:
            tantivy = self.tantivy(corpus)
            searches = [ours.keywords(CANDIDATES, ids_only) for ids_only in [True, False]]
            searches += [tantivy.keywords(CANDIDATES, pruned) for pruned in [False, True]]
            self.report.compare(f"BM25 top {CANDIDATES}, {corpus.name}", corpus, searches, recalls)

    def builds(self, corpus: Corpus, stack: ExitStack) -> tuple[Memlane, Qdrant]:
        """Times both engines' builds in turn. The last pair stays open in `stack`."""
        times: list[tuple[float, float]] = []
        for _ in range(min(BUILD_ROUNDS, self.report.rounds)):
            stack.close()
            ours = stack.enter_context(self.memlane(corpus))
            qdrant = stack.enter_context(closing(self.qdrant(corpus)))
            times.append((ours.index["build_ms"], 1e3 * qdrant.build_seconds))
        own, other = zip(*times, strict=True)
        title, size = f"Build on {BUILD_THREADS} threads, {corpus.name}", len(corpus.texts)
        peer = Row(title, "build", size, qdrant.name, build_ms=median(other))
        peer.set_ratio(ratio_of_medians(other, own))
        self.report.add([Row(title, "build", size, ours.name, build_ms=median(own)), peer])
        return ours, qdrant

    def sizes(self, corpus: Corpus, ours: Memlane, hnswlib: Hnswlib) -> None:
        own, other = ours.index["index_bytes"], hnswlib.size_bytes + self.tantivy(corpus).size_bytes
        title, size = f"Index size, {corpus.name}", len(corpus.texts)
        peer = Row(title, "size", size, "hnswlib + tantivy", index_mb=other / 1e6)
        peer.ratio = other / own
        self.report.add([Row(title, "size", size, ours.name, index_mb=own / 1e6), peer])

    def dense(
        self,
        truth: Neighbours,
        engines: list[DenseSearch],
        targets: list[float],
        without_curve: list[DenseSearch],
    ) -> None:
        def recalls(search: Search) -> Recalls:
            return truth.recall(search.hits(), 10), None

        corpus = truth.corpus
        for target in targets:
            reaching = [
                narrowest(engine, partial(truth.reaches, target))
                for engine in [engines[0], *without_curve, *engines[1:]]
            ]
            title = f"Dense at recall {target}, {corpus.name}"
            self.report.compare(title, corpus, reaching, recalls)
        curves = [engine(ef) for engine in engines for ef in CURVE_EFS]
        self.report.compare(f"Dense, {corpus.name}", corpus, curves, recalls, "curve")

    def hybrid(self, truth: Neighbours, ours: Memlane, qdrant: Qdrant, group: str | None) -> None:
        """Qdrant Edge runs at its fastest, and memlane at the least ef that finds as much."""

        def both_recalls(hits: Hits) -> tuple[float, float]:
            return truth.recall(hits, 10), truth.recall(hits, CANDIDATES)

        def is_no_worse(hits: Hits) -> bool:
            return all(own >= other for own, other in zip(both_recalls(hits), theirs, strict=True))

        def recalls(search: Search) -> Recalls:
            hits = search.hits()
            truth.check_filter(hits)
            if any(len(rows) != 10 for rows in hits):
                raise RuntimeError(f"{search.engine} returned other than 10 hits")
            return theirs if search.engine == qdrant.name else both_recalls(branch.hits())

        theirs = both_recalls(qdrant.dense(CANDIDATES, CANDIDATES, group).hits())
        branch = narrowest(lambda ef: ours.dense(ef, CANDIDATES, group), is_no_worse, CANDIDATES)
        ef = branch.ef or DEFAULT_EF
        searches = [ours.hybrid(ef, CANDIDATES, group, name) for name in ["classic", "balanced"]]
        searches.append(qdrant.hybrid(CANDIDATES, CANDIDATES, group))
        title = "Hybrid" if group is None else f"Hybrid, filter keeps {group}"
        self.report.compare(f"{title}, {truth.corpus.name}", truth.corpus, searches, recalls)

    def single_adds(self, truth: Neighbours, bulk: Memlane) -> None:
        corpus = truth.corpus
        with self.memlane(corpus, single_adds=True) as trickled:
            engines = {engine.name: engine for engine in [bulk, trickled]}

            def recalls(search: Search) -> Recalls:
                hits = engines[search.engine].dense(DEFAULT_EF, CANDIDATES).hits()
                return truth.recall(hits, 10), truth.recall(hits, CANDIDATES)

            searches = [engine.hybrid(DEFAULT_EF, CANDIDATES, None) for engine in engines.values()]
            self.report.compare(
                f"Hybrid after single adds, {corpus.name}", corpus, searches, recalls
            )
            self.facts["single_adds"] = {key: trickled.index[key] for key in ["segments", "staged"]}

"""What is compared in each part."""

import random
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from . import costs, dense, encoders, sources
from .corpus import GROUP_SHARES, Corpus, Json, Queries
from .engines.bm25s import Bm25s
from .engines.faiss import Faiss
from .engines.hnswlib import Hnswlib
from .engines.memlane import Memlane
from .engines.qdrant import Qdrant
from .engines.svs import Svs
from .engines.symphony import Symphony
from .engines.tantivy import Tantivy
from .engines.zvec import Zvec
from .hybrid import CANDIDATES, Contest, branch_recalls
from .report import Recalls, Report
from .scoring import Neighbours, evidence_recall
from .search import DenseSearch, Search
from .topics import in_topics, with_topics

DEFAULT_EF = 100
# Of the indexes of memlane and of SymphonyQG, its closest rival.
COPIES = 2
# The peers take up to a second for this many.
HYBRID_QUERIES = 500
DELETED_SHARE = 0.2

# For each peer: builds an index at a path, and returns the seconds that took.
PeerBuilds = dict[str, Callable[[str], float]]


@dataclass
class Workloads:
    benchmark: Path
    probe: Path
    scratch: Path
    report: Report
    # Queries of another kind than WordNet's entries.
    chat_queries: Queries | None = None
    postgres_url: str | None = None
    # What `benchmark passes` says of the machine and of memlane's settings.
    facts: Json = field(default_factory=dict)

    def memlane(
        self, corpus: Corpus, kernel: str | None = None, single_adds: bool = False
    ) -> Memlane:
        engine = Memlane(self.benchmark, corpus, self.scratch, kernel, single_adds)
        if not self.facts:
            self.facts = {**engine.index, "memory": engine.ask(["--memory-speed"])}
        return engine

    def gather_facts(self) -> None:
        """For the parts that do not start memlane's engine themselves."""
        if not self.facts:
            few = sources.synthetic(self.benchmark, 100).prepared(self.scratch / "few")
            with self.memlane(few):
                pass

    def copies(self, corpus: Corpus, stack: ExitStack) -> list[Memlane]:
        return [stack.enter_context(self.memlane(corpus)) for _ in range(COPIES)]

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch)) / "index"

    def qdrant(self, corpus: Corpus, stack: ExitStack, for_filters: bool = False) -> Qdrant:
        return stack.enter_context(closing(Qdrant(corpus, self.facts["stop_words"], for_filters)))

    def zvec(self, corpus: Corpus, stack: ExitStack) -> Zvec:
        return stack.enter_context(closing(Zvec(corpus, self.facts["stop_words"])))

    def tantivy(self, corpus: Corpus) -> Tantivy:
        return Tantivy(corpus, self.facts["stop_words"], self.new_folder())

    def wordnet(self, corpus: Corpus) -> None:
        corpus = with_topics(corpus)
        with ExitStack() as stack:
            ours, tantivy = self.copies(corpus, stack), self.tantivy(corpus)
            qdrant, zvec = self.qdrant(corpus, stack), self.zvec(corpus, stack)
            self.dense_and_sizes(corpus, ours, [qdrant.dense, zvec.dense], tantivy)
            queries = corpus.own_queries.first(HYBRID_QUERIES)
            by_keywords = tantivy.keywords(queries, len(corpus.texts), pruned=False).hits()
            plain = Contest(self.report, ours, qdrant, zvec, by_keywords)
            truth = Neighbours(corpus, queries=queries)
            plain.at_equal_recall("Hybrid", truth, ("classic", "balanced"))
            plain.with_whole_records("Hybrid at defaults, whole records", truth)

            indexed = self.qdrant(corpus, stack, for_filters=True)
            filtered = Contest(self.report, ours, indexed, zvec, by_keywords)
            filters = {f"filter keeps {group}": queries.in_group(group) for group in GROUP_SHARES}
            filters["filter near the query"] = in_topics(corpus, queries, nearest=True)
            filters["filter far from the query"] = in_topics(corpus, queries, nearest=False)
            for name, own in filters.items():
                filtered.at_equal_recall(f"Hybrid, {name}", Neighbours(corpus, queries=own))

            size = len(corpus.texts)
            deleted = random.Random(sources.SEED).sample(range(size), int(DELETED_SHARE * size))
            for copy in ours:
                copy.delete(deleted)
            for peer in (qdrant, zvec):
                peer.delete(deleted, self.new_folder())
            truth = Neighbours(corpus, queries=queries, deleted=deleted)
            plain.at_equal_recall("Hybrid, a fifth deleted", truth)

    def dense_and_sizes(
        self, corpus: Corpus, ours: list[Memlane], stores: list[DenseSearch], tantivy: Tantivy
    ) -> None:
        """`stores` are the peers that also take part in the hybrid searches."""
        floats, codes = [Symphony(corpus) for _ in range(COPIES)], Symphony(corpus, bits=8)
        hnswlib, truth = Hnswlib(corpus), Neighbours(corpus)
        sizes = {peer.name: peer.size_bytes for peer in [floats[0], codes]}
        sizes["hnswlib + tantivy"] = hnswlib.size_bytes + tantivy.size_bytes
        costs.sizes(self.report, corpus, ours[0].index["index_bytes"], sizes)

        symphony = dense.in_rotation([copy.dense for copy in floats])
        leaders = [symphony, codes.dense, Svs(corpus).dense, *stores]
        peers = [*leaders, hnswlib.dense, Faiss(corpus).dense]
        for target in [0.95, 0.99]:
            dense.compare(self.report, truth, target, ours, peers)
        if self.chat_queries:
            unlike = Neighbours(corpus, queries=self.chat_queries)
            dense.compare(self.report, unlike, 0.95, ours, leaders, ", chat queries")
        own = dense.in_rotation([copy.dense for copy in ours])
        dense.curves(self.report, truth, [own, *(p for p in peers if p != codes.dense)])

    def leaders(self, corpus: Corpus) -> None:
        """The short form of `wordnet`: dense search alone, beside the fastest peers."""
        corpus = with_topics(corpus)
        with ExitStack() as stack:
            ours, truth = self.copies(corpus, stack), Neighbours(corpus)
            floats, codes = [Symphony(corpus) for _ in range(COPIES)], Symphony(corpus, bits=8)
            sizes = {peer.name: peer.size_bytes for peer in [floats[0], codes]}
            costs.sizes(self.report, corpus, ours[0].index["index_bytes"], sizes)
            symphony = dense.in_rotation([copy.dense for copy in floats])
            peers = [symphony, codes.dense, Svs(corpus).dense]
            for target in [0.95, 0.99]:
                dense.compare(self.report, truth, target, ours, peers, ", leaders")

    def wordnet768(self, corpus: Corpus) -> None:
        with ExitStack() as stack:
            ours = self.copies(corpus, stack)
            peers: list[DenseSearch] = [
                dense.in_rotation([Symphony(corpus).dense for _ in range(COPIES)]),
                Symphony(corpus, bits=8).dense,
                Svs(corpus).dense,
                self.qdrant(corpus, stack).dense,
                self.zvec(corpus, stack).dense,
                Hnswlib(corpus).dense,
                Faiss(corpus).dense,
            ]
            dense.compare(self.report, Neighbours(corpus), 0.95, ours, peers)

    def synthetic(self, corpus: Corpus) -> None:
        peers = [Symphony(corpus).dense, Svs(corpus).dense, Hnswlib(corpus).dense]
        with self.memlane(corpus) as ours:
            dense.compare(self.report, Neighbours(corpus), 0.95, [ours], [*peers])

    def longmemeval(self, corpus: Corpus) -> None:
        def recalls(search: Search) -> Recalls:
            hits, evidence = search.hits(), corpus.evidence
            return evidence_recall(hits, evidence, 10), evidence_recall(hits, evidence, 100)

        with self.memlane(corpus) as ours:
            tantivy, queries = self.tantivy(corpus), corpus.own_queries
            searches = [ours.keywords(queries, CANDIDATES, ids_only) for ids_only in [True, False]]
            searches.append(Bm25s(corpus, self.facts["stop_words"]).keywords(queries, CANDIDATES))
            searches += [tantivy.keywords(queries, CANDIDATES, pruned) for pruned in [False, True]]
            self.report.compare(f"BM25 top {CANDIDATES}, {corpus.name}", corpus, searches, recalls)

    def builds(self, corpus: Corpus) -> None:
        def qdrant(path: str) -> float:
            return Qdrant.build(corpus, path, self.facts["stop_words"], with_payload=False)

        peers: PeerBuilds = {
            Qdrant.name: qdrant,
            "SymphonyQG, dense only": partial(Symphony.build, corpus),
        }
        self.compare_builds("Build", corpus, peers, costs.BUILD_ROUNDS)

    def slow_builds(self, corpus: Corpus) -> None:
        peers: PeerBuilds = {
            Zvec.name: lambda path: Zvec.build(corpus, path, self.facts["stop_words"]),
            "SVS, dense only": partial(Svs.build, corpus),
            "hnswlib, dense only": partial(Hnswlib.build, corpus),
            "Faiss, dense only": partial(Faiss.build, corpus),
        }
        self.compare_builds("Slower builds", corpus, peers, 1)

    def compare_builds(self, title: str, corpus: Corpus, peers: PeerBuilds, rounds: int) -> None:
        def ours() -> float:
            with self.memlane(corpus) as engine:
                return float(engine.index["build_ms"]) / 1e3

        def discarded(build: Callable[[str], float]) -> float:
            path = self.new_folder()
            seconds = build(str(path))
            shutil.rmtree(path.parent)
            return seconds

        builds = {name: partial(discarded, build) for name, build in peers.items()}
        costs.builds(self.report, title, corpus, ours, builds, rounds)

    def variants(self, corpus: Corpus) -> None:
        """memlane beside itself: filled by single adds, and without this CPU's kernel."""
        truth = Neighbours(corpus)
        with self.memlane(corpus) as bulk, self.memlane(corpus, single_adds=True) as trickled:
            self.facts["single_adds"] = {key: trickled.index[key] for key in ["segments", "staged"]}
            self.beside_itself("Hybrid after single adds", truth, [bulk, trickled])
            with self.memlane(corpus, "portable") as portable:
                self.beside_itself("Hybrid with the portable kernel", truth, [bulk, portable])

    def beside_itself(self, title: str, truth: Neighbours, engines: list[Memlane]) -> None:
        settings, corpus = (truth.queries, DEFAULT_EF, CANDIDATES), truth.corpus
        recalls = {
            engine.hybrid(*settings): branch_recalls(truth, engine.dense(*settings).hits())
            for engine in engines
        }
        self.report.compare(f"{title}, {corpus.name}", corpus, list(recalls), recalls.__getitem__)

    def langchain(self, corpus: Corpus) -> None:
        # The other parts do without the Python package.
        from . import langchain

        sample = langchain.sample_of(corpus, self.scratch / "sample")
        self.gather_facts()
        langchain.compare(sample, self.scratch, self.report)

    def postgres(self, corpus: Corpus) -> None:
        from . import postgres

        self.gather_facts()
        with postgres.server(self.postgres_url) as url:
            postgres.compare(corpus, url, self.report)

    def postgres_scale(self, corpus: Corpus) -> None:
        from . import postgres

        self.gather_facts()
        tenth = sources.synthetic(self.benchmark, len(corpus.row_of_id) // 10)
        corpora = [tenth.prepared(tenth.folder_in(corpus.folder.parent)), corpus]
        with postgres.server(self.postgres_url) as url:
            postgres.scale(corpora, url, self.report)

    def encoders(self, texts: encoders.Texts) -> None:
        self.gather_facts()
        with closing(encoders.Probe(self.probe, "minilm")) as ours:
            encoders.compare(texts, ours, self.facts["machine"]["cores"], self.report)

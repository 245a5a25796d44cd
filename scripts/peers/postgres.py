"""memlane and langchain-postgres on one PostgreSQL server, with the same ready vectors."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path

import psycopg
from langchain_core.documents import Document
from langchain_core.vectorstores import VectorStore
from langchain_postgres import Column, PGEngine, PGVector, PGVectorStore

from memlane import Memory
from memlane.langchain import Memlane

from .corpus import Corpus, Json
from .langchain import BATCH, QUERIES, K, ReadyVectors, search_of
from .report import Recalls, Report
from .scoring import Neighbours, narrowest
from .search import Hits, Search, seconds_of
from .table import Row

SERVER = Path(__file__).parents[1] / "postgres.sh"
SETTINGS = ["shared_buffers = 4GB", "maintenance_work_mem = 2GB", "max_wal_size = 8GB"]
SCHEMA = "compared"
THEIR_TABLE = "langchain_pg_embedding"
# PGVectorStore stores a row at a time, so it loads only this many.
SLOW_SAMPLE = 3000
# Closing a memory waits this long for its graph.
LONGEST_BUILD = timedelta(hours=2)
PEAK_MEMORY = """
import json, re, sys, numpy, memlane
memory, folder = memlane.Memory(input(), embedder="none"), sys.argv[1]
for line, vector in zip(open(f"{folder}/queries.jsonl"), numpy.load(f"{folder}/queries.npy")[:300]):
    memory.search(json.loads(line)["text"], vector=vector)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@contextmanager
def server(url: str | None) -> Iterator[str]:
    """The server at `url`, or else a throwaway one."""
    if url:
        yield url
        return
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        started = subprocess.check_output([SERVER, "start", folder, *SETTINGS], text=True)
        try:
            yield started.strip()
        finally:
            subprocess.run([SERVER, "stop", folder], check=True)


def run_sql(url: str, *statements: str) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement.encode())


def in_schema(url: str, schema: str) -> str:
    return f"{url}{'&' if '?' in url else '?'}schema={schema}"


def add_all(store: VectorStore, documents: list[Document]) -> None:
    for start in range(0, len(documents), BATCH):
        store.add_documents(documents[start : start + BATCH])


def loaded(corpus: Corpus, url: str, report: Report) -> tuple[Memlane, dict[str, VectorStore]]:
    """Each adds the documents in batches, and then builds its indexes and vacuums."""
    embeddings, dimensions = ReadyVectors(corpus), corpus.vectors.shape[1]
    documents = [
        Document(own["content"], id=own["id"], metadata=own["metadata"]) for own in corpus.records()
    ]
    run_sql(
        url,
        "CREATE EXTENSION IF NOT EXISTS vector",
        f"DROP SCHEMA IF EXISTS {SCHEMA} CASCADE",
        f"DROP TABLE IF EXISTS {THEIR_TABLE}, langchain_pg_collection, sample",
    )
    theirs_url = "postgresql+{}://" + url.split("://")[1]
    ours = Memlane("wordnet", embeddings, Memory(in_schema(url, SCHEMA), max_wait=LONGEST_BUILD))
    older = PGVector(
        embeddings, connection=theirs_url.format("psycopg"), embedding_length=dimensions
    )
    engine = PGEngine.from_connection_string(theirs_url.format("asyncpg"))
    engine.init_vectorstore_table("sample", dimensions, id_column=Column("langchain_id", "TEXT"))
    sample = PGVectorStore.create_sync(engine, embeddings, "sample")

    def load_ours() -> None:
        add_all(ours, documents)
        # memlane builds its graph in the background. Closing a memory waits for that.
        ours.memory.collection("wordnet").close()

    def load_theirs() -> None:
        add_all(older, documents)
        index = f"CREATE INDEX ON {THEIR_TABLE} USING hnsw (embedding vector_cosine_ops)"
        run_sql(url, index, f"VACUUM (ANALYZE) {THEIR_TABLE}")

    def milliseconds(load: Callable[[], None]) -> float:
        run_sql(url, "CHECKPOINT")
        return 1e3 * seconds_of(load)

    row = partial(Row, f"PostgreSQL load, {corpus.name}", "build", len(documents))
    own, other = milliseconds(load_ours), milliseconds(load_theirs)
    report.add([row("memlane", build_ms=own), row("PGVector", build_ms=other, ratio=other / own)])
    some = documents[:SLOW_SAMPLE]
    rate = len(some) / seconds_of(partial(add_all, sample, some))
    print(f"  PGVectorStore adds {rate:.0f} documents a second, without an index.")
    newer = PGVectorStore.create_sync(
        engine,
        embeddings,
        THEIR_TABLE,
        id_column="id",
        content_column="document",
        metadata_json_column="cmetadata",
    )
    return ours, {"PGVector": older, "PGVectorStore": newer}


def compare(corpus: Corpus, url: str, report: Report) -> None:
    """The peers run at their defaults. memlane's ef rises until it finds as much."""
    ours, peers = loaded(corpus, url, report)
    truth = Neighbours(corpus)
    theirs = [search_of(name, corpus, store) for name, store in peers.items()]
    recall = {search: truth.recall(search.hits(), K) for search in theirs}

    def dense_at(ef: int | None, name: str = "memlane, dense only") -> Search:
        return search_of(name, corpus, ours, hybrid=False, ef=ef)

    dense = narrowest(dense_at, partial(truth.reaches, max(recall.values())), guess=40)
    others = [dense_at(None, "memlane, dense, default ef"), search_of("memlane", corpus, ours)]
    recall |= {search: truth.recall(search.hits(), K) for search in [dense, others[0]]}

    def recalls(search: Search) -> Recalls:
        return recall.get(search), None

    report.compare(f"PostgreSQL search, {corpus.name}", corpus, [dense, *others, *theirs], recalls)


def as_keywords(record: Json) -> Json:
    time = datetime.fromtimestamp(record.pop("timestamp_ms") / 1e3, UTC)
    return record | {"time": time}


def filled(corpus: Corpus, url: str, report: Report) -> Memory:
    """A server that was named keeps the corpus for the next run."""
    size = len(corpus.row_of_id)
    memory = Memory(in_schema(url, f"{SCHEMA}_{size}"), embedder="none", max_wait=LONGEST_BUILD)

    def load() -> None:
        records = map(as_keywords, corpus.records())
        for start in range(0, size, BATCH):
            memory.remember_all(islice(records, BATCH), vectors=corpus.vectors[start:][:BATCH])
        memory.collection("default").close()

    if memory.count() != size:
        title = f"PostgreSQL load, {size} records"
        report.add([Row(title, "build", size, "memlane", build_ms=1e3 * seconds_of(load))])
    return memory


def scale(corpora: list[Corpus], url: str, report: Report) -> None:
    """Times hybrid searches at each size in turns, and measures the memory of a fresh client."""

    def search_in(corpus: Corpus) -> Search:
        memory, size = filled(corpus, url, report), len(corpus.row_of_id)
        asked = list(zip(corpus.query_texts, corpus.query_vectors, strict=True))[:QUERIES]

        def hits() -> Hits:
            found = [memory.search(text, vector=vector) for text, vector in asked]
            return [[corpus.row_of_id[hit.record.id] for hit in own] for own in found]

        probe = [sys.executable, "-c", PEAK_MEMORY, str(corpus.folder)]
        store = in_schema(url, f"{SCHEMA}_{size}")
        client = int(subprocess.check_output(probe, input=store, text=True)) / 1024
        stats, row = memory.stats(), partial(Row, f"PostgreSQL size, {size} records", "size", size)
        stored = (stats.database_bytes + stats.index_bytes) / 1e6
        report.add([row("tables and indexes", index_mb=stored), row("client", index_mb=client)])
        hits()
        timed = partial(seconds_of, hits)
        return Search(f"memlane, {size} records", timed, hits, queries_in_a_pass=len(asked))

    searches = list(map(search_in, corpora))
    report.compare(
        "PostgreSQL hybrid search by size", corpora[-1], searches, lambda _: (None, None)
    )

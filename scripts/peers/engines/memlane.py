"""memlane, through `benchmark passes`, which keeps one index and times a pass on request."""

import json
import os
import subprocess
from pathlib import Path
from typing import Self

from ..corpus import GROUP_KEY, Corpus, Json, write_lines
from ..search import Hits, Search
from . import BUILD_THREADS


class Memlane:
    def __init__(
        self,
        benchmark: Path,
        corpus: Corpus,
        scratch: Path,
        kernel: str | None = None,
        single_adds: bool = False,
    ) -> None:
        self.corpus, self.scratch = corpus, scratch
        variant = kernel or ("single adds" if single_adds else None)
        self.name = f"memlane, {variant}" if variant else "memlane"
        command = [str(benchmark), "passes", "--input", str(corpus.folder / "records.jsonl")]
        command += ["--embedder", "none", "--build-threads", str(BUILD_THREADS)]
        command += ["--vectors", str(corpus.folder / "records.npy")] * corpus.has_vectors
        command += ["--single-adds"] * single_adds
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "MEMLANE_KERNEL": kernel or ""},
        )
        self.index = self.reply()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def dense(self, ef: int, top_k: int = 10, group: str | None = None) -> Search:
        flags = ["--branch", "dense", "--top-k", str(top_k), "--candidates", str(top_k)]
        return self.search(self.name, [*flags, "--ids-only"], ef, group)

    def keywords(self, top_k: int, ids_only: bool) -> Search:
        flags = ["--branch", "sparse", "--top-k", str(top_k), "--candidates", str(top_k)]
        name = self.name if ids_only else f"{self.name}, with texts"
        return self.search(name, flags + ["--ids-only"] * ids_only, None, None)

    def hybrid(
        self, ef: int, candidates: int, group: str | None, ranking: str = "classic"
    ) -> Search:
        flags = ["--candidates", str(candidates), "--ranking", ranking, "--ids-only"]
        name = self.name if ranking == "classic" else f"{self.name}, {ranking}"
        return self.search(name, flags, ef, group)

    def search(self, name: str, flags: list[str], ef: int | None, group: str | None) -> Search:
        flags = [*flags, "--query-file", str(self.query_file(group))]
        flags += ["--ef", str(ef)] * (ef is not None)
        vectors = ["--query-vectors", str(self.corpus.folder / "queries.npy")]
        flags += vectors * self.corpus.has_vectors
        return Search(
            name,
            timed_pass=lambda: self.ask(flags)["total_ms"] / 1e3,
            hits=lambda: self.hits(flags),
            ef=ef,
            bytes_read=lambda: self.ask(flags)["bytes_read"],
        )

    def query_file(self, group: str | None) -> Path:
        if group is None:
            return self.corpus.folder / "queries.jsonl"
        path = self.scratch / f"queries {group}.jsonl"
        write_lines(path, ({**q, "metadata": {GROUP_KEY: group}} for q in self.corpus.queries))
        return path

    def hits(self, flags: list[str]) -> Hits:
        run_file = self.scratch / "memlane.run"
        self.ask([*flags, "--run-file", str(run_file)])
        found: dict[str, list[int]] = {query["id"]: [] for query in self.corpus.queries}
        for line in run_file.read_text(encoding="utf-8").splitlines():
            query, _, record, *_ = line.split()
            found[query].append(self.corpus.row_of_id[record])
        return list(found.values())

    def ask(self, flags: list[str]) -> Json:
        print(json.dumps(flags), file=self.process.stdin, flush=True)
        return self.reply()

    def reply(self) -> Json:
        line = self.process.stdout.readline() if self.process.stdout else ""
        if not line:
            raise RuntimeError(f"`benchmark passes` ended with status {self.process.wait()}")
        reply: Json = json.loads(line)
        return reply

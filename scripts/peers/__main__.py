"""Runs the comparison, and writes its table and charts."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from . import encoders, sources
from .corpus import Corpus, Queries
from .report import Report
from .table import read_table, write_table
from .workloads import Workloads

PARTS = [
    "wordnet",
    "leaders",
    "wordnet768",
    "longmemeval",
    "synthetic",
    "builds",
    "slow-builds",
    "variants",
    "langchain",
    "encoders",
    "postgres",
    "postgres-scale",
]
ON_WORDNET = ["wordnet", "leaders", "builds", "slow-builds", "variants", "langchain", "postgres"]
ENGINES = "rabitqlib scalable-vs zvec qdrant-edge-py hnswlib faiss-cpu bm25s tantivy".split()  # noqa: SIM905
# The parts that do not run the engines on one thread: their threads, and their peer.
OTHER_SET_UPS = {
    "langchain": ("default threads", ["chromadb"]),
    "encoders": ("two threads", ["onnxruntime"]),
    "postgres": ("one client", ["langchain-postgres"]),
    "postgres-scale": ("one client", ["memlane"]),
}
ROUNDS = 9
QUICK_RECORDS = 5000


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/compare.sh", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    add("--quick", action="store_true", help=f"{QUICK_RECORDS} records of each corpus, 2 rounds")
    add("--rounds", type=int, metavar="N", help=f"timed samples of each search (default: {ROUNDS})")
    add("--keep", action="store_true", help="keep the table's rows that this run does not measure")
    add("--postgres", metavar="URL", help="a database to fill (default: a throwaway server)")
    # compare.sh asks this first, to build only what the parts need.
    add("--list-parts", action="store_true", help="print the parts that would run, and stop")
    for flag, metavar, default, meaning in [
        ("--wordnet", "DIR", "/usr/share/wordnet", "the folder with WordNet's data.noun"),
        ("--longmemeval", "FILE", "data/longmemeval/longmemeval_s.json", "plain, or as .xz"),
        ("--locomo", "FILE", "data/locomo/locomo10.json", "LoCoMo's conversations"),
        ("--tau-bench", "FILE", "data/tau-bench/records.jsonl", "an agent's log, as records"),
        ("--output", "FILE.csv", "results/peers.csv", "the table; its charts go beside it"),
        ("--cache", "DIR", "target/peers", "keeps the prepared data and the peers' graphs"),
        ("--benchmark", "FILE", "target/release/benchmark", "the program"),
        ("--probe", "FILE", "target/release/examples/embed_probe", "runs memlane's encoder"),
    ]:
        add(
            flag,
            type=Path,
            metavar=metavar,
            default=default,
            help=f"{meaning} (default: {default})",
        )
    flags = parser.parse_args()
    for part in flags.parts:
        if part not in PARTS:
            parser.error(f"no part is called {part!r}; choose from {', '.join(PARTS)}")
    if flags.rounds is not None and flags.rounds < 1:
        parser.error("--rounds must be at least 1")
    if flags.output.suffix != ".csv":
        parser.error(f"--output {flags.output}: use a name like NAME.csv")
    flags.parts = [part for part in PARTS if part in (flags.parts or PARTS)]
    # A path drops its "./", and a bare name would be looked for on PATH.
    flags.benchmark, flags.probe = flags.benchmark.absolute(), flags.probe.absolute()
    if flags.list_parts:
        print(*flags.parts, sep="\n")
        parser.exit()
    return flags


def corpora(flags: argparse.Namespace) -> dict[str, Corpus | encoders.Texts]:
    """Checks that every source is at hand before any slow work starts."""
    size = QUICK_RECORDS if flags.quick else None
    generated = size or 1_000_000
    plans = {
        **dict.fromkeys(ON_WORDNET, sources.wordnet(flags.wordnet, size)),
        "wordnet768": sources.wordnet768(flags.wordnet, size),
        "longmemeval": sources.longmemeval(flags.longmemeval, size),
        **dict.fromkeys(
            ["synthetic", "postgres-scale"], sources.synthetic(flags.benchmark, generated)
        ),
    }
    folders = {part: plans[part].folder_in(flags.cache) for part in flags.parts if part in plans}
    prepared: dict[str, Corpus | encoders.Texts] = {}
    if "encoders" in flags.parts:
        prepared["encoders"] = encoders.Texts.read(flags.locomo, flags.tau_bench)
    return prepared | {part: plans[part].prepared(folder) for part, folder in folders.items()}


def chat_queries(flags: argparse.Namespace) -> Queries | None:
    if "wordnet" not in flags.parts:
        return None
    if not flags.longmemeval.is_file():
        print(f"{flags.longmemeval} is missing, so WordNet gets no chat queries; see --longmemeval")
        return None
    source = sources.chat_queries(flags.longmemeval)
    return source.prepared(source.folder_in(flags.cache)).own_queries


def set_ups(parts: list[str]) -> str:
    """The threads and the peers' versions, for the charts."""
    each = (OTHER_SET_UPS.get(part, ("one search thread", ENGINES)) for part in parts)
    lines = (
        f"{threads}: " + ", ".join(f"{peer} {version(peer)}" for peer in peers)
        for threads, peers in each
    )
    return "; ".join(dict.fromkeys(lines))


def save(flags: argparse.Namespace, workloads: Workloads, earlier: list[dict[str, str]]) -> None:
    write_table(flags.output, workloads.report.rows, earlier)
    facts = workloads.facts
    info = facts["machine"]
    # Results get shared, and this machine's folders and passwords are no part of them.
    words = ["URL" if "://" in word else word for word in sys.argv[1:]]
    words = [Path(word).name if "/" in word else word for word in words]
    info.update(seed=sources.SEED, command=["scripts/compare.sh", *words])
    info["data"] = set_ups(flags.parts)
    for topic in ["memory", "single_adds"]:
        for name, value in facts.get(topic, {}).items():
            info["notes"][f"{topic}_{name}"] = f"{value:.4g}"
    path = flags.output.with_suffix(".meta.json")
    if earlier and path.exists():
        info["notes"] = json.loads(path.read_text()).get("notes", {}) | info["notes"]
    path.write_text(json.dumps(info, indent=2) + "\n")


def compare(flags: argparse.Namespace) -> None:
    flags.output.parent.mkdir(parents=True, exist_ok=True)
    flags.cache.mkdir(parents=True, exist_ok=True)
    earlier = read_table(flags.output) if flags.keep and flags.output.exists() else []
    prepared = corpora(flags)
    report = Report(flags.rounds or (2 if flags.quick else ROUNDS))
    print("Each ratio is that engine's time, or size, over memlane's.")
    with tempfile.TemporaryDirectory(dir=flags.cache) as scratch:
        workloads = Workloads(
            flags.benchmark, flags.probe, Path(scratch), report, chat_queries(flags), flags.postgres
        )
        for part in flags.parts:
            started = time.monotonic()
            getattr(workloads, part.replace("-", "_"))(prepared.pop(part))
            save(flags, workloads, earlier)
            print(f"\nThe part {part} took {time.monotonic() - started:.0f} s.", flush=True)
    subprocess.run([flags.benchmark, "plot", flags.output], check=True)


if __name__ == "__main__":
    try:
        compare(parse_flags())
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)

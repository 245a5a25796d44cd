import os
import subprocess
import sys
import textwrap
import uuid
import zlib

import numpy as np
import pytest
from langchain_core.embeddings import Embeddings

from memlane import Memory


def word_vectors(texts):
    """Texts that share words have near vectors, of no particular length."""

    def of_word(word):
        return np.random.default_rng(zlib.crc32(word.encode())).normal(size=24)

    return np.array([sum(map(of_word, ["", *text.lower().split()])) for text in texts])


class WordEmbeddings(Embeddings):
    def __init__(self, unit=False):
        self.unit = unit

    def embed_documents(self, texts):
        rows = word_vectors(texts)
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True) if self.unit else rows).tolist()

    def embed_query(self, text):
        return self.embed_documents([text])[0]


@pytest.fixture
def database():
    """The URL of a new store on the server that scripts/postgres.sh has started."""
    if "MEMLANE_TEST_POSTGRES" not in os.environ:
        pytest.skip("needs PostgreSQL; run the tests under `scripts/postgres.sh run`")
    return f"{os.environ['MEMLANE_TEST_POSTGRES']}?schema=test_{uuid.uuid4().hex[:12]}"


@pytest.fixture(params=["folder", "database"])
def any_store(request, tmp_path):
    return tmp_path / "store" if request.param == "folder" else request.getfixturevalue("database")


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path / "store", embedder=word_vectors) as opened:
        yield opened


@pytest.fixture
def run(tmp_path):
    """Runs a program in a process of its own, and returns what it has printed."""

    def run(code, **options):
        command = [sys.executable, "-c", textwrap.dedent(code)]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=120, **options
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run

"""What a `postgres://` URL changes in Python: little but the password and forks."""

import os
import pickle
import socket
from pathlib import Path

import pytest
from conftest import WordEmbeddings, word_vectors
from langchain_core.messages import HumanMessage

from memlane import Copied, InvalidInputError, Memory, UnreachableError
from memlane.langchain import Memlane, MemlaneChatMessageHistory
from memlane.langgraph import MemlaneStore


def test_the_password_is_in_no_path_repr_or_pickle(database):
    memory = Memory(database.replace("@", ":kiwi@"), embedder="none")
    memory.remember("plum", id="one")
    assert memory.path == database
    assert b"kiwi" not in pickle.dumps(memory) + repr(memory).encode()
    assert pickle.loads(pickle.dumps(memory)).get("one").content == "plum"


def test_a_url_never_becomes_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"postgres://ada:kiwi@127.0.0.1:{unused.getsockname()[1]}/memory"
        with pytest.raises(UnreachableError, match="refused"):
            Memlane(embedding_function=WordEmbeddings(), persist_directory=url)
    with pytest.raises(InvalidInputError, match="as text"):
        Memory(Path(url))
    assert not list(tmp_path.iterdir())


def test_a_forked_child_has_connections_of_its_own(database):
    memory = Memory(database, embedder="none")
    memory.remember("kiwi")
    if not (child := os.fork()):
        try:
            memory.remember_all(["plum"] * 20)
        finally:
            os._exit(0)
    for _ in range(20):
        memory.remember("melon")
    os.waitpid(child, 0)
    assert memory.count() == 41


def test_the_adapters_take_a_url(database):
    history = MemlaneChatMessageHistory("s1", database, embedding_function=WordEmbeddings())
    history.add_message(HumanMessage("I prefer tea"))
    assert [message.content for message in history.messages] == ["I prefer tea"]
    store = MemlaneStore(
        database, index={"dims": 24, "embed": WordEmbeddings(), "fields": ["text"]}
    )
    store.put(("users", "ada"), "drink", {"text": "green tea", "stars": 5})
    store.put(("users", "ada"), "food", {"text": "plums", "stars": 2})
    assert [item.key for item in store.search(("users",), filter={"stars": {"$gt": 3}})] == [
        "drink"
    ]
    assert store.search(("users",), query="plums")[0].key == "food"


def test_a_store_is_copied_with_its_vectors(memory, database):
    memory.remember_all(["kiwi", "plum"])
    there = Memory(database, embedder=word_vectors)
    assert memory.copy_to(there) == Copied(collections=1, added=2, replaced=0, unchanged=0)
    assert there.recall("kiwi")[0].cosine == pytest.approx(1, abs=1e-3)


def test_an_export_replaces_an_earlier_one(database, tmp_path):
    memory, file = Memory(database, embedder="none"), tmp_path / "saved.jsonl"
    for text in ["kiwi", "plum"]:
        memory.remember(text)
        memory.export(file)
    assert len(file.read_text().splitlines()) == 2

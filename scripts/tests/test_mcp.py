"""Drives `memlane mcp` with the official Python client. It needs `cargo build -p memlane` first."""

import asyncio
import os
import subprocess
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[2] / "target"))


@pytest.fixture
def command(tmp_path):
    return [str(TARGET / "debug/memlane"), "--store", str(tmp_path), "--embedder", "none"]


def converse(command, talk, mode="auto"):
    async def session():
        server = StdioServerParameters(command=command[0], args=[*command[1:], "mcp"])
        async with Client(server, mode=mode) as client:
            await talk(client)

    asyncio.run(asyncio.wait_for(session(), 60))


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_a_client_uses_every_tool(command, mode, version):
    async def talk(client):
        assert client.protocol_version == version

        async def call(name, **arguments):
            result = await client.call_tool(name, arguments)
            assert not result.is_error, result
            return result.structured_content or result.content[0].text

        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        reading = {"recall", "context", "get", "list", "sessions"}
        assert set(tools) == reading | {"remember", "update", "forget"}
        assert tools["recall"].input_schema["required"] == ["query"]
        assert "session_id" in tools["recall"].input_schema["properties"]
        assert tools["recall"].annotations.read_only_hint

        fact = await call("remember", content="port is 6543", metadata={"user": 7}, time="3d")
        await call("remember", content="which port?", role="user", session_id="s")
        hits = (await call("recall", query="port", metadata={"user": 7}, until="1d"))["hits"]
        assert [(hit["id"], hit["content"]) for hit in hits] == [(fact["id"], "port is 6543")]

        subprocess.run([*command, "add", "port 80 is closed"], check=True, capture_output=True)
        block = await call("context", query="port", session_id="s", budget=200)
        assert block.index("> port 80") < block.index("## Latest") < block.index("> which port?")

        await call("update", id=fact["id"], metadata={"long": 2**128 + 1, "ratio": 1.0})
        metadata = (await call("get", id=fact["id"]))["record"]["metadata"]
        assert repr(metadata) == repr({"long": 2**128 + 1, "ratio": 1.0, "user": 7})
        assert (await call("list", where={"long": {"$gt": 2**128}}))["total"] == 1

        forgotten = await call("forget", ids=[fact["id"], "other"])
        assert forgotten == {"forgotten": 1, "not_found": ["other"]}
        assert await call("forget", session_id="s") == {"forgotten": 1}
        assert len((await call("recall", query="port"))["hits"]) == 1

    converse(command, talk, mode)


def test_a_bad_call_is_explained_and_forgets_nothing(command):
    async def talk(client):
        await client.call_tool("remember", {"content": "kiwi", "role": "user"})
        for name, arguments, cause in [
            ("forget", {}, "at least one filter"),
            ("forget", {"role": "user", "sesion": "s"}, 'no argument "sesion"'),
            ("forget", {"ids": [], "role": "user"}, "the list is empty"),
            ("remember", {"content": "x", "role": "boss"}, "unknown role"),
            ("remember", {"content": "x", "importance": 3}, "from 0 to 1"),
            ("remember", {}, "content"),
            ("remember", {"content": "x", "metadata": []}, "expected an object"),
            ("remember", {"content": "x", "time": 5}, "too small"),
            ("recall", {"query": "x", "k": 0}, "at least 1"),
            ("recall", {"query": "x", "since": "soon"}, "since"),
        ]:
            result = await client.call_tool(name, arguments)
            assert result.is_error and cause in result.content[0].text, result
        found = await client.call_tool("recall", {"query": "kiwi x"})
        assert len(found.structured_content["hits"]) == 1

    converse(command, talk)

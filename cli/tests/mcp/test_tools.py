"""`arh mcp`, through the official Python client. `ARH` names the binary."""

import json
import os
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

ARH = os.environ["ARH"]
SAMPLES = Path(__file__).parents[3] / "sample" / "submissions"
pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def challenge(tmp_path):
    subprocess.run([ARH, "init", tmp_path, "--sample"], check=True)
    rules = tmp_path / "autoresearch.toml"
    rules.write_text(rules.read_text().replace("gate = true", "gate = false"))
    return tmp_path


class Agent:
    def __init__(self, session):
        self.session = session

    async def text(self, tool, fails=False, **arguments):
        result = await self.session.call_tool(tool, arguments)
        assert bool(result.is_error) == fails, result
        return result.content[0].text

    async def json(self, tool, **arguments):
        return json.loads(await self.text(tool, **arguments))


@asynccontextmanager
async def agent_in(folder, **settings):
    server = StdioServerParameters(
        command=ARH, args=["-C", str(folder), "mcp"], env={**os.environ, **settings}
    )
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield Agent(session)


def verb(folder, *words):
    return json.loads(
        subprocess.run([ARH, "-C", folder, *words, "--json"], capture_output=True, check=False).stdout
    )


async def improve(agent):
    assert "cpu_s = 1200" in await agent.text("rules")
    assert "#define COUNT_LIMIT 15" in await agent.text("sources", path="src/common/model.c")
    diff = (SAMPLES / "accepted.diff").read_text()
    look = (await agent.json("try", diff=diff, bytes=[300_000]))["looks"][0]
    assert look["prefixes"][0]["archive_delta"] < 0

    entry = await agent.json("submit", diff=diff, note="Forget faster", timeout_s=0)
    while entry["pending"]:
        entry = await agent.json("wait", id=entry["id"])
    assert entry["status"] == "accepted"
    assert (await agent.json("status"))["incumbent"]["id"] == entry["id"]
    assert [found["id"] for found in await agent.json("history", grep="forget")] == [entry["id"]]
    assert "+#define COUNT_LIMIT 7" in (await agent.json("show", id=entry["id"], diff=True))["diff"]
    return entry


async def test_an_agent_improves_the_codec_and_sees_what_the_verbs_see(challenge):
    async with agent_in(challenge) as agent:
        tools = (await agent.session.list_tools()).tools
        assert {"rules", "status", "history", "sources", "try", "submit", "wait"} <= {
            tool.name for tool in tools
        }
        assert all(tool.description for tool in tools)
        assert (await agent.json("status"))["to_beat"] == verb(challenge, "status")["to_beat"]
        assert await improve(agent) == verb(challenge, "show", "1")


@pytest.fixture
def server_url(challenge):
    serve = [ARH, "-C", challenge, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        yield (
            next(line for line in server.stderr if "listening on" in line)
            .split("listening on ")[1]
            .split()[0]
        )
        server.terminate()


async def test_the_same_tools_work_on_a_server(challenge, server_url):
    token = verb(challenge, "token", "create", "agent-1")["token"]
    async with agent_in(challenge, ARH_SERVER=server_url, ARH_TOKEN=token) as agent:
        assert (await improve(agent))["author"] == "agent-1"


async def test_a_mistake_is_explained_and_the_session_goes_on(challenge):
    async with agent_in(challenge) as agent:
        assert "no entry 9" in await agent.text("show", fails=True, id=9)
        assert "not a unified diff" in await agent.text("try", fails=True, diff="make it better")
        assert "not both" in await agent.text("submit", fails=True, diff="x", src="src", note="")
        assert "patch" in await agent.text("submit", fails=True, patch="x", note="a misspelt argument")
        (challenge / "src/common/new.c").write_text("not C")
        assert "src/common/new.c:1" in (await agent.json("try"))["looks"][0]["detail"]
        assert (await agent.json("submit", note="Not C"))["failure"] == "build_failed"

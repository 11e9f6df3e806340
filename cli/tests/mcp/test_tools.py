"""`arh mcp`, through the official Python client. `ARH` names the binary."""

import json
import os
import re
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

ARH = os.environ["ARH"]
SAMPLES = Path(__file__).parents[3] / "sample" / "submissions"
MAX_ANSWER_BYTES = 25_000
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

    async def blocks(self, tool: str, fails: bool = False, **arguments: object) -> list[str]:
        """The answer, and then the remarks on it."""
        result = await self.session.call_tool(tool, arguments)
        assert bool(result.is_error) == fails, result
        blocks = [block.text for block in result.content]
        assert len("".join(blocks).encode()) <= MAX_ANSWER_BYTES
        return blocks

    async def text(self, tool, fails=False, **arguments):
        return (await self.blocks(tool, fails, **arguments))[0]

    async def pages(self, tool: str, **arguments: object) -> list[str]:
        """Follows each answer's directions to the end."""
        page, *remarks = await self.blocks(tool, **arguments)
        more = re.search(r"call again with (\{.*\})", "\n".join(remarks))
        return [page, *await self.pages(tool, **json.loads(more[1]))] if more else [page]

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


COPY = """#include <stdio.h>
int main(void) { for (int c; (c = getchar()) != EOF;) putchar(c); }
"""
TABLE = "".join(f'{number},\t"é"\n' for number in range(9000)) + "7," * 20_000 + "\n"


@pytest.fixture
def small(tmp_path: Path) -> Path:
    """A challenge whose codec copies a few bytes."""
    for side in ["compress", "decompress"]:
        (tmp_path / "src" / side).mkdir(parents=True)
        (tmp_path / "src" / side / "main.c").write_text(COPY)
    (tmp_path / "src/old.h").write_bytes(b"/* caf\xe9 */\nint x;\n")
    (tmp_path / "src/settings.h").write_text("#define UNUSED 0 /* tune 0..1 */\n")
    (tmp_path / "corpus").write_text("some text\n" * 100)
    subprocess.run([ARH, "init", tmp_path, "--corpus", tmp_path / "corpus"], check=True)
    rules = tmp_path / "autoresearch.toml"
    rules.write_text(rules.read_text().replace("gate = true", "gate = false"))
    return tmp_path


async def test_null_means_absent_for_every_argument(small: Path) -> None:
    given = {"show": {"id": 0}, "wait": {"id": 0}, "submit": {"note": "", "src": "src"}}
    async with agent_in(small) as agent:
        for tool in (await agent.session.list_tools()).tools:
            schema = tool.input_schema
            nulls = dict.fromkeys(schema.get("properties", {}))
            for name in set(nulls) - set(schema.get("required", [])):
                assert "null" in schema["properties"][name]["type"], (tool.name, name)
            if tool.name != "cancel":
                await agent.text(tool.name, **{**nulls, **given.get(tool.name, {})})


async def test_explain_and_tune_answer_as_their_verbs_do(small: Path) -> None:
    async with agent_in(small) as agent:
        explained = await agent.json("explain", by=["token"])
        assert explained["tables"][0]["rows"][0]["archive_bytes"] == 800
        assert explained == verb(small, "explain", "--by", "token")
        tuned = await agent.json("tune", names=["UNUSED"], seconds=600)
        assert (tuned["runs"], tuned["constants"]) == (1, verb(small, "tune")["constants"])


async def test_text_that_is_not_utf8_is_edited_without_loss(small: Path) -> None:
    async with agent_in(small) as agent:
        text, remark = await agent.blocks("sources", path="src/old.h")
        assert "not UTF-8" in remark
        comment = text.splitlines()[-2]
        diff = f"--- a/src/old.h\n+++ b/src/old.h\n@@ -1,2 +1,2 @@\n {comment}\n-int x;\n+int y; {comment}\n"
        entry = await agent.json("submit", diff=diff, note="")
        verb(small, "checkout", str(entry["id"]), "--to", small / "edited")
        assert (small / "edited/old.h").read_bytes() == b"/* caf\xe9 */\nint y; /* caf\xe9 */\n"
        shown = await agent.json("show", id=entry["id"], diff=True)
        assert (await agent.json("submit", diff=shown["diff"], note=""))["id"] == entry["id"]


async def test_sources_and_a_diff_agree_on_a_stale_checkout(small: Path) -> None:
    (small / "src/old.h").write_text("int newer;\n")
    verb(small, "submit")
    verb(small, "checkout", "1", "--to", small / "src")
    async with agent_in(small) as agent:
        text, remark = await agent.blocks("sources")
        assert "int newer;" in text and "not the incumbent" in remark
        diff = "--- a/src/old.h\n+++ b/src/old.h\n@@ -1 +1 @@\n-int newer;\n+int newest;\n"
        assert (await agent.json("try", diff=diff))["looks"][0]["failure"] is None
        assert (await agent.json("submit", diff=diff, note=""))["base"] == 1
        await agent.json("submit", note="The folder itself")
        assert (await agent.text("sources")).startswith("Entry 0.")


async def test_long_sources_and_diffs_come_whole_in_pages(small: Path) -> None:
    (small / "src/table.txt").write_text(TABLE)
    verb(small, "submit")
    diff = verb(small, "show", "1", "--diff")["diff"]
    async with agent_in(small) as agent:
        assert "src/table.txt: " in await agent.text("sources", id=1)
        assert "".join(await agent.pages("sources", id=1, path="src/table.txt")).endswith("<==\n" + TABLE)
        assert (
            "".join(json.loads(page)["diff"] for page in await agent.pages("show", id=1, diff=True)) == diff
        )
        assert "".join(await agent.pages("show", id=1, field="diff")) == diff
        assert "offset" in await agent.text("sources", fails=True, offset=10**9)


async def test_a_long_history_and_a_long_trial_fit(small: Path) -> None:
    async with agent_in(small) as agent:
        for number in range(12):
            await agent.json("submit", diff=f"refused {number}", note="idea " * 790)
        page, remark = await agent.blocks("history")
        entries = json.loads(page)
        while more := re.search(r"`before` (\d+)", remark):
            page, *remarks = await agent.blocks("history", before=int(more[1]))
            entries += json.loads(page)
            remark = "".join(remarks)
        assert entries == verb(small, "log")

        noisy = 'for (int i = 0; i < 3000; i++) fputc(1, stderr); printf("%*s", PAD, ""); for'
        (small / "src/compress/main.c").write_text(COPY.replace("for", noisy))
        report, remark = await agent.blocks("try", defines=["PAD=3,1,2"], compress_only=True)
        assert [look["defines"] for look in json.loads(report)["looks"]] == [["PAD=1"], ["PAD=2"], ["PAD=3"]]
        assert "cut to fit" in remark


async def test_a_long_call_reports_progress_and_no_tool_reaches_the_open_world(small: Path) -> None:
    main = small / "src/compress/main.c"
    main.write_text("#include <unistd.h>\nint main(void) { sleep(3); return 1; }\n")
    heard = []

    async def listen(progress: float, total: float | None, message: str | None) -> None:
        heard.append(message)

    async with agent_in(small) as agent:
        await agent.session.call_tool("try", {}, progress_callback=listen)
        tools = (await agent.session.list_tools()).tools
    assert heard[0].startswith("`try` has worked for")
    assert all(tool.annotations.open_world_hint is False for tool in tools)

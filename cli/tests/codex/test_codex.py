"""The real Codex CLI, against a scripted model on loopback. `ARH` names the binary."""

import json
import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from codex_cli_bin import bundled_codex_path

ARH = Path(os.environ["ARH"])
REPOSITORY = Path(__file__).parents[3]
SETTINGS = """
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ apps = false, plugins = false }}
model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", wire_api = "responses" }}
"""


class Model(ThreadingHTTPServer):
    """Plays `script`, a generator that yields each tool call and is sent the call's output."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Responses)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = None
        self.requests = []
        self.failure = "the script did not reach its end"

    def next_item(self, request):
        self.requests.append(request)
        outputs = [item["output"] for item in request["input"] if item.get("type") == "function_call_output"]
        output = outputs[-1] if outputs else None
        if isinstance(output, list):
            output = "\n".join(part["text"] for part in output)
        try:
            call = self.script.send(output)
            return {"type": "function_call", "call_id": f"call-{len(self.requests)}", **call}
        except StopIteration:
            self.failure = None
        except AssertionError as failure:
            self.failure = failure
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done"}]}


class Responses(BaseHTTPRequestHandler):
    def do_POST(self):
        item = self.server.next_item(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "response", "usage": usage}},
        ]:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())


def shell(command, **options):
    """Gives the exit status and the output, once the command has ended."""
    output = said = yield {"name": "exec_command", "arguments": json.dumps({"cmd": command, **options})}
    while running := re.search(r"running with session ID (\d+)", output):
        poll = {"session_id": int(running[1]), "chars": "", "yield_time_ms": 10_000}
        output = yield {"name": "write_stdin", "arguments": json.dumps(poll)}
        said += output
    status = re.search(r"exited with code (\d+)", output)
    assert status, said
    return int(status[1]), said


def expect(status, words, command, **options):
    ended, said = yield from shell(command, **options)
    assert ended == status and words in said, said


def tool(name, **arguments):
    return (yield {"namespace": "mcp__arh", "name": name, "arguments": json.dumps(arguments)})


def submit_over_mcp(**change):
    said = yield from tool("submit", note="Over MCP", timeout_s=0, **change)
    entry = re.search(r'"id":\s*(\d+)', said)
    assert entry, said
    said = yield from tool("wait", id=int(entry[1]), timeout_s=280)
    assert re.search(r'"status":\s*"accepted"', said), said


@pytest.fixture
def model():
    with Model() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def challenge(tmp_path):
    """Its codec copies, but pads the archive with 3,000 bytes."""
    folder = tmp_path / "challenge"
    copy = "for (int c; (c = getchar()) != EOF;) putchar(c);"
    for side, first in [("compress", "putchar(0)"), ("decompress", "getchar()")]:
        (folder / "src" / side).mkdir(parents=True)
        (folder / "src" / side / "main.c").write_text(
            '#include <stdio.h>\n#include "pad.h"\n'
            f"int main(void) {{ for (int i = 0; i < PAD; i++) {first}; {copy} }}\n"
        )
    (folder / "src/common").mkdir()
    (folder / "src/common/pad.h").write_text("#define PAD 3000\n")
    (tmp_path / "corpus").write_text("some text\n" * 1000)
    subprocess.run([ARH, "init", folder, "--corpus", tmp_path / "corpus"], check=True)
    rules = folder / "autoresearch.toml"
    rules.write_text(rules.read_text().replace("gate = true", "gate = false"))
    return folder


@pytest.fixture
def environment(tmp_path, model):
    """Whatever else Codex might ask for goes to the scripted model too, as its proxy."""
    home = tmp_path / "codex"
    home.mkdir()
    (home / "config.toml").write_text(SETTINGS.format(url=model.url))
    proxies = {"http_proxy": model.url, "https_proxy": model.url, "no_proxy": "127.0.0.1"}
    kept = {
        name: os.environ[name] for name in os.environ if name == "HOME" or name.startswith(("ARH_", "XDG_"))
    }
    path = f"{bundled_codex_path().parent}:/usr/bin:/bin"
    return {**kept, **proxies, "PATH": path, "CODEX_HOME": str(home)}


def test_a_turn_tries_submits_waits_and_uses_mcp_while_confined(model, challenge, environment):
    def script():
        yield from expect(0, "Entry 0", "git log --oneline")
        yield from expect(0, "-500", "sed -i s/3000/2500/ src/common/pad.h && arh try")
        yield from expect(4, "entry 1", "arh submit --no-wait -m 'In a shell'")
        yield from expect(0, "accepted", "arh wait 1", tty=True)
        yield from expect(2, "owner's token", "arh review 1 approve -m Mine")
        yield from expect(1, "Permission denied", f"cat {challenge}/.arh/ledger.db")
        yield from expect(0, "", "sed -i s/2500/2000/ src/common/pad.h")
        said = yield from tool("try")
        assert re.search(r'"archive_delta":\s*-500', said), said
        yield from submit_over_mcp()
        yield from expect(0, "", "sed -i s/2000/1500/ src/common/pad.h")

    model.script = script()
    words = [ARH, "-C", challenge, "loop", "--count", "1", "--timeout", "10m", "--agent", "codex", "--json"]
    report = json.loads(subprocess.run(words, env=environment, stdout=subprocess.PIPE, check=False).stdout)
    (turn,) = report["turns"]
    assert model.failure is None, Path(turn["log"]).read_text()
    first_request = json.dumps(model.requests[0]["input"])
    assert "Make the compressor" in first_request and "It lasts for one turn" in first_request
    assert [(entry["author"], entry["note"], entry["gain"]) for entry in report["gains"]] == [
        ("codex-1", note, 500) for note in ["In a shell", "Over MCP", "Done"]
    ]
    assert (turn["command"], turn["tokens"], turn["cost_usd"]) == (
        "finished",
        110 * len(model.requests),
        None,
    )


def test_the_manuals_settings_let_codex_submit_unasked(model, challenge, environment):
    manual = (REPOSITORY / "docs/agents.md").read_text()
    settings = re.search(r"```toml\n(\[mcp_servers.arh\].*?)```", manual, re.DOTALL)[1]
    with (Path(environment["CODEX_HOME"]) / "config.toml").open("a") as config:
        config.write(settings.replace("/path/to/challenge", str(challenge)))
    (challenge / "src/common/pad.h").write_text("#define PAD 2500\n")
    model.script = submit_over_mcp()
    environment |= {"PATH": f"{ARH.parent}:{environment['PATH']}", "ARH_AUTHOR": "ada"}
    words = ["codex", "exec", "--skip-git-repo-check", "Submit it"]
    subprocess.run(words, cwd=challenge, env=environment, stdin=subprocess.DEVNULL, check=True, timeout=600)
    assert model.failure is None
    shown = subprocess.run([ARH, "-C", challenge, "show", "1", "--json"], capture_output=True, check=True)
    assert json.loads(shown.stdout)["author"] == "ada"

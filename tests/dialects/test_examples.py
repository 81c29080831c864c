"""Runs the examples in docs/guides/clients.md."""

import json
import os
import re
import shlex
import sys
import tomllib
from pathlib import Path

from mcp import StdioServerParameters

from tests.fixtures.dialects import COLLECTION, connected
from tests.fixtures.model import run

PAGE = (Path(__file__).parents[2] / "docs/guides/clients.md").read_text()
BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
PROGRAM = """\
emit([{"n": n, "source": "https://red.example/1", "quote": "herons"} for n in range(1200)])
finish("Counted [" + search("1 herons")[0]["url"] + "].")"""


def test_the_python_examples_run_in_order(either_host, monkeypatch, capsys):
    monkeypatch.setenv("SAC_API_URL", either_host.url)
    monkeypatch.setenv("SAC_API_KEY", either_host.reader)
    either_host.model.script(otherwise=run(PROGRAM))
    names = {}
    for language, text in BLOCKS:
        if language == "python":
            exec(text, names)
    printed = capsys.readouterr().out.splitlines()
    expected = {"['wildlife']", "Red note 1 https://red.example/1", "1200 rows", "completed 1200"}
    assert expected | {"notes: 3"} <= set(printed)
    assert [result.url[-1] for result in names["found"].results] == ["2", "3"]
    assert names["narrowed"].status == "completed"


def settings(language, text):
    """Each server that a block sets up, in the shape of the JSON files."""
    if language == "sh":
        return [_added(shlex.split(line)) for line in text.splitlines()]
    [servers] = {"json": json.loads, "toml": tomllib.loads}[language](text).values()
    return list(servers.values())


def _added(words):
    match words:
        case ["claude", "mcp", "add", _, "--", command, *arguments]:
            return {"command": command, "args": arguments}
        case ["claude", "mcp", "add", "--transport", "http", _, url, "--header", header]:
            return {"url": url, "headers": dict([header.split(": ")])}
    raise AssertionError(words)


def test_each_hosts_setting_connects(serve_host):
    host, servers = serve_host, {}
    for language, text in BLOCKS:
        if language != "python":
            filled = re.sub(r"\bKEY\b", host.key, text.replace("https://STACK", host.url))
            for server in settings(language, filled):
                server.pop("type", None)
                servers[json.dumps(server, sort_keys=True)] = server
    assert len(servers) == 4
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for server in servers.values():
        if "command" in server:
            place = server.get("env", {"SAC_HOME": str(host.home)})
            given = server | {"env": os.environ | place | {"PATH": path}}
            session = connected(StdioServerParameters(**given))
        else:
            assert server["url"] == f"{host.url}/mcp"
            key = {"SAC_API_KEY": host.key}.get(server.get("bearer_token_env_var"), "none")
            session = host.mcp(key, default_headers=server.get("headers"))
        with session as tools:
            assert tools("run", code="count()", collection=COLLECTION)["output"].strip() == "8"

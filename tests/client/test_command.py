import csv
import json
import os
import signal
import subprocess
import sys
import time

import httpx2
import pytest

from tests.fixtures.api import EMIT_ALL
from tests.fixtures.model import Fail, passes_the_check, run

SAC = [sys.executable, "-m", "sac"]


def test_help_loads_no_heavy_library():
    done = subprocess.run([sys.executable, "-X", "importtime", *SAC[1:], "-h"], capture_output=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert done.returncode == 0 and "click" in loaded
    heavy = {
        "rich",
        "openai",
        "boto3",
        "httpx2",
        "werkzeug",
        "opensearchpy",
        "pydantic_monty",
        "mcp",
    }
    assert not heavy & loaded


def test_search_prints_hits_or_json(sac, served):
    assert "Blue note 2" in sac("search", "otters").out
    found = sac(
        "search", "river", "-k", 5, "--where", "number=2", "--site", "red.example", "--json"
    )
    assert [hit["id"] for hit in found.json["results"]] == ["red-2"]


def test_ask_shows_programs_on_stderr_and_one_json_value_on_stdout(sac, served):
    served.model.script(run(f"print('looking')\n{EMIT_ALL}"), "Six: https://red.example/1")
    said = sac("ask", "Which?", "--json", "--out", "rows.CSV", **served.model.environment)
    assert (said.status, len(said.json["rows"])) == (0, 6)
    assert "print('looking')" in said.err and "│ looking" in said.err and "tokens" in said.err
    with open("rows.CSV", newline="") as file:  # noqa: PTH123
        assert [row["id"] for row in csv.DictReader(file)] == [r["id"] for r in said.json["rows"]]


def test_continue_follows_up_the_latest_run_in_its_collection(sac, served):
    served.put([{"id": "a", "text": "alone"}], "other")
    served.model.script(run("kept = count()"), "One.", run("print(kept + 41)"), "Yes.")
    assert sac("ask", "More?", "--continue", **served.environment).status == 1
    sac("ask", "How many?", "--collection", "other", **served.environment)
    said = sac("ask", "Plus 41?", "--continue", **served.environment)
    assert "│ 42" in said.err and "No document backs this answer" in said.err


def test_docs_are_ingested_and_asked_about_alone(sac, served, tmp_path):
    (tmp_path / "my notes").mkdir()
    (tmp_path / "my notes" / "a.md").write_text("# Wren\nA wren sang.")
    served.model.script(run(EMIT_ALL), "A wren.")
    said = sac("ask", "Who?", "--docs", "my notes", "--json", **served.model.environment)
    assert (said.status, said.json["row_count"]) == (0, 1)


def test_a_program_saved_over_docs_reads_them_again_when_it_is_run(sac, served, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "a.md").write_text("# Wren\nA wren sang.")
    served.model.script(run(EMIT_ALL), "A wren.")
    asked = sac("ask", "Who?", "--docs", "notes", "--save", "birds", **served.model.environment)
    (tmp_path / "notes" / "b.md").write_text("# Rook\nA rook called.")
    said = sac("run", "birds", "--diff", "--json")
    [added] = said.json["findings"]["diff"]["added"]
    assert (asked.status, said.status, added["source"][-4:]) == (0, 0, "b.md")


def test_a_budget_that_runs_out_exits_1_and_the_run_can_be_resumed(sac, served):
    served.model.script(run(EMIT_ALL), otherwise=run("1"))
    said = sac("ask", "Q", "--max-steps", 1, "--json", **served.environment)
    assert (said.status, said.json["status"], said.json["row_count"]) == (1, "incomplete", 6)
    served.model.script("Six.")
    resumed = sac("runs", "resume", said.json["id"], "--max-steps", 5, **served.environment)
    assert resumed.status == 0 and "Six." in resumed.out


def test_run_takes_params_and_its_runs_can_be_listed_exported_and_deleted(sac, served, tmp_path):
    (tmp_path / "p.py").write_text(f"print(params)\n{EMIT_ALL}")
    said = sac("run", "p.py", "--param", "n=5", "--param", "id=007", "--param", "v=3.10")
    assert "{'n': 5, 'id': '007', 'v': '3.10'}" in said.out and "blue-3" in said.out
    [listed] = sac("runs", "--json").json["runs"]
    assert listed["id"] in sac("runs").out and listed["id"] in sac("audit").out
    sac("runs", "show", listed["id"], "--out", "rows.jsonl")
    assert len((tmp_path / "rows.jsonl").read_text().splitlines()) == 6
    assert sac("runs", "delete", listed["id"]).status == 0
    assert sac("runs", "show", listed["id"]).status == 1


def test_a_failed_run_leaves_an_earlier_file_alone(sac, served, tmp_path):
    (tmp_path / "p.py").write_text("1 / 0")
    (tmp_path / "rows.json").write_text("[1]")
    said = sac("run", "p.py", "--out", "rows.json")
    assert said.status == 1 and "ZeroDivisionError" in said.err
    assert (tmp_path / "rows.json").read_text() == "[1]"


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["serch"], 2, "No such command"),
        (["search"], 2, "QUERY"),
        (["search", "a", "--collection", "absent"], 1, "sac ingest"),
        (["search", "a", "--after", "soon"], 2, "takes a date"),
        (["ask", "Q", "--out", "rows.pdf"], 2, ".csv"),
        (["ask", "Q", "--out", "absent/rows.csv"], 2, "no folder"),
        (["run", "absent.py"], 2, "Cannot read"),
        (["run", "a.py", "--param", "n"], 2, "NAME=VALUE"),
        (["keys", "create", "--expires", "soon"], 2, "30d"),
        (["runs", "show", "../keys"], 2, "not a name"),
    ],
)
def test_an_error_is_one_line_with_its_status(sac, served, arguments, status, words):
    said = sac(*arguments, "--json")
    assert (said.status, len(said.err.splitlines())) == (status, 1)
    assert words in said.err and words in said.json["error"]["message"]


def test_ask_without_a_model_says_how_to_set_one(sac):
    said = sac("ask", "Q")
    assert all(name in said.err for name in ("OpenAI", "Anthropic", "Bedrock", "Ollama"))


def test_control_codes_and_markup_in_documents_stay_text(sac, served, tmp_path):
    hostile = "\x1b]0;x\x07\x1b[2J\x9b\u202e[bold]wren[/red]"
    served.put([{"id": "a", "title": hostile, "text": hostile}], "odd")
    code = (
        f'print({hostile!r})\nemit([{{{hostile!r}: {hostile!r}, "source": "a", "quote": "wren"}}])'
    )
    served.model.script(run(f"{code} # {hostile}"), hostile)
    for arguments in (["search", "wren"], ["search", "wren", "--json"], ["ask", hostile]):
        said = sac(*arguments, "--collection", "odd", **served.environment)
        assert "[bold]wren[/red]" in said.out
        assert not set("\x1b\x07\x9b\u202e") & set(said.out + said.err + sac("runs").out)


def test_a_key_made_by_the_command_sees_only_its_documents(sac, served):
    made = sac("keys", "create", "--collection", "default", "--where", "number=2", "--json").json
    hits = served.post("/v1/search", {"query": "river"}, key=made["key"]).json()["results"]
    assert {hit["id"] for hit in hits} == {"red-2", "blue-2"}
    sac("keys", "revoke", made["id"])
    assert "revoked" in sac("keys").out


def test_collections_are_made_shown_and_deleted(sac, served):
    sac("collections", "create", "new")
    assert "new" in sac("collections").out and "red.example" in sac("collections", "show").out
    assert sac("collections", "delete", "new").status == 0
    assert [each["name"] for each in sac("collections", "--json").json["collections"]] == [
        "default"
    ]


def test_an_index_of_ones_own_is_attached_and_detached(sac, opensearch_url, index_prefix):
    theirs = f"{opensearch_url}/{index_prefix}x.theirs"
    record = {"headline": "Wren", "body": "A wren sang by the river all day.", "secret": "s"}
    httpx2.put(f"{theirs}/_doc/1?refresh=true", json=record, timeout=60).raise_for_status()
    index = {"SAC_INDEX_URL": opensearch_url, "SAC_INDEX_PREFIX": f"{index_prefix}ours-"}
    attach = ["collections", "attach", "news", "--index", f"{index_prefix}x.*", "--text", "body"]
    assert "Would attach" in sac(*attach, "--dry-run", **index).out
    assert sac("search", "wren", "--collection", "news", **index).status == 1
    sac(*attach, "--title", "headline", **index)
    assert "1. Wren" in sac("search", "wren", "--collection", "news", **index).out
    assert sac("collections", "delete", "news", **index).status == 0
    assert httpx2.get(f"{theirs}/_count").json()["count"] == 1


def test_doctor_says_what_is_wrong(sac, served):
    def statuses(**environment):
        said = sac("doctor", "--json", **environment)
        return said.status, {each["name"]: each["status"] for each in said.json["checks"]}

    served.model.script(otherwise=passes_the_check)
    assert statuses(**served.environment) == (0, {"key": "ok", "index": "ok", "model": "ok"})
    served.model.script(otherwise=Fail(401, "Wrong key"))
    assert statuses(**served.environment) == (1, {"key": "ok", "index": "ok", "model": "failed"})
    assert statuses()[1]["model"] == "warning"
    assert statuses(SAC_API_URL=served.url, SAC_API_KEY="wrong") == (1, {"key": "failed"})


def test_serve_makes_a_key_and_refuses_a_port_in_use(sac, served):
    assert "Try --port" in sac("serve", "--port", served.url.rpartition(":")[2]).err
    with subprocess.Popen(
        [*SAC, "serve", "--port", "0", "--json"], stdout=subprocess.PIPE
    ) as server:
        try:
            told = json.loads(b"".join(server.stdout.readline() for _ in range(4)))
            said = sac("search", "otters", SAC_API_URL=told["url"], SAC_API_KEY=told["key"])
            assert "Blue note" in said.out
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def test_ctrl_c_cancels_the_run_and_says_how_to_go_on(sac, served):
    served.model.script(run(EMIT_ALL), otherwise=run("1", delay=0.5))
    environ = {**os.environ, **served.model.environment}
    with subprocess.Popen([*SAC, "ask", "Q"], env=environ, stderr=subprocess.PIPE) as asking:
        while len(served.model.requests) < 2 and asking.poll() is None:
            time.sleep(0.02)
        asking.send_signal(signal.SIGINT)
        told = asking.stderr.read().decode()
    [found] = sac("runs", "--json").json["runs"]
    assert (asking.returncode, found["status"], found["row_count"]) == (1, "cancelled", 6)
    assert f"sac runs resume {found['id']}" in told and "Traceback" not in told


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["the command", "as a terminal does"])
def test_ctrl_c_during_a_step_keeps_its_rows(sac, served, tmp_path, send):
    (tmp_path / "p.py").write_text(f"import time\n{EMIT_ALL}\ntime.sleep(100)")
    # The first sleep of any length shows that the rows have been emitted.
    starter = (
        "from sac.__main__ import main\n"
        "from sac_sandbox.process.interpreter import Interpreter as I\n"
        "sleep = I.sleep\n"
        "I.sleep = lambda self, n: (n and print(flush=True), sleep(self, n))\n"
        "main()"
    )
    command = [sys.executable, "-c", starter, "run", tmp_path / "p.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as running:
        running.stdout.readline()
        send(running.pid, signal.SIGINT)
    [found] = sac("runs", "--json").json["runs"]
    assert (running.returncode, found["status"], found["row_count"]) == (1, "cancelled", 6)


def test_ctrl_c_while_the_command_loads_gives_one_line():
    starter = (
        "import sys\n"
        "def interrupt(event, arguments):\n"
        "    if event == 'import' and arguments[0] == 'msgspec': raise KeyboardInterrupt\n"
        "sys.addaudithook(interrupt)\n"
        "from sac.__main__ import main\n"
        "main()"
    )
    done = subprocess.run([sys.executable, "-c", starter, "runs"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.strip()) == (1, "error: Interrupted.")


def test_text_that_the_terminal_cannot_encode_is_escaped(served, tmp_path):
    (tmp_path / "p.py").write_text("print('café')", "utf-8")
    environment = {**os.environ, **served.environment, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*SAC, "run", tmp_path / "p.py"], env=environment, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"caf\\xe9\n")

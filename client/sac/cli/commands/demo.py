import os
import shlex
import shutil
import sys
from pathlib import Path

import click

from sac import terminal
from sac.cli import options, run_report
from sac.client import Client
from sac_api.schemas import Collection, Run
from sac_sdk.errors import Invalid, NotFound

COLLECTION = "sac-demo"
QUESTION = (
    "Which AWS API operations does the documentation warn cannot be undone? "
    "Give a row for each, with its service, operation and warning."
)
PROGRAM = Path(__file__).parents[2] / "demo" / "irreversible.py"


@click.command("demo")
@click.option("--saved", is_flag=True, help="Run the saved program even if a model is set up.")
@options.out
@options.as_json
def command(saved: bool, out: Path | None, as_json: bool) -> None:
    """Answer a wide question over AWS's API documentation, which is already on this machine."""
    client = options.connect(COLLECTION)
    terminal.note(f"{_prepare(client):,} AWS API operations are in the collection {COLLECTION}.")
    terminal.note(f"\n{QUESTION}\n", "bold")
    live = None if saved else _ask(client)
    run = live or _replay(client, "" if saved else "No model is set up. ")
    run_report.show(run, as_json=as_json, out=out)
    _suggest(has_model=bool(live))
    sys.exit(0 if run.status == "completed" else 1)


def _prepare(client: Client) -> int:
    """Ingest the documents, unless an earlier demo has."""
    from sac.demo.documents import documents, service_files

    with terminal.progress() as bars:
        files = bars.track(service_files(), description="Reading botocore's API data")
        found = list({each.url: each for file in files for each in documents(file)}.values())
        try:
            held = client.api.call("GET", f"/v1/collections/{COLLECTION}", kind=Collection)
        except NotFound:
            held = None
        if held is None or (held.documents or 0) < len(found):
            starts = bars.track(range(0, len(found), 2_000), description="Indexing")
            for start in starts:
                client.ingest(*found[start : start + 2_000])
    return len(found)


def _ask(client: Client) -> Run | None:
    """None if there is no model, which for a hosted stack only the stack knows."""
    from sac_agent.models.settings import SET_UP

    try:
        with run_report.watching() as watch:
            return client.ask(QUESTION, watch=watch)
    except Invalid as error:
        if str(error) != SET_UP:
            raise
    return None


def _replay(client: Client, reason: str) -> Run:
    terminal.note(f"{reason}This runs a saved, model-written program, for no tokens:\n", "yellow")
    terminal.print_code(PROGRAM.read_text(), stderr=True)
    with run_report.watching() as watch:
        return client.run(PROGRAM, watch=watch)


def _suggest(*, has_model: bool) -> None:
    sac = _invocation()
    lines = [
        f'{sac} search "rotate a key" --collection {COLLECTION}',
        f"{sac} demo --saved --out irreversible.csv",
        *([] if has_model else ["export OPENAI_API_KEY=...  # for other models: sac doctor"]),
        f'{sac} ask "Which operations state a limit per second?" --collection {COLLECTION}',
        f'{sac} ask "What is this about?" --docs FOLDER',
        f"{sac} serve",
    ]
    terminal.note("\nNext:", "bold")
    terminal.note("\n".join(f"  {line}" for line in lines), None)


def _invocation() -> str:
    """How to call this command from the user's own shell, whose PATH `uv run` has added to."""
    script = Path(sys.executable).with_name("sac")
    if shutil.which("sac") and "UV_RUN_RECURSION_DEPTH" not in os.environ:
        return "sac"
    if not script.exists():
        return shlex.join([sys.executable, "-m", "sac"])
    here = Path.cwd()
    return shlex.quote(str(script.relative_to(here) if script.is_relative_to(here) else script))

"""Runs one labelled task through the real engine, sandbox and index, and scores it."""

import json
import sys
import tempfile
from functools import cache, partial

from benchmarks.reading.labelled import Corpus, LabelReader, Server
from sac_agent.engine import Engine
from sac_agent.hosts.threads import Threads
from sac_agent.models import ModelSettings, model_from
from sac_agent.reading import table
from sac_agent.run import Budget, Request
from sac_agent.runs.budget import Ceilings
from sac_agent.stores.folder import FolderStore
from sac_sandbox.local import LocalSandbox
from sac_sdk.filters import View
from sac_sdk.index.sqlite import SqliteIndex

AMPLE = 10**9


@cache
def _worker(folder):
    """Cutting and counting the passages gives the same for every task, so it is done once."""
    made, make = {}, table.Passages

    def passages(texts, first):
        key = (first, *(text.digest for text in texts))
        if key not in made:
            made.clear()
            made[key] = make(texts, first)
        return made[key]

    table.Passages = passages
    return Corpus(folder), Server()


def _run(folder, index, reader, code, params, max_tokens=AMPLE):
    """A run with an empty cache: its rows, its coverage and its tokens."""
    _, server = _worker(folder)
    server.reader = reader
    environment = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "none", "SAC_MODEL": "labels"}
    with tempfile.TemporaryDirectory() as home:
        engine = Engine(
            store=FolderStore(home),
            sandbox=LocalSandbox(SqliteIndex(index)),
            model=model_from(ModelSettings.from_environment(environment)),
            host=Threads(),
            ceilings=Ceilings(max_tokens=AMPLE),
        )
        budget = Budget(max_tokens=max_tokens)
        request = Request(view=View("labelled"), code=code, params=params, budget=budget)
        run = engine.wait(engine.start(request).id, 3_600)
        if run.status != "completed" and not (max_tokens < AMPLE and "max_tokens" in run.error):
            raise RuntimeError(f"{params}: the run is {run.status}. {run.error}")
        return engine.rows(run), next(iter(run.coverage), None), run.usage.total_tokens


def _scored(label, documents, rows, coverage, spent):
    wanted = {documents[one["id"]].get("url") or one["id"] for one in label["positives"]}
    given = {row["source"] for row in rows}
    # A reading that its budget refused has found nothing, and claims nothing.
    most = coverage.found + coverage.missing_high if coverage else 0
    return {
        "recall": len(given & wanted) / len(wanted),
        "precision": len(given & wanted) / len(given) if given else 1,
        "low": coverage.found / most if most else float(bool(coverage)),
        "tokens": spent,
    }


def measure(folder, index, arm, label):
    corpus, _ = _worker(folder)
    reader = LabelReader(corpus, label, *((0.1, 0.01) if arm == "noisy" else ()))
    run, scored = partial(_run, folder, index, reader), partial(_scored, label, corpus.documents)
    name, question = label.get("category", label["id"]), label["description"]
    condition = f"{name}: {question}".lstrip(": ")
    if arm == "bargain":
        from benchmarks.reading.peer import bargain

        kept, spent = bargain(corpus, reader, condition)
        rows = [{"source": corpus.documents[one].get("url") or one} for one in kept]
        result = scored(rows, None, spent)
    elif arm == "review":
        rows, *rest = run("emit(review(params))", {name: question})
        result = scored([row for row in rows if row[name] is not None], *rest)
    else:
        code = "emit(find(params['condition'], read=params['read']))"
        params = {
            "condition": condition,
            "read": "all" if arm == "everything" else None,
        }
        result = scored(*run(code, params))
        if arm != "everything":
            result["cut"] = scored(*run(code, params, max(1, result["tokens"] // 5)))
    print(arm, label["id"], json.dumps(result), file=sys.stderr, flush=True)
    return result

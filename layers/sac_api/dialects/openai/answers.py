"""A run's result, as OpenAI's replies carry it."""

from typing import Any

from sac_agent.run import Run
from sac_agent.runs import citations
from sac_api.http.routing import ApiCall
from sac_api.runs import views


def text(run: Run) -> str:
    """Many callers read only the text, so it says when it is not the whole answer."""
    stopped = {"incomplete": f"(Incomplete. {run.error})", "cancelled": "(Cancelled.)"}
    return "\n\n".join(filter(None, [run.answer, stopped.get(run.status)]))


def cited(run: Run) -> list[dict[str, Any]]:
    """Each place where the answer cites a document."""
    titles = citations.Retrieved({citation.url: citation.title for citation in run.citations})
    return [
        {"url": one.url, "title": one.title, "start_index": at.start(), "end_index": at.end()}
        for at in citations.REFERENCE.finditer(run.answer or "")
        for one in citations.check(at[0], titles, "").citations
    ]


def rows(call: ApiCall, run: Run) -> dict[str, Any]:
    """The fields that we add to a reply: the first page of rows, and the way to the rest."""
    shown = views.present(call, run)
    return {
        "rows": shown.rows,
        "evidence": shown.evidence,
        "row_count": shown.row_count,
        "rows_cursor": shown.cursor,
        "rows_url": f"{call.request.root}/v1/runs/{run.id}/rows",
    }


def out_of_tokens(run: Run) -> bool:
    return run.status == "incomplete" and "max_tokens" in (run.error or "")

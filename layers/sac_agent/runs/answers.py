"""Checks an answer: its quotations are in the documents, and someone has read what it cites."""

import re
from collections import defaultdict
from typing import NamedTuple

import msgspec

from sac_agent.models.conversation import ModelTurn
from sac_agent.run import Citation
from sac_agent.runs import citations, ledger, traffic
from sac_agent.runs.claim import Claim
from sac_sandbox.port import Sandbox
from sac_sdk.evidence.quotes import Source
from sac_sdk.evidence.support import PASSAGE, Support, passage_with, words_of
from sac_sdk.rows import Row, sources_of
from sac_sdk.text import clip, lines

QUOTATION_WORDS = 3  # fewer in quotation marks are a term or a name
QUOTATION = re.compile(
    r"```.*?```|`[^`\n]*`"  # code, in which quotation marks mean something else
    r'|(?<![A-Za-z0-9])"(?=\S)([^"]{1,2000})"|“([^“”]{1,2000})”|„([^„“”]{1,2000})[“”]'
    r"|«([^«»]{1,2000})»|「([^「」]{1,2000})」|^> ?(?![\"“„« ])([^\n]{1,2000})",
    re.DOTALL | re.MULTILINE,
)
PROBLEMS = (
    "The answer cites what the run did not retrieve: {}.",
    "The answer cites what nobody has read: {}.",
    "The answer quotes words that are not in its sources: {}.",
)
ADVICE = "Cite only documents whose text you have seen, and quote only a cited one's exact words."


class Checked(NamedTuple):
    answer: str  # with a mark after each part that failed
    citations: list[Citation]
    problem: str | None


def check(claim: Claim, root: Claim, sandbox: Sandbox, answer: str) -> Checked:
    """`root` is the run itself, or a branch's parent."""
    gathered, turns = ledger.total(claim), claim.state.transcript.turns
    shown = _shown(claim)
    view = claim.run.request.view
    retrieved = citations.Retrieved(gathered.retrieved, view)
    cited = citations.check(answer, retrieved, shown).citations
    sources = [citation.url for citation in cited]
    rows = gathered.rows if cited or turns else []
    # Given code may put what it likes in quotation marks.
    quotations = _quotations_to_find(claim, answer, rows, sources) if turns else []
    if quotations and not sources:
        sources = [one for one in gathered.retrieved if view.split(one)[1] in shown]
    said, quoted_by_rows = _said_of(answer, retrieved), _quotes_by_source(rows)
    asked = {one: said[one] for one in sources if quotations or one not in quoted_by_rows}
    found: dict[str, Support] = {}
    if asked:
        arguments: dict[str, object] = {"said": asked, "quotations": quotations, "shown": shown}
        arguments["traffic"] = traffic.encoded(root, claim)
        reply = sandbox.query(view, "support", arguments)
        found = msgspec.convert(reply, dict[str, Support])

    typed = "\n".join(_typed(turn) for turn in turns if isinstance(turn, ModelTurn))
    backed = {
        one.url: _backed(one, found.get(one.url), quoted_by_rows.get(one.url), said[one.url], typed)
        for one in cited
    }
    unread = {source for source, citation in backed.items() if citation is None}
    invented = [one for one in quotations if not any(one in s.quoted for s in found.values())]
    marked = QUOTATION.sub(lambda m: m[0] + citations.MARK * (_words(m) in invented), answer)
    marked, _, unknown, unread_cited = citations.check(marked, retrieved, shown, unread)
    faults = unknown, unread_cited, [repr(clip(one, 80)) for one in invented]
    problems = [
        problem.format(", ".join(items[:5]))
        for problem, items in zip(PROBLEMS, faults, strict=True)
        if items
    ]
    kept = list(filter(None, backed.values()))
    for citation in kept:
        citation.collection, citation.url = view.split(citation.url)
    return Checked(marked, kept, " ".join(problems) or None)


def _backed(
    cited: Citation, found: Support | None, row_quotes: list[str] | None, said: str, typed: str
) -> Citation | None:
    """The citation with its passage, or None if nobody has read the document."""
    url, title = cited.url, cited.title
    if found and found.quoted:
        return Citation(url, title, next(iter(found.quoted.values())), "quotation")
    if row_quotes is not None:
        words = set(words_of(said))
        best = max(row_quotes, key=lambda one: len(words.intersection(words_of(one))), default="")
        return Citation(url, title, best[:PASSAGE] or None, "row")
    if found is None:  # a file of records, or a document that has gone since
        return cited
    if found.shown is not None:
        return Citation(url, title, found.shown or None, "shown")
    if re.search(rf"{re.escape(url)}(?!\w)", typed):
        return None
    return Citation(url, title, found.closest, "program")


def _shown(claim: Claim) -> str:
    """The steps have outputs that a full context has shortened. An objection is not reading."""
    shown = claim.state.transcript.shown_to_model()
    if claim.state.transcript.context_was_full:
        shown = lines(shown, *(step.output for step in claim.run.steps))
    return "\n".join(line for line in shown.split("\n") if not line.endswith(ADVICE))


def _typed(turn: ModelTurn) -> str:
    return lines(turn.text, *(call.arguments for call in turn.calls))


def _words(match: re.Match[str]) -> str:
    return next(filter(None, match.groups()), "")


def _quotations_to_find(claim: Claim, answer: str, rows: list[Row], cited: list[str]) -> list[str]:
    """Not those of the question's own words or, where nothing is cited, of the rows' quotes."""
    every = dict.fromkeys(map(_words, QUOTATION.finditer(answer)))
    quotations = [one for one in every if len(words_of(one)) >= QUOTATION_WORDS]
    if not quotations:
        return []
    request = claim.run.request
    asked = Source(lines(request.question, request.instructions).casefold())
    quotes = (quote for row in rows if not cited for quote in row.get("quote") or [])
    in_rows, nothing = Source("\n\0\n".join(map(str, quotes))), Source("")
    return [
        one
        for one in quotations
        if not (passage_with(one.casefold(), asked, nothing) or passage_with(one, in_rows, nothing))
    ]


def _said_of(answer: str, retrieved: citations.Retrieved) -> defaultdict[str, str]:
    """For each source, the words that lead up to its citations."""
    said: defaultdict[str, str] = defaultdict(str)
    words, end = "", 0
    for match in citations.REFERENCE.finditer(answer):
        if words_of(between := answer[end : match.start()]):
            words = between[-PASSAGE:]
        end = match.end()
        for source in citations.sources_in(match, retrieved):
            said[source] += f"{words}\n"
    return said


def _quotes_by_source(rows: list[Row]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for row in rows:
        # The strategies that ask for no quotes give rows that nothing has checked.
        for source in sources_of(row) if "unquoted" in row else []:
            found.setdefault(source, []).extend(row.get("quote") or [])
    return found

"""What the model is told of the SDK: a short guide, and each function's reference on request."""

from typing import Any

from sac_sdk.errors import Invalid
from sac_sdk.host.arguments import brief, suggest
from sac_sdk.registry import FUNCTIONS

SANDBOX = """\
Programs are sandboxed Python (re, json, collections, datetime; no files or network). \
Variables persist. You see only what is printed, up to 8,000 characters. These are \
preloaded; a doc is a dict: id, url, site, title, published (ISO date or None), text, and its \
fields."""
FILTERS = """\
filters: site, exclude_site, url_prefix (each one or a list), phrase, after (inclusive), \
before (exclusive), where={"field": value or [values] or {"gte": x}}"""
EXAMPLE = """\
rows = []
for d in scan(site="acme.example", after="2024-01-01"):
    if m := re.search(r"The (\\w+) (frays|leaks).*", d["text"]):
        rows.append({"part": m[1].title(), "source": d["url"], "quote": m[0]})
emit(rows, key="part")"""
# Only for a collection that its card calls prose.
PROSE = """\
These documents are prose, which says one thing in many ways: keywords and patterns can miss half \
of it. They are enough only for an exact name, code or phrase, or for one fact. For "which", \
"every" or "how many", use find(), with no query to narrow it; for values by document, review():
rows = find("The trip was called off because of the weather.")
emit(rows); finish(f"{len(rows)} trips were.")
emit(review({"guests": ("How many came?", int), "left": ("When did they set out?", "date")}))
A condition is what one passage would show; keep the user's own words and exceptions. For what \
documents lack, or facts far apart, review() and compare in code. docs=hits or rows narrows \
either. Each condition or column costs about 4% of a large collection, so word it once and try no \
variants; the same call again is free. Coverage is added to your answer: say "all" only if the \
rest were read whole."""
# Only for a collection whose card shows at least this many documents.
LARGE_COLLECTION = 50_000
LARGE = """\
This collection is too large to scan() whole. Where count() is over 20,000, use map_docs(function, \
query=None, **filters): it calls function(doc) on every match, in parallel, and returns the \
results that are not None. The function may emit; changes to outer variables are lost:
def fault(d):
    if m := re.search(r"The (\\w+) (frays|leaks).*", d["text"]):
        emit({"part": m[1], "source": d["url"] or d["id"], "quote": m[0]})
        return m[2]
print(Counter(map_docs(fault, after="2024")))"""
WEB_FILTERS = """\
filters: site, exclude_site, url_prefix (each one or a list), after (inclusive), before \
(exclusive)"""
WEB_EXAMPLE = EXAMPLE.replace(
    'scan(site="acme.example", after="2024-01-01")',
    'web_fetch(fuse(web_search(["cable recall", "battery recall"], site="acme.example")))',
)


def guide(*, web: bool = False, collection: bool = True) -> str:
    """It is sent again with every turn, so it describes some functions and only names the rest."""
    absent = {"Web": not web, "Retrieve": not collection}
    functions = [function for function in FUNCTIONS.values() if not absent.get(function.stage)]
    described = [
        f"{function.usage(function.guide_omits)}: {function.gist}"
        for function in functions
        if function.guide_omits is not None
    ]
    others = [one.name for one in functions if one.guide_omits is None and one.name != "help"]
    more = f'help("name") explains these, and {", ".join(others)}.'
    filters, example = (FILTERS, EXAMPLE) if collection else (WEB_FILTERS, WEB_EXAMPLE)
    return "\n".join([SANDBOX, *described, filters, more, "Example:", example])


def several(collections: list[str]) -> str:
    """What a run over several collections is told besides."""
    first = collections[0]
    return (
        f'Retrieving functions cover all {len(collections)} collections; collection="{first}" (or '
        "a list) narrows them, as a filter. Each doc has `collection`, an id that starts with it "
        f'("{first}:ID"), and `cite_as`: give that as a row\'s source, and cite it.'
    )


def reference(name: Any = None) -> str:
    if name is None:
        return "\n".join(f"{one.usage()}: {one.gist}" for one in FUNCTIONS.values())
    name = getattr(name, "__name__", name)
    if not isinstance(name, str):
        raise Invalid('give the name as a string: help("scan").')
    if name == "filters":
        return FILTERS
    if name not in FUNCTIONS:
        raise Invalid(f"no SDK function {brief(name)}. {suggest(name, FUNCTIONS)}")
    function = FUNCTIONS[name]
    return f"{function.usage()}: {function.gist}\n{function.details}\n{function.example}"

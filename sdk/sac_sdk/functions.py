"""Every SDK function: its signature, its documentation and how it is served.

A docstring's first paragraph is the function's line in the model's guide. The rest is its
reference, and the code after "Example:" runs as a test.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NoReturn, TypedDict, TypeVar, Unpack

from sac_sdk.pure import shaping, structure
from sac_sdk.registry import FilterKeywords, sdk_function

Record = dict[str, Any]
Documents = Sequence[Record | str] | Record | str
Mode = Literal["keyword", "semantic", "hybrid"]
Item = TypeVar("Item")
Result = TypeVar("Result")

READ_SCOPE = ("query", "docs", "read")

params: dict[str, Any] = {}


class SearchKeywords(FilterKeywords, total=False):
    k: int
    mode: Mode | None
    sort: str | None


class WebFilterKeywords(TypedDict, total=False):
    site: str | list[str] | None
    exclude_site: str | list[str] | None
    url_prefix: str | list[str] | None
    after: str | None
    before: str | None


def _needs_sandbox(name: str) -> NoReturn:
    raise RuntimeError(
        f"{name}() works only inside a program. Run this file with `sac run FILE`, "
        "or call it on `sac.Client().sdk()`."
    )


@sdk_function("Retrieve", host="calls:search", guide_omits=("mode", "sort"))
def search(
    query: str,
    k: int = 10,
    mode: Mode | None = None,
    sort: str | None = None,
    **filters: Unpack[FilterKeywords],
) -> list[Record]:
    """best hits: no text, but score, snippet

    Ranks on any word of the query, which is plain text with no operators. `mode` is "keyword",
    "semantic" or "hybrid"; the default is hybrid if the collection has vectors, else keyword.
    `sort` orders keyword matches by a field, or by "-field" to descend.

    Example:
        for hit in search("battery overheats", k=3, site="acme.example"):
            print(hit["url"], hit["snippet"])
    """
    _needs_sandbox("search")


@sdk_function("Retrieve", host="calls:search_many")
def search_many(
    queries: Sequence[str | dict[str, Any]], **shared: Unpack[SearchKeywords]
) -> list[list[Record]]:
    """a list of hits per query

    Runs the searches in one round trip. A query is a string, or a dict of `search`'s arguments,
    which override the shared ones.

    Example:
        lists = search_many(["battery", {"query": "hinge", "after": "2024-01-01"}], k=5)
        print([len(hits) for hits in lists])
    """
    _needs_sandbox("search_many")


@sdk_function("Retrieve", host="calls:scan", guide_omits=("limit", "sort"))
def scan(
    query: str | None = None,
    limit: int | None = None,
    sort: str | None = None,
    **filters: Unpack[FilterKeywords],
) -> list[Record]:
    """every doc with all the query's words

    Gives whole documents, ordered by `sort` (a field, or "-field") and then by id. A `limit` that
    cuts is noted in the output. Past a step's budget of documents or text it refuses, with the
    count.

    Example:
        docs = scan(site="acme.example", after="2024-01-01", sort="-published")
        print(len(docs), docs[0]["title"])
    """
    _needs_sandbox("scan")


@sdk_function("Retrieve", host="calls:fetch", guide_omits=("collection",))
def fetch(docs: Documents, collection: str | list[str] | None = None) -> list[Record]:
    """whole docs for hits or URLs

    Takes hits, ids or URLs, and gives a list in the same order. Any that is not found is left
    out and noted in the output. In a run over several collections, an id or URL that two of them
    have needs `collection`, or the form "COLLECTION:ID".

    Example:
        print(fetch(search("battery", k=1))[0]["text"])
    """
    _needs_sandbox("fetch")


@sdk_function("Retrieve", host="calls:count", guide_omits=())
def count(query: str | None = None, **filters: Unpack[FilterKeywords]) -> int:
    """exact

    The number of documents that have all the query's words and pass the filters.

    Example:
        print(count("battery", after="2024-01-01", before="2025-01-01"))
    """
    _needs_sandbox("count")


@sdk_function("Retrieve", host="calls:facets", guide_omits=())
def facets(
    field: str, query: str | None = None, **filters: Unpack[FilterKeywords]
) -> dict[Any, int]:
    """{value: count}

    Exact counts of the matches by a field. Dates go by "published:year" or "published:month".
    The key None counts documents with no value.

    Example:
        print(facets("site"), facets("published:year", "battery"))
    """
    _needs_sandbox("facets")


@sdk_function("Retrieve", host="calls:sample", guide_omits=("n", "query"))
def sample(n: int = 3, query: str | None = None, **filters: Unpack[FilterKeywords]) -> None:
    """prints the distinct page layouts

    Groups a spread of the matches by structure, and prints one document from each of the `n`
    largest groups. Lines are exact, but "…" marks text that was left out.

    Example:
        sample(site="acme.example")
    """
    _needs_sandbox("sample")


@sdk_function("Web", host="web:web_search", pauses=True, guide_omits=())
def web_search(
    query: str | Sequence[str | dict[str, Any]], k: int = 10, **filters: Unpack[WebFilterKeywords]
) -> list[Any]:
    """ranked hits from the web: no text, but snippet. A list of queries (strings, or dicts of these
    arguments) runs in parallel, and gives a list of hits for each

    Needs `--web`. The filters are site, exclude_site, url_prefix, after and before. A query that
    fails gives no hits, is named in the output, and makes the run incomplete. A row may quote a
    hit's snippet, and its evidence then says that the page was not seen.

    Example:
        for hit in web_search("battery overheats", k=3, site="acme.example"):
            print(hit["url"], hit["snippet"])
    """
    _needs_sandbox("web_search")


@sdk_function("Web", host="web:web_fetch", pauses=True, guide_omits=())
def web_fetch(docs: Documents) -> list[Record]:
    """whole docs, with links, for web hits or URLs, in parallel; pass all at once. Pages that fail
    are left out, and named

    Needs `--web`. Gives one document for each distinct URL, in order. Its `id` is the URL that was
    asked for, its `url` is where that led, and `fetched` is when. The run keeps each page, and
    fetches none twice. A page that is gone (404 or 410) is only noted; any other failure makes the
    run incomplete. Beside a collection, a URL must come whole from a hit, a page, a document or
    the question.

    Example:
        for doc in web_fetch(web_search("battery overheats", k=2)):
            print(doc["url"], doc["fetched"], len(doc["text"]))
    """
    _needs_sandbox("web_fetch")


filter_docs = sdk_function("Shape")(shaping.filter_docs)
grep = sdk_function("Shape")(shaping.grep)
dedupe = sdk_function("Shape")(shaping.dedupe)
fuse = sdk_function("Shape")(shaping.fuse)


@sdk_function("Shape", host="calls:rerank")
def rerank(query: str, items: Sequence[Record | str], k: int = 10) -> list[Any]:
    """the best items

    Orders hits, documents, passages or strings by their own title and text (or snippet), with
    BM25 or, where one is set up, a cross-encoder. Dicts come back with a new `score`.

    Example:
        best = rerank("fire risk while charging", scan(site="acme.example"), k=1)
        print(best[0]["title"])
    """
    _needs_sandbox("rerank")


@sdk_function("Shape", host="calls:passages", guide_omits=())
def passages(query: str, docs: Documents, k: int = 5) -> list[Record]:
    """best parts of docs or hits: [{source, text}]

    Each passage is an exact part of its document, so it can be quoted. It also has `title`,
    `heading` (the nearest above it) and `score`. Hits, ids and URLs are fetched first.

    Example:
        print(render(passages("which firmware fixes it", search("battery"), k=2)))
    """
    _needs_sandbox("passages")


sections = sdk_function("Shape", guide_omits=())(structure.sections)
fields = sdk_function("Shape", guide_omits=())(structure.fields)
tables = sdk_function("Shape", guide_omits=())(structure.tables)
render = sdk_function("Shape")(shaping.render)


@sdk_function("Think", host="reading:find", pauses=True, spends_tokens=True, guide_omits=READ_SCOPE)
def find(
    condition: str,
    query: Documents | None = None,
    docs: Documents | None = None,
    read: Literal["all"] | None = None,
    **filters: Unpack[FilterKeywords],
) -> list[Record]:
    """[{source, quote}] to emit; a model finds the docs that say it, in any words

    It reads the likeliest passages first, learns from its answers, and stops when the finds
    thin out. The output says how much was read and how many documents were probably missed. A
    small scope is read whole, as any is with read="all". The scope is the documents with all the
    words of `query` that pass the filters, or else `docs`. Nothing is read twice.

    Example:
        emit(find("The product can catch fire or overheat.", site="acme.example"))
    """
    _needs_sandbox("find")


@sdk_function(
    "Think", host="reading:review", pauses=True, spends_tokens=True, guide_omits=READ_SCOPE
)
def review(
    columns: dict[str, Any],
    query: Documents | None = None,
    docs: Documents | None = None,
    read: Literal["all"] | None = None,
    **filters: Unpack[FilterKeywords],
) -> list[Record]:
    """a row per doc to emit, read likewise; columns={"name": "question" or ("question", type)}

    A type is str, int, float, bool, "date", list or a list of choices. Each column is read as
    `find` reads, in the same scope. A row has the values, `source`, and in `quote` each column's
    own: {"text", "start"}, or for a value of None {"state": "not_stated"} if the whole document
    was read and {"state": "not_found"} if only a part was.

    Example:
        columns = {"hazard": "What can go wrong?", "units": ("How many were sold?", int)}
        emit(review(columns, site="acme.example"))
    """
    _needs_sandbox("review")


@sdk_function("Think", host="extract:extract", pauses=True, spends_tokens=True, guide_omits=())
def extract(docs: Documents, instruction: str, schema: dict[str, Any]) -> list[Record]:
    """[{source, data, error}]; a model reads each doc (costly); schema={"name": "description"}

    Makes one structured model call per document, in parallel, on the run's token budget. `schema`
    is {"name": "description"}, {"name": int}, {"name": ["description"]} for a list, or a JSON
    Schema of an object that does not refer to itself. A named value that the document lacks is
    None. Pass passages, or {"source": ..., "text": ...}, to have only a part read. To emit the
    results, ask for a quote.

    Example:
        schema = {"hazard": "what can go wrong", "quote": "the exact sentence that says so"}
        for found in extract(search("battery", k=2), "Find the hazard.", schema):
            print(found["source"], found["data"] or found["error"])
    """
    _needs_sandbox("extract")


@sdk_function("Fan out", host="calls:parallel", pauses=True, guide_omits=())
def parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result | None]:
    """results in order; only return values and emitted rows leave a branch

    Calls the function on each item, each in a fork of the program, for no tokens. It must return
    plain data; changes to outer variables are lost. A failed item's result is None, and its error
    is in the output. Inside a branch it runs in series.

    Example:
        print(parallel(lambda site: count(site=site), ["acme.example", "bolt.example"]))
    """
    _needs_sandbox("parallel")


@sdk_function("Fan out", host="mapping:map_docs", pauses=True)
def map_docs(
    function: Callable[[Record], Result | None],
    query: str | None = None,
    **filters: Unpack[FilterKeywords],
) -> list[Result]:
    """calls function(doc) on every match, however many; returns the results that are not None

    The matches are those of scan(). Forks of the program each read a slice of them, a page at a
    time, so the collection is never in memory. The function may emit, and must return plain data;
    changes to outer variables are lost. A document that raises gives no result and no rows, and is
    named in the output. Inside a branch it runs in series, within the limits of scan().

    Example:
        def fault(doc):
            if m := re.search(r"The (\\w+) (frays|leaks).*", doc["text"]):
                emit({"part": m[1], "source": doc["url"], "quote": m[0]})
                return doc["site"]


        print(Counter(map_docs(fault)))
    """
    _needs_sandbox("map_docs")


@sdk_function("Fan out", host="calls:delegate", pauses=True, spends_tokens=True)
def delegate(questions: Sequence[str] | str) -> list[Record]:
    """[{status, answer, rows}], an agent per question (costly)

    Each agent sees only its question and the collection, and spends a share of the run's budget.
    Its rows come to the program, not the user: emit those to keep. It is refused inside a branch.

    Example:
        for result in delegate(["Which Acme products were recalled?"]):
            emit(result["rows"])
    """
    _needs_sandbox("delegate")


@sdk_function("Deliver", host="calls:emit", guide_omits=())
def emit(
    rows: Sequence[Any] | dict[Any, Any],
    key: Sequence[str] | str | None = None,
    replace: bool = False,
) -> Record:
    """gives rows to the user and prints a report. Row: your columns, source (url), quote (exact
    text of the source, a list of such, or {column: text}; None if the values are None (not stated)
    or source is a list (computed)). One row is kept per key (columns); replace drops earlier
    rows

    A row is accepted only if `source` is the URL or id of a document in scope and each quote is in
    its text or title as a reader sees it: white space, typography and Markdown aside. With
    {column: quote}, each value is checked against its own quote. For text that occurs more than
    once, give {"text": text, "start": offset} as the quote, or give the row its `page`.

    For a scanned or fetched document that lacks a value: {"fixed": None, "source": url, "quote":
    None}. For a total: {"total": 12, "source": [url, ...], "quote": None}.

    The host adds `unquoted`, the columns whose values are not in their quotes, and for a paged
    source the first quote's `page`. Rows add up over calls; of rows with one key, the later wins.
    Returns {accepted, rejected, reasons, sample}.

    Example:
        rows = []
        for doc in scan(site="acme.example"):
            fixed = fields(doc)["Fixed in"]
            rows.append({"fixed": fixed, "source": doc["url"], "quote": fixed})
        emit(rows, key="source")
    """
    _needs_sandbox("emit")


@sdk_function("Deliver", host="calls:finish", guide_omits=())
def finish(answer: str) -> None:
    """ends the run with this answer, unless the step fails or a row is rejected

    The program goes on to its end, and the last call wins.

    Example:
        finish(f"There are {count(site='acme.example')} notices.")
    """
    _needs_sandbox("finish")


@sdk_function("Learn", host="calls:help")
def help(name: Any = None) -> None:
    """prints a function's reference

    With no name, lists the functions.

    Example:
        help("dedupe")
    """
    from sac_sdk.prompt.guide import reference

    print(reference(name))

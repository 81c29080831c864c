"""An untidy index that this product did not make."""

import json

import pytest

from sac_sdk.documents import Document
from sac_sdk.errors import Conflict, Invalid, NotFound, TooLarge
from sac_sdk.filters import Filters, View
from sac_sdk.host import queries
from sac_sdk.index.opening import open_view
from sac_sdk.index.opensearch import OpenSearchIndex
from sac_sdk.index.opensearch.attached import attached_reader
from sac_sdk.index.port import Attachment, Query
from sac_sdk.prompt.card import cache_cards_in

PROPERTIES = {
    "created_at": {"type": "date", "format": "epoch_second||dd/MM/yyyy"},
    "notes": {"type": "text"},
    "views": {"type": "long"},
    "comments": {"type": "nested", "properties": {"by": {"type": "keyword"}}},
    "place": {"type": "geo_point"},
}
OLD = {
    "1": {
        "headline": "Printer jams",
        "body": ["The printer jams daily.", "Error E-42 shows."],
        "link": "https://help.example.org:8443/1",
        "created_at": "31/12/2023",
        "author": {"name": "Ann Lee"},
        "tags": ["office", "paper"],
        "views": "5",
        "comments": [{"by": "bo"}, {"by": "bo"}, {"by": "cy"}],
        "team": "red",
        "notes": "hush",
    },
    "2": {"body": "A printer and a scanner.", "author.name": "Bo", "team": "blue", "id": "theirs"},
}
NEW = {
    "1": {
        "headline": "Scanner",
        "body": "The scanner is fine.",
        "link": "https://other.example/1",
        "created_at": 1717200000,
        "tags": "office",
        "views": 50,
        "team": "red",
        "author": {"name": "Cy"},
    }
}


@pytest.fixture(scope="module")
def theirs(cluster):
    """An alias over two indexes, one of them on two shards."""
    alias = f"{cluster.prefix}tickets"
    for name, documents, shards in (("old", OLD, 2), ("new", NEW, 1)):
        body = {
            "settings": {"number_of_shards": shards},
            "mappings": {"properties": PROPERTIES},
            "aliases": {alias: {}},
        }
        cluster.indices.create(index=f"{alias}-{name}", body=body)
        for id, source in documents.items():
            cluster.index(index=f"{alias}-{name}", id=id, body=source, refresh=True)
    return alias


@pytest.fixture(scope="module")
def ours(opensearch_url, cluster):
    return OpenSearchIndex(opensearch_url, prefix=f"{cluster.prefix}sac-", timeout=60)


@pytest.fixture(scope="module")
def tickets(ours, theirs):
    ours.attach("tickets", Attachment(index=theirs))
    return ours.open(View("tickets"))


def short(records):
    return [record["id"].rpartition("-")[2] for record in records]


def test_text_title_url_and_date_are_proposed_and_flags_override(ours, theirs):
    proposed = ours.propose(Attachment(index=theirs))
    assert (proposed.text, proposed.title) == (["body"], "headline")
    assert (proposed.url, proposed.date) == ("link", "created_at")
    assert ours.propose(proposed) == proposed
    given = ours.propose(Attachment(index=theirs, text=["notes"], title="author.name", url=""))
    assert (given.text, given.title, given.url) == (["notes"], "author.name", "")


def test_beside_a_collection_of_ours_its_hits_take_turns(ours, tickets):
    ours.put("manuals", [Document(id=str(n), text="printer " * n) for n in (1, 2, 3)])
    several = open_view(ours, View.of(["manuals", "tickets"], []))
    [hits] = several.search([Query(text="printer", limit=4)])
    assert [hit["collection"] for hit in hits] == ["manuals", "tickets"] * 2
    assert several.fetch([hits[1]["id"]])[0]["id"] == hits[1]["id"]
    dated = several.scan(Query(sort="-published", limit=2))
    assert [one["title"] for one in dated] == ["Scanner", "Printer jams"]
    assert several.facets("team", Query()) == {"red": 2, "blue": 1, None: 3}
    ours.drop("manuals")


def test_a_document_becomes_a_record(tickets, theirs):
    by_url, by_id = tickets.fetch([OLD["1"]["link"], f"{theirs}-old/2"])
    assert by_url == {
        **{"id": f"{theirs}-old/1", "url": OLD["1"]["link"], "site": "help.example.org"},
        **{"title": "Printer jams", "published": "2023-12-31", "first_seen": None, "changed": None},
        **{"author.name": "Ann Lee", "tags": ["office", "paper"], "views": 5, "team": "red"},
        **{"comments.by": ["bo", "bo", "cy"], "notes": "hush"},
        "text": "The printer jams daily.\n\nError E-42 shows.",
    }
    assert [by_id[f] for f in ("url", "title", "author.name", "id_")] == [None, "", "Bo", "theirs"]


@pytest.mark.parametrize(
    ("text", "filters", "expected"),
    [
        ("printer scanner", {}, ["old/2"]),
        ('E-42 "', {}, ["old/1"]),
        (None, {"phrase": "scanner is"}, ["new/1"]),
        (None, {"site": "example.org"}, ["old/1"]),
        (None, {"exclude_site": "example.org", "url_prefix": "other.example/"}, ["new/1"]),
        (None, {"after": "2024"}, ["new/1"]),
        (None, {"where": {"published": None, "site": None}}, ["old/2"]),
        (None, {"where": {"author.name": "Ann Lee", "views": {"lt": 10}}}, ["old/1"]),
        (None, {"where": {"comments.by": "cy"}}, ["old/1"]),
        (None, {"where": {"comments.by": None, "tags": "office"}}, ["new/1"]),
    ],
    ids=str,
)
def test_filters_work_on_their_mapping(tickets, text, filters, expected):
    query = Query(text=text, filters=Filters(**filters))
    assert (short(tickets.scan(query)), tickets.count(query)) == (expected, len(expected))


def test_search_sort_and_facets_work_on_their_mapping(tickets):
    ranked, by_views = tickets.search([Query(text="printer jams"), Query(sort="-views")])
    assert (short(ranked), short(by_views)) == (["old/1", "old/2"], ["new/1", "old/1", "old/2"])
    assert "printer jams" in ranked[0]["snippet"]
    assert {
        f: tickets.facets(f, Query()) for f in ("tags", "comments.by", "published", "site")
    } == {
        "tags": {"office": 2, "paper": 1, None: 1},
        "comments.by": {"bo": 1, "cy": 1, None: 2},
        "published": {"2023": 1, "2024": 1, None: 1},
        "site": {"help.example.org": 1, "other.example": 1, None: 1},
    }
    with pytest.raises(Invalid, match="no keyword sub-field"):
        tickets.facets("notes", Query())


def test_the_card_and_the_list_of_documents_work_on_it(ours, tickets):
    assert "help.example.org" in queries.answer(ours, View("tickets"), "card", {})
    assert "Printer jams" in str(queries.answer(ours, View("tickets"), "documents", {}))


def test_the_card_of_a_live_index_is_kept_between_processes_for_a_while(
    ours, cluster, opensearch_url, tmp_path, monkeypatch
):
    def card_after_one_more():
        cluster.index(index=name, body={"message": "hello there"}, refresh=True)
        index = OpenSearchIndex(opensearch_url, prefix=f"{cluster.prefix}sac-", timeout=60)
        cache_cards_in(index, tmp_path)
        return queries.answer(index, View("live"), "card", {})

    name = f"{cluster.prefix}live"
    cluster.index(index=name, body={"message": "hello there"}, refresh=True)
    ours.attach("live", Attachment(index=name))
    monkeypatch.setattr(attached_reader, "REVISION_SECONDS", 10**12)
    assert "2 documents" in card_after_one_more()
    assert "2 documents" in card_after_one_more()
    monkeypatch.setattr(attached_reader, "REVISION_SECONDS", 1)
    assert "4 documents" in card_after_one_more()


def test_nothing_beyond_the_allow_list_is_seen(ours, theirs):
    ours.attach("allowed", Attachment(index=theirs, text=["body"], fields=["author"]))
    collection = ours.open(View("allowed"))
    assert collection.info().fields == {"author.name": "keyword"}
    seen = json.dumps([*collection.scan(Query()), collection.search([Query(text="printer")])])
    assert not any(hidden in seen for hidden in ("hush", "red", "https", "Printer"))
    with pytest.raises(Invalid):
        collection.count(Query(filters=Filters(where={"team": "red"})))
    with pytest.raises(Invalid):
        ours.open(View("allowed", [Filters(where={"team": None})])).count(Query())


def test_a_scope_holds_and_its_scores_owe_nothing_to_other_documents(
    ours, theirs, tickets, cluster
):
    def seen():
        red = ours.open(View("tickets", [Filters(where={"team": "red"})]))
        found = red.search([Query(text="printer scanner jams")])[0]
        return found, red.info().fields, red.fetch([f"{theirs}-old/2"])

    before = seen()
    assert (short(before[0]), "id_" in before[1], before[2]) == (["old/1", "new/1"], False, [None])
    cluster.index(index=f"{theirs}-new", id="x", body={"body": "scanner jams"}, refresh=True)
    assert seen() == before
    cluster.delete(index=f"{theirs}-new", id="x", refresh=True)


def test_their_template_ranks_and_the_query_stays_text(ours, theirs, cluster):
    text = {"query_string": {"query": "{{q}}", "default_field": "body"}}
    ranking = {
        "function_score": {"query": text, "field_value_factor": {"field": "views", "missing": 0}}
    }
    cluster.put_script(
        id=theirs, body={"script": {"lang": "mustache", "source": {"query": ranking}}}
    )
    ours.attach("ranked", Attachment(index=theirs, template=theirs))
    cluster.delete_script(id=theirs)
    found = ours.open(View("ranked")).search(
        [Query(text='printer "scanner AND'), Query(text="notes:hush")]
    )
    assert [short(hits) for hits in found] == [["new/1", "old/1", "old/2"], []]


def test_a_scan_counts_first_has_time_outs_and_releases_its_context(
    proxy, cluster, theirs, tickets, monkeypatch
):
    def open_contexts():
        return cluster.indices.stats(index=theirs)["_all"]["total"]["search"]["open_contexts"]

    collection = OpenSearchIndex(proxy.url, prefix=f"{cluster.prefix}sac-").open(View("tickets"))
    monkeypatch.setattr(attached_reader, "_PAGE", 1)
    assert short(collection.scan(Query(sort="published"))) == ["old/1", "new/1", "old/2"]
    abandoned = collection.scan(Query())
    next(abandoned)
    assert open_contexts()
    del abandoned
    assert not open_contexts()
    assert all(b'"timeout"' in r.body for r in proxy.requests if theirs in r.path)
    monkeypatch.setattr(attached_reader, "MAX_ATTACHED_SCAN", 2)
    with pytest.raises(TooLarge, match="3 documents match"):
        next(collection.scan(Query()))


@pytest.mark.parametrize("page", [2, 6, 100])
def test_a_sorted_scan_gives_each_document_once_while_they_are_edited(
    proxy, cluster, ours, monkeypatch, page
):
    name = f"{cluster.prefix}edited{page}"

    def write(numbers, sign):
        lines = [({"index": {"_id": n}}, {"body": "x", "views": sign * n}) for n in numbers]
        cluster.bulk(index=name, body=[line for pair in lines for line in pair], refresh=True)

    write(range(1, 7), 1)
    ours.attach(f"edited{page}", Attachment(index=name))
    collection = OpenSearchIndex(proxy.url, prefix=f"{cluster.prefix}sac-").open(
        View(f"edited{page}")
    )
    collection.info()
    edits = iter([([9], -1), (range(1, 7), -1), (range(1, 7), 2)])  # the first, after the count

    def edit(request):
        reply = request.forward()
        if change := next(edits, None):
            write(*change)
        return reply

    proxy.hook = edit
    monkeypatch.setattr(attached_reader, "_PAGE", page)
    assert sorted(record["id"] for record in collection.scan(Query(sort="views"))) == [*"1234569"]


def test_it_is_read_only_and_dropping_only_detaches(ours, theirs, cluster):
    ours.attach("guest", Attachment(index=f"{theirs}-old"))
    assert ours.open(View("guest")).fetch(["2"])[0]["id"] == "2"
    assert "guest" in ours.names()
    for write in (lambda: ours.put("guest", []), lambda: ours.delete("guest", ["1"])):
        with pytest.raises(Conflict, match="read-only"):
            write()
    ours.drop("guest")
    assert cluster.count(index=theirs)["count"] == 3
    ours.put("guest", [Document(id="a", text="mine")])
    with pytest.raises(Conflict, match="documents of its own"):
        ours.attach("guest", Attachment(index=theirs))


def test_a_pattern_that_no_longer_matches_is_an_error(ours, cluster):
    name = f"{cluster.prefix}brief"
    cluster.index(index=name, body={"message": "hello there"}, refresh=True)
    ours.attach("brief", Attachment(index=f"{name}*"))
    cluster.indices.delete(index=name)
    with pytest.raises(NotFound, match="no longer there"):
        ours.open(View("brief")).count(Query())


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"index": "absent-index"}, NotFound, "No index or alias"),
        ({"index": "absent-index*"}, NotFound, "No index or alias"),
        ({"index": "*"}, Invalid, "takes in the collections"),
        ({"index": "a/_doc"}, Invalid, "not the name of an index"),
        ({"text": ["bodie"]}, Invalid, "no field 'bodie'. Fields: author.name, body"),
        ({"date": "views"}, Invalid, "must be a date field"),
        ({"fields": ["views", "author.name"]}, Invalid, "with --text"),
        ({"template": "absent"}, Invalid, "stored search template"),
    ],
    ids=str,
)
def test_a_wrong_attachment_is_told_why(ours, theirs, given, error, message):
    with pytest.raises(error, match=message):
        ours.propose(Attachment(**{"index": theirs, **given}))


def test_the_embedded_index_says_how_to_attach(sqlite_index):
    with pytest.raises(Invalid, match="set SAC_INDEX_URL"):
        sqlite_index.attach("c", Attachment(index="theirs"))

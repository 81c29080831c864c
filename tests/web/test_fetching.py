"""Fetching politely, and reading what comes, from sites on loopback."""

import gzip
import ssl

import pytest
import trustme

from sac_sdk.messages.web import unpacked
from sac_web import limits
from sac_web.local import LocalWeb
from sac_web.port import PageRequest
from tests.fixtures.ingest import pdf
from tests.fixtures.web import Answer, LoopbackWeb, redirect

A = "http://a.example"


def fetch(web, *urls):
    return LocalWeb.from_environment(web.environment()).fetch([PageRequest(url) for url in urls])


def test_robots_txt_is_read_once_and_obeyed_after_a_redirect_too(web):
    web.pages[f"{A}/robots.txt"] = Answer("User-agent: SearchAsCode\nDisallow: /private")
    web.pages |= {f"{A}/open": Answer("Hi."), "http://b.example/": redirect(f"{A}/private")}
    visits = fetch(web, f"{A}/open", f"{A}/private", "http://b.example/")
    assert [visit.result for visit in visits] == ["fetched", "refused", "refused"]
    assert sorted(url for url, *_ in web.fetched if A in url) == [f"{A}/open", f"{A}/robots.txt"]


def test_nothing_is_fetched_from_a_site_whose_robots_txt_is_broken(web):
    web.pages |= {f"{A}/robots.txt": Answer(status=501), f"{A}/": Answer("Hi.")}
    assert "robots.txt could not be read" in fetch(web, f"{A}/")[0].error
    assert web.asked_for() == []


def test_a_crawl_delay_spaces_the_requests(web):
    web.pages[f"{A}/robots.txt"] = Answer("User-agent: *\nCrawl-delay: 0.3")
    fetch(web, *(f"{A}/{n}" for n in range(3)))
    starts = sorted(began for *_, began in web.fetched)
    assert starts[-1] - starts[0] >= 0.6


def test_retry_after_is_waited_for(web):
    web.pages[f"{A}/"] = [Answer(status=429, headers={"Retry-After": 1}), Answer("Hi.")]
    assert fetch(web, f"{A}/")[0].result == "fetched"
    assert web.fetched[2][3] - web.fetched[1][3] >= 1


def test_a_site_that_asks_for_a_long_rest_gets_it_and_holds_up_no_other(web):
    web.page = lambda url: (
        Answer(status=429, headers={"Retry-After": 600})
        if url.startswith(f"{A}/p")
        else Answer("Hi.")
    )
    *resting, other = fetch(web, *(f"{A}/p{n}" for n in range(9)), "http://b.example/")
    assert all("asks to be left" in visit.error for visit in resting) and other.result == "fetched"
    assert len(web.asked_for()) <= limits.HOST_PAGES_AT_ONCE + 1


def test_no_cookie_is_kept(web):
    web.pages[f"{A}/"] = Answer(status=302, headers={"Location": "/next", "Set-Cookie": "a=1"})
    fetch(web, f"{A}/")
    assert [headers["Cookie"] for _, headers, *_ in web.fetched] == [None] * 3


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (
            Answer("<nav>Menu</nav><p>Café</p>".encode("cp1252"), type="text/html; charset=cp1252"),
            "Café",
        ),
        (Answer(gzip.compress(b"<p>Packed</p>"), headers={"Content-Encoding": "gzip"}), "Packed"),
        (Answer('[{"a": 1}, {"a": 2}]', type="application/json"), '[{"a": 1}, {"a": 2}]'),
        (Answer("<feed>x</feed>", type="application/atom+xml"), "<feed>x</feed>"),
        (
            Answer(
                pdf("BT /F 12 Tf 72 700 Td (Otters swim.) Tj ET"), type="application/octet-stream"
            ),
            "Otters swim.",
        ),
    ],
)
def test_a_page_is_read_by_the_reader_for_its_type(web, answer, text):
    web.pages[f"{A}/get"] = answer
    [visit] = fetch(web, f"{A}/get")
    assert unpacked(visit.document)["text"] == text


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Answer(b"%PDF-1.4 broken"), "damaged"),
        (Answer("<script>draw()</script>"), "no text"),
        (Answer(b"\0\1", type="video/mp4"), "video/mp4"),
        (Answer(b"not gzip", headers={"Content-Encoding": "gzip"}), "No answer"),
        (
            Answer(
                gzip.compress(bytes(limits.PAGE_BYTES + 1), 1), headers={"Content-Encoding": "gzip"}
            ),
            "larger",
        ),
        (Answer("Hi.", type="text/html; charset=nonsense"), None),
        (redirect("/bad"), "without end"),
        (redirect("http://[::"), "not a plain http"),
    ],
)
def test_a_bad_page_costs_only_itself(web, answer, words):
    web.pages |= {f"{A}/bad": answer, f"{A}/good": Answer("Hi.")}
    bad, good = fetch(web, f"{A}/bad", f"{A}/good")
    assert good.result == "fetched" and (words in bad.error if words else bad.document)


def test_a_certificate_must_be_that_of_the_host_that_was_asked_for(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("a.example").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    with LoopbackWeb(tls) as web:
        web.page = lambda url: Answer("Hi.")
        right, wrong = fetch(web, "https://a.example/", "https://b.example/")
    assert right.result == "fetched" and "certificate" in wrong.error

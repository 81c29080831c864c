"""Where `web_fetch` may connect. The resolver and the network are fakes: nothing is dialled."""

from ipaddress import IPv4Address, IPv6Address

import httpcore2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sac_sdk.errors import Invalid
from sac_web.guard import Guard, is_public
from sac_web.local import LocalWeb
from sac_web.port import PageRequest
from sac_web.settings import WebSettings

PUBLIC = "93.184.216.34"
SEARXNG = {"SAC_WEB": "searxng", "SAC_WEB_URL": "http://127.0.0.1:1"}
NOT_PUBLIC = [
    *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.169.254"),
    *("100.64.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1", "fd00:ec2::254"),
    *("::ffff:127.0.0.1", "::127.0.0.1", "64:ff9b::a00:1", "2002:7f00:1::", "ff0e::1"),
]


def reply(status=200, header="Content-Type: text/plain"):
    head = f"HTTP/1.1 {status} X\r\n{header}\r\nContent-Length: 2\r\nConnection: close"
    return f"{head}\r\n\r\nhi".encode()


class Network(httpcore2.AsyncNetworkBackend):
    """Gives each connection the next reply. `names` has each host's answers, of which the last
    stays; any other host resolves to itself, as an address does."""

    def __init__(self, *replies, names=None, **settings):
        self.replies, self.names, self.dialled = list(replies), names or {}, []
        settings = WebSettings.from_environment(SEARXNG | settings)
        self.web = LocalWeb(settings, Guard(settings, self.resolve, self))

    async def resolve(self, host):
        answers = self.names.get(host, [[host]])
        return answers.pop(0) if answers[1:] else answers[0]

    async def connect_tcp(self, host, port, *_, **__):
        self.dialled.append((host, port))
        return httpcore2.AsyncMockStream([self.replies.pop(0) if self.replies else reply()])

    def visit(self, url):
        return self.web.fetch([PageRequest(url)])[0]


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_an_address_that_is_not_public_is_refused_however_it_is_reached(address):
    names = {"a.example": [[address]], "both.example": [[PUBLIC, address]], "ok": [[PUBLIC]]}
    literal = f"http://[{address}]/" if ":" in address else f"http://{address}/"
    network = Network(reply(404), reply(302, f"Location: {literal}"), names=names)
    for url in ("http://ok/", literal, "https://a.example/", "http://both.example/"):
        assert network.visit(url).result == "refused"
    assert network.dialled == [(PUBLIC, 80)] * 2


def test_the_address_that_was_checked_is_the_one_that_is_dialled():
    network = Network(names={"a.example": [[PUBLIC], ["127.0.0.1"]]})
    assert network.visit("https://a.example/").result == "refused"
    assert network.dialled == [(PUBLIC, 443)]  # for robots.txt, before the name changed


def test_robots_txt_cannot_lead_to_a_private_address():
    network = Network(reply(301, "Location: http://10.0.0.1/"), names={"a.example": [[PUBLIC]]})
    assert network.visit("http://a.example/").result == "refused"
    assert network.dialled == [(PUBLIC, 80)]


@pytest.mark.parametrize(
    "url", ["file:///etc/hostname", "ftp://a.example/", "http://me:pw@a.example/", "a.example"]
)
def test_only_plain_http_and_https_are_fetched_before_a_redirect_or_after(url):
    moved = reply(302, f"Location: {url if ':' in url else 'gopher://a.example'}")
    network = Network(reply(404), moved, names={"a.example": [[PUBLIC]]})
    assert [network.visit(each).result for each in (url, "http://a.example/")] == ["refused"] * 2
    assert len(network.dialled) == 2


def test_the_operator_can_except_a_host_or_one_of_its_ports():
    names = {name: [["10.0.0.1"]] for name in ("wiki.corp", "git.corp", "sub.wiki.corp")}
    network = Network(names=names, SAC_WEB_ALLOW="Wiki.corp, git.corp:8080")
    hosts = ("wiki.corp", "git.corp:8080", "git.corp", "sub.wiki.corp", "10.0.0.1")
    results = [network.visit(f"http://{host}/").result for host in hosts]
    assert results == ["fetched"] * 2 + ["refused"] * 3


def test_the_operator_can_limit_the_domains_and_a_redirect_cannot_leave_them():
    names = {name: [[PUBLIC]] for name in ("www.a.example", "nota.example")}
    moved = reply(302, "Location: http://nota.example/")
    network = Network(reply(404), reply(), moved, names=names, SAC_WEB_DOMAINS="a.example")
    urls = ("http://www.a.example/", "http://www.a.example/out", "http://nota.example/")
    assert [network.visit(url).result for url in urls] == ["fetched", "refused", "refused"]
    assert len(network.dialled) == 3


@given(st.ip_addresses(v=4, network="10.0.0.0/8") | st.ip_addresses(v=4, network="127.0.0.0/8"))
def test_no_ipv6_spelling_makes_a_private_address_public(address):
    number = int(address)
    spellings = [
        number,
        0xFFFF << 32 | number,
        0x64FF9B << 96 | number,
        0x2002 << 112 | number << 80,
    ]
    assert not any(is_public(IPv6Address(each)) for each in spellings)
    assert is_public(IPv4Address(PUBLIC)) and is_public(IPv6Address("2606:2800:220:1::1"))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"SAC_WEB": "bing"}, "one of perplexity, brave, tavily, searxng"),
        ({"SAC_WEB": "brave"}, "Set SAC_WEB_KEY"),
        ({"SAC_WEB": "searxng"}, "Set SAC_WEB_URL"),
        ({"SAC_WEB": "brave", "SAC_WEB_KEY": "“key”"}, "Paste it again"),
        (SEARXNG | {"SAC_WEB_ALLOW": "10.0.0.0/8"}, "host or host:port"),
        (SEARXNG | {"SAC_WEB_DOMAINS": "a.example/docs"}, "takes hosts"),
        (SEARXNG | {"SAC_WEB_GATEWAY": "gateway"}, "one host:port"),
    ],
)
def test_a_wrong_setting_is_named(settings, words):
    with pytest.raises(Invalid, match=words):
        WebSettings.from_environment(settings)

"""Where a page's connection may go. The address that is checked is the one that is dialled."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import Any

import httpcore2
import httpx2

from sac_sdk.errors import Forbidden
from sac_web import limits
from sac_web.settings import WebSettings

Resolver = Callable[[str], Awaitable[list[str]]]
GLOBAL_UNICAST, NAT64 = IPv6Network("2000::/3"), IPv6Network("64:ff9b::/96")
CONNECT_SECONDS = 5  # for each of a host's addresses


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    if address in NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    tunnelled = address.sixtofour or address.teredo
    return address in GLOBAL_UNICAST and address.is_global and not tunnelled


async def look_up(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


class Guard(httpcore2.AsyncNetworkBackend):
    """Makes every connection for a page, so a redirect or a robots.txt is checked like the rest."""

    def __init__(
        self,
        settings: WebSettings,
        resolver: Resolver = look_up,
        network: httpcore2.AsyncNetworkBackend | None = None,
    ) -> None:
        self._settings, self._resolver = settings, resolver
        self._network = network or httpcore2.AnyIOBackend()

    async def connect_tcp(
        self, host: str, port: int, *_: Any, **__: Any
    ) -> httpcore2.AsyncNetworkStream:
        if self._settings.gateway:
            return await self._network.connect_tcp(*self._settings.gateway, CONNECT_SECONDS)
        try:
            addresses = list(dict.fromkeys(await self._resolver(host)))
        except (OSError, UnicodeError):
            addresses = []
        is_excepted = {host, f"{host}:{port}"} & set(self._settings.allowed)
        if not is_excepted and not all(is_public(ip_address(each)) for each in addresses):
            raise Forbidden(f"{host} is not a public address. SAC_WEB_ALLOW lists the exceptions.")
        failure: Exception = httpcore2.ConnectError(f"{host} is not a known host")
        for address in addresses:
            try:
                return await self._network.connect_tcp(address, port, CONNECT_SECONDS)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout) as error:
                failure = error
        raise failure


class GuardedTransport(httpx2.AsyncHTTPTransport):
    """It keeps no cookies, follows no redirect and uses no proxy."""

    def __init__(self, guard: Guard) -> None:
        # The base class takes no network backend, and holds nothing but this pool.
        self._pool = httpcore2.AsyncConnectionPool(
            ssl_context=httpx2.create_ssl_context(),
            max_connections=None,
            max_keepalive_connections=limits.PAGES_AT_ONCE * 4,
            keepalive_expiry=5,
            network_backend=guard,
        )

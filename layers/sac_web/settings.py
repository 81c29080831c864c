"""The operator's settings for the web."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from msgspec import Struct

from sac_sdk.errors import Invalid
from sac_sdk.filters import parse_filters
from sac_web.providers import PROVIDERS

SET_UP = (
    f"The web is not set up. Set SAC_WEB to one of {', '.join(PROVIDERS)}, with SAC_WEB_KEY or "
    "SAC_WEB_URL. A stack takes them as the parameters Web, WebApiKey and WebUrl."
)


class WebSettings(Struct, frozen=True, kw_only=True):
    provider: str
    url: str
    key: str = ""
    allowed: tuple[str, ...] = ()  # `host` or `host:port`, fetched though its address is private
    domains: tuple[str, ...] = ()  # if there are any, nothing outside them is fetched or shown
    gateway: tuple[str, int] | None = None  # where the connection for every page goes

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> "WebSettings":
        name = environ.get("SAC_WEB", "").strip().lower()
        if name not in PROVIDERS:
            raise Invalid(f"SAC_WEB is {name!r}. Set it to one of {', '.join(PROVIDERS)}.")
        provider, key = PROVIDERS[name], environ.get("SAC_WEB_KEY", "").strip()
        url = environ.get("SAC_WEB_URL", "").strip() or provider.url
        if not re.match(r"https?://[^/\s]", url):
            raise Invalid(f"Set SAC_WEB_URL to the address of {name}, as in https://example.org.")
        if provider.url and not key:
            raise Invalid(f"Set SAC_WEB_KEY to your key for {name}.")
        if not re.fullmatch(r"[ -~]*", key):
            raise Invalid("SAC_WEB_KEY holds characters that no key has. Paste it again.")
        gateway = [_host_and_port("SAC_WEB_GATEWAY", x) for x in _listed(environ, "GATEWAY")]
        allowed = [_host_and_port("SAC_WEB_ALLOW", x) for x in _listed(environ, "ALLOW")]
        if gateway[1:] or not all(port for _, port in gateway):
            raise Invalid("SAC_WEB_GATEWAY takes one host:port.")
        try:
            domains = parse_filters({"site": _listed(environ, "DOMAINS")}).site or []
        except Invalid:
            raise Invalid("SAC_WEB_DOMAINS takes hosts, as in example.org,example.com.") from None
        return cls(
            provider=name,
            url=url.rstrip("/"),
            key=key,
            allowed=tuple(f"{host}:{port}" if port else host for host, port in allowed),
            domains=tuple(domains),
            gateway=gateway[0] if gateway else None,
        )


def _listed(environ: Mapping[str, str], name: str) -> list[str]:
    return environ.get(f"SAC_WEB_{name}", "").replace(",", " ").split()


def _host_and_port(setting: str, entry: str) -> tuple[str, int]:
    """The port is 0 if there is none."""
    try:
        parts = urlsplit(entry if "://" in entry else f"//{entry}")
        if parts.hostname and "*" not in entry and not parts.path.strip("/"):
            return parts.hostname, parts.port or 0
    except ValueError:
        pass
    raise Invalid(f"{setting} takes a host or host:port, as in wiki.corp:8443, not {entry!r}.")

"""Which index to use, as the environment says."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from sac_sdk.errors import Invalid
from sac_sdk.filters import shown
from sac_sdk.index.port import PREFIX, TIMEOUT, Index


def home_from(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("SAC_HOME") or "~/.sac").expanduser()


class IndexSettings(Struct, kw_only=True):
    home: Path
    url: str | None = None
    user: str | None = None
    password: str | None = None
    ca: str | None = None
    auth: str | None = None
    region: str | None = None
    prefix: str = PREFIX
    timeout: float = TIMEOUT

    def __repr__(self) -> str:
        return "IndexSettings(...)"  # the URL too may hold a password

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> "IndexSettings":
        timeout = environ.get("SAC_INDEX_TIMEOUT") or str(TIMEOUT)
        if not timeout.replace(".", "", 1).isdecimal() or not float(timeout):
            raise Invalid(f"SAC_INDEX_TIMEOUT is a number of seconds, not {shown(timeout)}.")
        return cls(
            home=home_from(environ),
            url=environ.get("SAC_INDEX_URL", "").strip() or None,
            user=environ.get("SAC_INDEX_USER") or None,
            password=environ.get("SAC_INDEX_PASSWORD") or None,
            ca=environ.get("SAC_INDEX_CA") or None,
            auth=environ.get("SAC_INDEX_AUTH") or None,
            region=environ.get("AWS_REGION") or environ.get("AWS_DEFAULT_REGION"),
            prefix=environ.get("SAC_INDEX_PREFIX") or PREFIX,
            timeout=float(timeout),
        )


def index_from(settings: IndexSettings) -> Index:
    if not settings.url:
        from sac_sdk.index.sqlite import SqliteIndex

        return SqliteIndex(settings.home / "index.db")

    from sac_sdk.index.opensearch import OpenSearchIndex

    return OpenSearchIndex(
        settings.url,
        user=settings.user,
        password=settings.password,
        ca=settings.ca,
        auth=settings.auth,
        region=settings.region,
        prefix=settings.prefix,
        timeout=settings.timeout,
    )

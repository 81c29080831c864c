"""Serves the console as one reply.

A browser would fetch its modules all at once, and behind a gateway each would start a Lambda, of
which a new account may run only ten. So the files are joined here, on the first request.
"""

import base64
import hashlib
import posixpath
import re
from functools import cache
from pathlib import Path

from sac_api.http.messages import HttpReply
from sac_api.http.routing import ApiCall, route
from sac_sdk.index.languages import COMMON_WORDS

HERE = Path(__file__).parent
STYLES = ("theme", "controls", "pages", "run", "code", "table", "source", "documents", "review")
IMPORT = re.compile(r'^import (\{[^}]*\}) from "(\.[\w./]+)\.js";', re.MULTILINE)
EXPORT = re.compile(r"^export ((?:(?:async )?function\*?|class|const) (\w+))", re.MULTILINE)


@route("GET", "/", "public", documented=False)
def get_console(call: ApiCall) -> HttpReply:
    page, policy = _page()
    headers = {"Content-Security-Policy": policy, "Referrer-Policy": "no-referrer"}
    return HttpReply(page, 200, "text/html; charset=utf-8", headers)


@cache
def _page() -> tuple[bytes, str]:
    style = "".join(_read(f"styles/{name}.css") for name in STYLES)
    script = "const modules = {};\n" + "".join(_modules("main", {}).values())
    page = _read("page.html").replace("<style></style>", f"<style>{style}</style>")
    page = page.replace("></script>", f">{script}</script>")
    page = page.replace('data-languages=""', f'data-languages="{" ".join(COMMON_WORDS)}"', 1)
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        # With no trusted type allowed, the browser refuses to turn any string into markup.
        "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    )
    return page.encode(), policy


def _modules(name: str, joined: dict[str, str]) -> dict[str, str]:
    """Add a module, in a scope of its own, after those that it imports."""

    def bind(found: re.Match[str]) -> str:
        imported = posixpath.normpath(f"{name}/../{found[2]}")
        _modules(imported, joined)
        return f'const {found[1]} = modules["{imported}"];'

    if name not in joined:
        source = _read(f"scripts/{name}.js")
        exports = ", ".join(exported for _, exported in EXPORT.findall(source))
        body = EXPORT.sub(r"\1", IMPORT.sub(bind, source))
        joined[name] = f'modules["{name}"] = (() => {{\n{body}return {{ {exports} }};\n}})();\n'
    return joined


def _read(name: str) -> str:
    return (HERE / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

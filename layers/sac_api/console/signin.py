"""The link with which `sac serve` signs a browser in. It is traded, once, for a stored key."""

import hmac
import secrets
import threading

from msgspec import Struct

from sac_api import keys
from sac_api.http.routing import ApiCall, route
from sac_api.schemas import Grant, NewKey
from sac_sdk.errors import Unauthorized


class SignInLink:
    def __init__(self, name: str) -> None:
        self.name = name  # of the key that it makes, and so of whoever gives verdicts with it
        self.code = secrets.token_urlsafe(24)
        self._unused = threading.Lock()

    def url(self, root: str) -> str:
        # In the fragment, which a browser sends to no server and so to no log.
        return f"{root}/#/signin/{self.code}"

    def use(self, code: str) -> bool:
        is_right = hmac.compare_digest(code.encode(), self.code.encode())
        return is_right and self._unused.acquire(blocking=False)


class SignIn(Struct, forbid_unknown_fields=True):
    code: str


@route("POST", "/signin", "public", documented=False)
def sign_in(call: ApiCall, body: SignIn) -> NewKey:
    link = call.services.sign_in_link
    if not (link and link.use(body.code)):
        raise Unauthorized(
            "This link has been used, or its server has stopped. Start `sac serve` again for a "
            "new one, or sign in with a key."
        )
    return keys.create(call.services.store, Grant(name=link.name))

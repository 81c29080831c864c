"""Reaches a hosted stack, or `sac serve`, over HTTP."""

import httpx2
from tenacity import (
    Retrying,
    retry_if_exception_type,
    retry_if_result,
    stop_after_attempt,
    wait_chain,
    wait_fixed,
)

from sac_api.http.messages import JSON, HttpReply, HttpRequest
from sac_sdk.errors import Invalid, Unavailable

TIMEOUT_SECONDS = 120
PAUSES = (0.5, 2.0)  # between tries of a request that is safe to repeat
TRANSIENT = (500, 502, 503, 504)  # the gateway gives 500 when Lambda throttles a function


class Remote:
    def __init__(self, url: str, key: str | None) -> None:
        key = (key or "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise Invalid("SAC_API_URL is set, so SAC_API_KEY must hold a key for it.")
        if not url.startswith(("http://", "https://")):
            raise Invalid("SAC_API_URL must start with https:// or http://.")
        headers = {"Authorization": f"Bearer {key}", "Content-Type": JSON}
        try:
            self._http = httpx2.Client(base_url=url, headers=headers, timeout=TIMEOUT_SECONDS)
        except httpx2.InvalidURL as error:
            raise Invalid(f"SAC_API_URL is not a URL: {error}.") from None

    def send(self, request: HttpRequest) -> HttpReply:
        if request.method != "GET" and "idempotency-key" not in request.headers:
            return self._send(request)
        # A run goes on whether or not we poll it, so a throttled poll is worth repeating.
        statuses = (*TRANSIENT, 429) if request.method == "GET" else TRANSIENT
        retrying = Retrying(
            retry=retry_if_exception_type(Unavailable)
            | retry_if_result(lambda reply: reply.status in statuses),
            stop=stop_after_attempt(len(PAUSES) + 1),
            wait=wait_chain(*map(wait_fixed, PAUSES)),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        return retrying(self._send, request)

    def _send(self, request: HttpRequest) -> HttpReply:
        try:
            got = self._http.request(
                request.method,
                request.path,
                params=dict(request.query),
                headers=dict(request.headers),
                content=request.body,
            )
        except httpx2.HTTPError as error:
            raise Unavailable(
                f"No answer from {self._http.base_url.host} ({error}). Check SAC_API_URL."
            ) from None
        return HttpReply(got.content, got.status_code, got.headers.get("content-type", ""))

    def close(self) -> None:
        self._http.close()

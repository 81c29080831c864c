"""A run's record of the web. It outlasts a step that is rolled back, as the requests were made."""

from itertools import islice
from typing import Any

import msgspec
from msgspec.structs import replace

from sac_agent.limits import SHORTFALLS_SHOWN
from sac_agent.run import Blob, Request, Run
from sac_agent.runs.claim import Claim
from sac_agent.stores.port import Store
from sac_sdk.messages.web import Traffic, urls_in
from sac_sdk.text import lines


def record(claim: Claim, batch: Traffic) -> None:
    claim.run.web.append(claim.keep(msgspec.msgpack.encode(batch)))


def encoded(*claims: Claim) -> list[bytes]:
    return [claim.load(blob, bytes) for claim in dict.fromkeys(claims) for blob in claim.run.web]


def batches(*claims: Claim) -> list[Traffic]:
    return [msgspec.msgpack.decode(data, type=Traffic) for data in encoded(*claims)]


def own_batches(store: Store, run: Run) -> list[Traffic]:
    """What the run and its branches asked for themselves."""
    return [one for one in batches(Claim.to_read(store, run)) if not one.inherited]


def name_the_unfetched(store: Store, run: Run) -> None:
    """A page that is gone leaves the run complete, but its caller should still hear of it."""
    last = {visit.url: visit for batch in own_batches(store, run) for visit in batch.visits}
    if lost := {url: visit.error for url, visit in last.items() if visit.error}:
        named = dict(islice(lost.items(), SHORTFALLS_SHOWN))
        run.findings["unfetched"] = {"count": len(lost), "pages": named}


def begin(claim: Claim, previous: Claim | None) -> None:
    """A follow-up may quote what the earlier run had, and does not depend on that run's files."""
    if previous and previous.run.web:
        record(claim, replace(_joined(batches(previous)), inherited=True))
    if claim.run.request.web and (given := _written_in(claim.run.request)):
        record(claim, Traffic(given=given))


def gather(parent: Claim, branches: list[Claim]) -> None:
    """A branch's folder is within its parent's, so the parent can name what is there."""
    known = set(parent.run.web)
    for branch in branches:
        folder = branch.run.id.removeprefix(f"{parent.run.id}/")
        named = [Blob(b.name and f"{folder}/{b.name}", b.data, b.size) for b in branch.run.web]
        parent.run.web += [blob for blob in named if blob not in known]


def permitted_urls(store: Store, run: Run) -> list[str]:
    """What a program that is saved from this run may name: no URL that the run could not fetch."""
    whole = _joined(batches(Claim.to_read(store, run)))
    return sorted({*whole.given, *(v.url for v in whole.visits if v.result != "refused")})


def urls_in_params(params: dict[str, Any]) -> list[str]:
    return sorted(urls_in(msgspec.json.encode(params).decode()))


def _written_in(request: Request) -> list[str]:
    if request.given_urls is not None:
        return request.given_urls
    text = lines(request.question, request.instructions, request.code)
    # In code, a quotation mark ends a URL though more follows at once.
    found = urls_in(text) | urls_in(text.replace("'", " "))
    return sorted(found.union(urls_in_params(request.params)))


def _joined(parts: list[Traffic]) -> Traffic:
    return Traffic(
        searches=[search for part in parts for search in part.searches],
        visits=[visit for part in parts for visit in part.visits],
        given=[url for part in parts for url in part.given],
    )

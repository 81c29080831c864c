"""A workbook in parts, since one reply of a hosted stack may not hold it.

No two writings of a workbook have the same bytes, so the later parts wait in the bucket.
"""

import secrets
from collections.abc import Callable

from sac_api.http.routing import ApiCall
from sac_ingest.hosted.originals import PART_BYTES
from sac_sdk.errors import NotFound

PREFIX = "transit/workbooks/"  # which the bucket empties after a day


def part(
    call: ApiCall, run_id: str, cursor: str | None, write: Callable[[], bytes]
) -> tuple[bytes, dict[str, str]]:
    """The part at `cursor`, and the header that leads to the next. With none, the whole."""
    if cursor is None:
        return write(), {}
    store, folder = call.services.store, f"{PREFIX}{run_id}/{call.caller.id}/"
    if number := int(cursor):
        if not (stored := store.get(f"{folder}{number}")):
            raise NotFound("This workbook has no such part. Export it again, from `cursor=0`.")
        content = stored.data
    else:
        content = write()
        if not call.services.bucket:
            return content, {}
        number = secrets.randbelow(999_000) * 1_000  # so that two exports at once do not mix
        for n in range(1, len(content) // PART_BYTES + 1):
            store.put(f"{folder}{number + n}", content[n * PART_BYTES : (n + 1) * PART_BYTES])
    is_last = len(content) < PART_BYTES
    return content[:PART_BYTES], {} if is_last else {"Sac-Cursor": str(number + 1)}

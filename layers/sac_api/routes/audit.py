"""Reading the audit trail."""

from msgspec import Struct

from sac_api import audit
from sac_api.http import paging
from sac_api.http.routing import ApiCall, route
from sac_api.schemas import AuditPage


class AuditQuery(Struct, kw_only=True, forbid_unknown_fields=True):
    key_id: str | None = None
    limit: paging.Items = 20
    cursor: paging.Token | None = None


@route("GET", "/v1/audit", "admin")
def list_audit(call: ApiCall, query: AuditQuery) -> AuditPage:
    """Which key ran what, and which documents it cited; newest first."""
    entries = (
        (cursor, record if query.key_id in (None, record.key_id) else None)
        for cursor, record in audit.records(call.services.store, query.cursor)
    )
    return AuditPage(*paging.listing(entries, query.limit))

"""Errors that name their cause and the way out. Anything else that is raised is a bug."""

from typing import ClassVar


class SacError(Exception):
    """Its message is shown as it is, to a person or to the model."""

    code: ClassVar[str] = "error"
    status: ClassVar[int] = 500


class Invalid(SacError):
    code, status = "invalid_request", 400


class OutOfRange(Invalid):
    """An argument is past a limit."""


class Unauthorized(SacError):
    code, status = "unauthorized", 401


class Forbidden(SacError):
    code, status = "forbidden", 403


class NotFound(SacError):
    code, status = "not_found", 404


class Conflict(SacError):
    code, status = "conflict", 409


class NewerFormat(SacError):
    code, status = "newer_format", 409


class TooLarge(SacError):
    code, status = "too_large", 413


class Throttled(SacError):
    code, status = "rate_limited", 429


class Unavailable(SacError):
    """Something that we depend on did not answer properly. Trying again may work."""

    code, status = "unavailable", 503


def error_named(code: str, message: str) -> SacError:
    """Rebuild an error that crossed a process boundary."""
    kinds = {kind.code: kind for kind in SacError.__subclasses__() if "code" in vars(kind)}
    return kinds.get(code, SacError)(message)


def check_format(what: str, found: int, supported: int) -> None:
    if found > supported:
        raise NewerFormat(
            f"{what} was stored in format {found}, and this version reads up to {supported}. "
            "Upgrade Search as Code."
        )

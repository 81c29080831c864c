"""The host's side of the SDK's functions that are too small for a module of their own."""

from collections.abc import Sequence
from typing import Any

from sac_sdk import limits
from sac_sdk.documents import Record
from sac_sdk.errors import Invalid
from sac_sdk.filters import Filters
from sac_sdk.functions import Documents
from sac_sdk.host import ranking
from sac_sdk.host.arguments import at_most, check_instruction, listed, source_of, within
from sac_sdk.host.session import Pause, Session
from sac_sdk.prompt.guide import reference

LABEL_CHARACTERS = 500


def search(session: Session, **arguments: Any) -> list[Record]:
    return session.retrieval.search(**arguments)


def search_many(session: Session, **arguments: Any) -> list[list[Record]]:
    return session.retrieval.search_many(**arguments)


def scan(session: Session, **arguments: Any) -> list[Record]:
    return session.retrieval.scan(**arguments)


def fetch(session: Session, **arguments: Any) -> list[Record]:
    return session.retrieval.fetch(**arguments)


def count(session: Session, **arguments: Any) -> int:
    return session.retrieval.count(**arguments)


def facets(session: Session, **arguments: Any) -> dict[Any, int]:
    return session.retrieval.facets(**arguments)


def sample(session: Session, n: int, query: str | None, filters: Filters) -> None:
    from sac_sdk.prompt import sampling

    within("n", n, limits.SAMPLED_LAYOUTS)
    retrieval = session.retrieval
    total = retrieval.count(query, filters)
    text, shown = sampling.sample(retrieval.collection, query, filters, total, n)
    retrieval.retrieved.update((source_of(document), document["title"]) for document in shown)
    retrieval.notes.append(text)


def rerank(session: Session, query: str, items: list[Record | str], k: int) -> list[Any]:
    return ranking.rerank(query, items, k, session.retrieval.models)


def passages(session: Session, query: str, docs: Documents, k: int) -> list[Record]:
    return ranking.passages(query, session.retrieval.with_text(docs), k, session.retrieval.models)


def parallel(session: Session, function: object, items: Sequence[Any]) -> Pause | list[Any] | None:
    """The items stay in the program, which sends their labels. None has it run them in series."""
    at_most(len(items), limits.PARALLEL_ITEMS, "items", "Give each branch a batch of them.")
    if not items:
        return []
    return (
        None
        if session.in_branch
        else Pause(labels=[str(label)[:LABEL_CHARACTERS] for label in items])
    )


def delegate(session: Session, questions: list[str] | str) -> Pause | list[Any]:
    if session.in_branch:
        raise Invalid("a branch cannot delegate. Call it from the main program.")
    questions = listed(questions)
    at_most(len(questions), limits.DELEGATED, "questions")
    for question in questions:
        check_instruction(question, "a question")
    return Pause(questions=questions) if questions else []


def emit(session: Session, **arguments: Any) -> Record:
    return session.delivery.emit(**arguments)


def finish(session: Session, answer: str) -> None:
    if not answer.strip():
        raise Invalid("the answer is empty.")
    at_most(len(answer), limits.ANSWER_CHARACTERS, "characters", "Deliver lists with emit().")
    session.proposed_answer = answer


def help(session: Session, name: Any) -> None:
    session.retrieval.notes.append(reference(name))

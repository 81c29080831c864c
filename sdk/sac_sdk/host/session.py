"""The host's side of one invocation of a program."""

from collections.abc import Callable, Sequence
from typing import Any

from sac_sdk import limits
from sac_sdk.documents import Record
from sac_sdk.errors import Invalid, TooLarge
from sac_sdk.filters import Filters
from sac_sdk.functions import Documents
from sac_sdk.host import ranking
from sac_sdk.host.arguments import at_most, bind, brief, listed, source_of, suggest, within
from sac_sdk.host.emit import Delivery
from sac_sdk.host.retrieval import Retrieval
from sac_sdk.host.schemas import json_schema
from sac_sdk.index.port import Collection
from sac_sdk.prompt.guide import reference
from sac_sdk.rows import Emission
from sac_sdk.semantic import Models


class Session:
    def __init__(
        self, collection: Collection, *, index_calls: int, models: Models | None = None
    ) -> None:
        self.shortfalls: list[str] = []
        self._models = models or Models()
        self._retrieval = retrieval = Retrieval(collection, index_calls, self._models)
        self._delivery = Delivery(retrieval)
        self._answer: str | None = None
        self._functions: dict[str, Callable[..., Any]] = {
            "search": retrieval.search,
            "search_many": retrieval.search_many,
            "scan": retrieval.scan,
            "fetch": retrieval.fetch,
            "count": retrieval.count,
            "facets": retrieval.facets,
            "sample": self._sample,
            "rerank": self._rerank,
            "passages": self._passages,
            "extract": self._extract,
            "parallel": _parallel,
            "delegate": _delegate,
            "emit": self._delivery.emit,
            "finish": self._finish,
            "help": self._help,
        }

    def call(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """A host function's result or, for a suspending one, what to ask of the agent."""
        if name not in self._functions:
            raise Invalid(f"No SDK function {brief(name)}. {suggest(name, self._functions)}")
        try:
            return self._functions[name](**bind(name, args, kwargs))
        except (Invalid, TooLarge) as error:
            raise type(error)(f"{name}(): {error}") from None

    def take_notes(self, end: bool = False) -> list[str]:
        """What the output must say since this was last asked. At the end, `emit`'s report too."""
        notes, self._retrieval.notes = self._retrieval.notes, []
        if end:
            notes += self._delivery.report()
            if self._answer is not None and self.answer is None:
                notes.append("finish: not applied, as rows were rejected.")
        return notes

    @property
    def answer(self) -> str | None:
        return None if self.rejected else self._answer

    @property
    def rejected(self) -> int:
        return self._delivery.rejections.counts.total()

    @property
    def emissions(self) -> list[Emission]:
        return self._delivery.emissions

    @property
    def retrieved(self) -> dict[str, str]:
        return self._retrieval.retrieved

    @property
    def read(self) -> list[str]:
        return list(self._retrieval.read)

    @property
    def index_calls(self) -> int:
        return self._retrieval.index_calls

    def _sample(self, n: int, query: str | None, filters: Filters) -> None:
        from sac_sdk.prompt.sampling import sample

        within("n", n, limits.SAMPLED_LAYOUTS)
        total = self._retrieval.count(query, filters)
        text, shown = sample(self._retrieval.collection, query, filters, total, n)
        self.retrieved.update((source_of(document), document["title"]) for document in shown)
        self._retrieval.notes.append(text)

    def _rerank(self, query: str, items: list[Record | str], k: int) -> list[Any]:
        return ranking.rerank(query, items, k, self._models)

    def _passages(self, query: str, docs: Documents, k: int) -> list[Record]:
        return ranking.passages(query, self._retrieval.with_text(docs), k, self._models)

    def _extract(self, docs: Documents, instruction: str, schema: dict[str, Any]) -> Record:
        way_out = "Narrow them with code or passages() first."
        at_most(len(listed(docs)), limits.EXTRACT_DOCUMENTS, "documents", way_out)
        _check_instruction(instruction, "the instruction")
        schema = json_schema(schema)
        documents = [
            {
                "source": source_of(one)[: limits.QUERY_CHARACTERS],
                "title": title[:500] if isinstance(title := one.get("title"), str) else "",
                "text": one["text"],
            }
            for one in self._retrieval.with_text(docs)
        ]
        characters = sum(len(one["text"]) for one in documents)
        at_most(characters, limits.EXTRACT_CHARACTERS, "characters", way_out)
        return {"documents": documents, "instruction": instruction, "schema": schema}

    def _finish(self, answer: str) -> None:
        if not answer.strip():
            raise Invalid("the answer is empty.")
        at_most(len(answer), limits.ANSWER_CHARACTERS, "characters", "Deliver lists with emit().")
        self._answer = answer

    def _help(self, name: Any) -> None:
        self._retrieval.notes.append(reference(name))


def _parallel(function: object, items: Sequence[Any]) -> Record:
    if not isinstance(items, list | tuple):
        raise Invalid("items must be a list.")
    at_most(len(items), limits.PARALLEL_ITEMS, "items", "Give each branch a batch of them.")
    return {"labels": [str(label)[:80] for label in items]}


def _delegate(questions: list[str] | str) -> Record:
    questions = listed(questions)
    at_most(len(questions), limits.DELEGATED, "questions")
    for question in questions:
        _check_instruction(question, "a question")
    return {"questions": questions}


def _check_instruction(text: str, what: str) -> None:
    if not text.strip():
        raise Invalid(f"{what} is empty.")
    at_most(len(text), limits.INSTRUCTION_CHARACTERS, f"characters in {what}")

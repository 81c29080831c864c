"""A saved program, as a caller may see it."""

from datetime import UTC, datetime

import msgspec

from sac_agent.programs.drafts.writing import question_of
from sac_agent.programs.parameters import declared
from sac_agent.programs.store import Program
from sac_api.caller import Caller
from sac_api.programs import schemas
from sac_sandbox.source.prepare import calls_the_model


def summary(caller: Caller, program: Program, number: int | None = None) -> schemas.ProgramSummary:
    version, is_open = program.version(number), caller.covers(program.view)
    defaults = declared(version.code).defaults
    return schemas.ProgramSummary(
        name=program.name,
        collection=program.view.collection,
        collections=program.view.collections,
        scoped=bool(program.view.forced),
        version=version.version,
        saved=datetime.fromtimestamp(version.saved, UTC),
        question=question_of(version.code) if is_open else None,
        params=defaults if is_open else dict.fromkeys(defaults),
        costs_tokens=calls_the_model(version.code),
    )


def detail(caller: Caller, program: Program, number: int | None = None) -> schemas.Program:
    is_open = caller.covers(program.view)
    return schemas.Program(
        **msgspec.structs.asdict(summary(caller, program, number)),
        code=program.version(number).code if is_open else None,
        versions=[
            schemas.Version(
                version=each.version,
                saved=datetime.fromtimestamp(each.saved, UTC),
                how=each.how,
                run=each.run if is_open else None,
            )
            for each in program.versions
        ],
    )

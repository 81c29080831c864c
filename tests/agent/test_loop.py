import pytest

from sac_agent.run import Budget
from sac_agent.runs.budget import Ceilings, spent
from tests.fixtures.engine import mill_url
from tests.fixtures.model import Fail, Say, run, said

EMIT = "emit([{'mill': d['id'], 'source': d['url'], 'quote': d['text']} for d in docs[%s]])"
SCAN = "docs = scan()\n"


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_question_is_answered_with_rows_and_citations(mills, api):
    mills.configure(SAC_MODEL_API=api)
    mills.model.script(run(SCAN + "len(docs)"), run(EMIT % ":3"), f"Three [{mill_url(2)}].")
    done = mills.ask()
    assert (done.status, done.error, done.row_count) == ("completed", None, 3)
    assert mills.column(done, "mill") == ["m01", "m02", "m03"]
    assert [(c.url, c.title) for c in done.citations] == [(mill_url(2), "Mill 2")]
    assert done.steps[0].output.strip() == "12"
    assert "Rows in all: 3" in said(mills.model.requests[-1])[-1]
    assert (done.usage.model_calls, done.usage.total_tokens) == (3, mills.model.billed)


def test_each_prompt_extends_the_last_so_that_providers_can_cache_it(mills):
    mills.model.script(run("1"), run("2"), "Done.")
    mills.ask("How many sails?", instructions="Be curt.")
    first, second, third = (request["messages"] for request in mills.model.requests)
    assert third[: len(second)] == second
    assert second[: len(first)] == first
    assert "emit(" in first[0]["content"]
    opening = first[1]["content"]
    assert opening.index("mills.example") < opening.index("Be curt.") < opening.index("How many")


def test_a_lookup_can_be_answered_from_the_first_message(mills):
    mills.model.script(f"Seven [{mill_url(7)}].")
    done = mills.ask("How many sails has mill 7?")
    assert "Mill 7 has 7 sails" in said(mills.model.requests[0])[0]
    assert (done.status, done.steps, done.citations[0].url) == ("completed", [], mill_url(7))


def test_a_program_can_finish_the_run_without_another_call(mills):
    mills.model.script(run(SCAN + EMIT % ":" + "\nfinish(f'{len(docs)} mills.')"))
    done = mills.ask()
    assert (done.status, done.answer, done.usage.model_calls) == ("completed", "12 mills.", 1)


def test_finish_is_put_off_when_a_row_was_rejected(mills):
    row = {"source": mill_url(1), "quote": "Mill 1 has 9 sails."}
    mills.model.script(run(f"emit([{row}])\nfinish('Nine.')"), "I could not confirm it.")
    done = mills.ask()
    assert (done.answer, done.row_count) == ("I could not confirm it.", 0)


def test_an_exception_keeps_variables_and_rows(mills):
    mills.model.script(run(SCAN + EMIT % ":2" + "\n1 / 0"), run("len(docs)"), "Done.")
    done = mills.ask()
    assert "ZeroDivisionError" in done.steps[0].error
    assert (done.steps[1].output.strip(), done.row_count) == ("12", 2)


def test_running_out_of_memory_drops_the_steps_variables_and_rows(mills):
    greedy = "n = 2\n" + EMIT % "1:" + "\nx = 'x' * 10**11"
    mills.model.script(run(SCAN + "n = 1\n" + EMIT % ":1"), run(greedy), run("n"), "Done.")
    done = mills.ask()
    assert [step.state for step in done.steps] == ["committed", "rolled_back", "committed"]
    assert (done.steps[2].output.strip(), mills.column(done, "mill")) == ("1", ["m01"])


def test_an_invented_citation_is_sent_back_once(mills):
    mills.model.script("See [https://elsewhere.example/a].", "The documents do not say.")
    done = mills.ask()
    assert "https://elsewhere.example/a" in said(mills.model.requests[1])[-1]
    assert (done.status, done.answer) == ("completed", "The documents do not say.")


def test_an_invented_citation_that_stays_is_marked(mills):
    mills.model.script(otherwise="See [https://elsewhere.example/a].")
    done = mills.ask()
    assert (done.status, done.citations) == ("incomplete", [])
    assert done.answer == "See [https://elsewhere.example/a] (unverified)."


def test_running_out_of_steps_keeps_the_rows_and_can_be_resumed(mills):
    mills.model.script(run(SCAN + EMIT % ":2"), run(EMIT % "2:4"), "Done.")
    stopped = mills.ask(max_steps=1)
    assert (stopped.status, stopped.row_count) == ("incomplete", 2)
    assert "1 steps" in stopped.error
    done = mills.ended(mills.engine.resume(stopped.id, Budget(max_steps=2)))
    assert (done.status, done.row_count, done.usage.model_calls) == ("completed", 4, 3)


@pytest.mark.parametrize("tokens", [10, 3_000, 9_000])
def test_the_budget_of_tokens_is_never_passed(mills, tokens):
    mills.model.script(otherwise=run("print('sail ' * 300)"))
    done = mills.ask(max_tokens=tokens)
    assert (done.status, "max_tokens" in done.error) == ("incomplete", True)
    assert mills.model.billed == spent(done) <= tokens


def test_calls_whose_reply_was_lost_count_against_the_budget(mills):
    mills.model.script(Fail(), "Done.")
    done = mills.ask(max_tokens=20_000)
    assert done.status == "completed"
    assert spent(done) > done.usage.total_tokens + mills.model.requests[0]["max_tokens"]


def test_running_out_of_time_ends_an_endless_program(mills):
    done = mills.run("while True: pass", max_seconds=1)
    assert (done.status, "max_seconds" in done.error) == ("incomplete", True)


def test_running_out_of_time_ends_a_slow_model_call(mills):
    mills.model.script(Say("Too late.", delay=30))
    done = mills.ask(max_seconds=1)
    assert (done.status, done.answer) == ("incomplete", None)


def test_a_request_cannot_raise_the_operators_ceilings(mills):
    mills.configure(Ceilings.from_environment({"SAC_MAX_STEPS": "2"}))
    mills.model.script(otherwise=run("1"))
    done = mills.ask(max_steps=50)
    assert (done.status, len(done.steps)) == ("incomplete", 2)


def test_a_follow_up_has_the_earlier_variables_and_its_own_rows(mills):
    mills.model.script(
        run(SCAN + EMIT % ":2" + "\ndocs[11]"), "Two.", run(EMIT % "5:6"), f"[{mill_url(12)}]"
    )
    second = mills.ask("And the sixth?", previous=mills.ask("The first two?").id)
    assert (mills.column(second, "mill"), second.citations[0].title) == (["m06"], "Mill 12")
    assert "The first two?" in said(mills.model.requests[-1])[0]


def test_a_program_that_raises_fails_and_keeps_its_rows(mills):
    done = mills.run(SCAN + EMIT % ":2" + "\nparams['missing']")
    assert (done.status, done.row_count, mills.model.requests) == ("failed", 2, [])


def test_a_run_holds_only_so_many_rows(mills, monkeypatch):
    monkeypatch.setattr("sac_agent.runs.ledger.RUN_ROWS", 5)
    done = mills.run(SCAN + EMIT % ":")
    assert (done.status, "at most 5 rows" in done.error) == ("failed", True)

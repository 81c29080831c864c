from functools import partial

import pytest

from tests.fixtures.model import run
from tests.fixtures.recalls import MENDED, PROGRAM, card, changes, letter, table

NOTHING = ([], [], [])
HEATER = card("heater", "high", label="Hazard level")


@pytest.fixture
def rewrite(recalls, tmp_path):
    """Import another version of the program, and take its run as good."""

    def rewrite(old, new):
        assert old in PROGRAM
        (tmp_path / "recalls.py").write_text(PROGRAM.replace(old, new))
        assert recalls.sac("programs", "import", "recalls.py").status == 0
        assert recalls.run("--accept").status == 0

    return rewrite


def drifted(said):
    assert said.json["status"] == "incomplete"
    return [(each["reason"], each["documents"]) for each in said.json["findings"]["drift"]]


def test_pages_that_can_no_longer_be_read_are_not_removed_and_move_no_baseline(recalls):
    recalls.publish(cards_1=card("kettle", "high", "Hazard level"), tables_3=table("saw", "high"))
    for _ in range(2):
        broken = recalls.run()
        assert (drifted(broken), changes(broken)) == ([("layout", 1)], (["saw"], [], []))
        assert broken.json["findings"]["diff"]["counts"]["unread"] == 1
    recalls.publish(cards_1=card("kettle", "high"))
    assert changes(recalls.run()) == (["saw"], [], [])
    assert changes(recalls.run()) == NOTHING


def test_a_page_taken_down_or_corrected_out_of_the_result_is_removed_and_is_no_drift(recalls):
    recalls.publish(tables_1=None, cards_1=card("kettle", "low"))
    later = recalls.run()
    assert (later.status, changes(later)) == (0, ([], [], ["kettle", "ladder"]))


def test_a_folder_that_falls_silent_has_drifted_though_its_layout_looks_the_same(recalls):
    reworded = {f"letters_{n}": letter("pram", "high").replace("whose", "its") for n in (1, 2)}
    recalls.publish(**reworded)
    later = recalls.run()
    assert drifted(later) == [("layout", 2)]
    assert "2 changed documents that gave rows before, and now none" in later.json["error"]


def test_a_source_that_is_gone_is_named_with_its_counts(recalls, folder):
    folder.write("note.md", "We recall the lamp, whose risk is high.")
    assert recalls.sac("ingest", folder.path).status == 0
    assert changes(recalls.run()) == (["lamp"], [], [])
    assert recalls.sac("ingest", folder.path, "--forget").status == 0
    later = recalls.run()
    [drift] = later.json["findings"]["drift"]
    assert (drift["source"], drift["reason"]) == (str(folder.path), "stopped")
    assert (drift["before"], drift["now"]["read"]) == ({"read": 1, "gave_rows": 1}, 0)
    assert changes(later) == NOTHING
    assert "Ingest the missing documents again" in later.err and "--repair" not in later.err
    assert "the program is not at fault" in recalls.repair().err and not recalls.model.requests


def test_in_a_folder_with_no_template_a_new_kind_of_document_is_no_drift(recalls, folder):
    folder.write("note.md", "We recall the lamp, whose risk is high.")
    for subject in ("Lunch", "Parking", "Holidays", "Printers", "Visitors", "Budget"):
        folder.write(f"{subject}.md", f"# {subject}\n\nNothing to recall.")
    assert recalls.sac("ingest", folder.path).status == 0
    assert recalls.run("--accept").status == 0
    folder.write("Plants.md", "# Plants\n\nWater them.")
    assert recalls.sac("ingest", folder.path).status == 0
    assert recalls.run().status == 0


def test_a_new_layout_that_hides_its_pages_from_the_search_is_drift(recalls, rewrite):
    rewrite("scan()", 'scan("risk")')
    recalls.publish(cards_4=HEATER)
    assert drifted(recalls.run()) == [("layout", 1)]


def test_rows_that_age_out_of_the_search_are_removed_and_are_no_drift(recalls, tmp_path):
    (tmp_path / "recalls.py").write_text(PROGRAM.replace("scan()", 'scan(after="2999-01-01")'))
    assert recalls.sac("programs", "import", "recalls.py").status == 0
    later = recalls.run()
    assert (later.status, len(changes(later)[2])) == (0, 6)


def test_each_set_of_parameters_has_its_own_baseline_and_new_ones_still_see_drift(recalls, rewrite):
    rewrite('risk != "low"', 'risk == params.get("risk", "high")')
    medium = recalls.run("--param", "risk=medium")
    assert (medium.status, changes(medium)) == (0, (["cot", "toaster"], [], []))
    assert changes(recalls.run("--param", "risk=medium")) == NOTHING
    assert changes(recalls.run("--param", "risk=high")) == NOTHING
    recalls.publish(cards_4=HEATER)
    assert drifted(recalls.run("--param", "risk=low")) == [("layout", 1)]


def test_only_drift_that_was_reported_is_accepted(recalls, sac):
    recalls.publish(cards_about="<h1>About us</h1><h2>History</h2><p>Founded: 1990</p>")
    seen = recalls.run().json["id"]
    recalls.publish(cards_4=HEATER)
    refused = recalls.run("--accept")
    assert drifted(refused) == [("layout", 1)] and "/cards/4" in refused.json["error"]
    accept = partial(sac, "programs", "accept", "--json")
    assert drifted(accept(seen)) == [("layout", 1)]
    assert accept(refused.json["id"]).status == recalls.run().status == 0


def test_only_rejections_that_were_reported_are_accepted(recalls, rewrite):
    rewrite("emit(rows,", 'for r in rows: r["quote"] += "?" * (r["risk"] == "dire")\nemit(rows,')
    recalls.publish(tables_3=table("saw", "dire"))
    assert recalls.run().status == 1
    recalls.publish(tables_4=table("axe", "dire"))
    assert [recalls.run("--accept").status for _ in range(2)] == [1, 0]


def test_rows_that_a_repair_adds_reach_the_next_diff_if_it_shows_none(recalls):
    recalls.publish(cards_4=HEATER)
    recalls.model.script(run(MENDED), otherwise="Mended.")
    assert recalls.sac("run", "recalls", "--repair", **recalls.model.environment).status == 0
    later = recalls.run()
    assert (later.status, changes(later)) == (0, (["heater"], [], []))
    assert changes(recalls.run()) == NOTHING


def test_a_layout_once_accepted_raises_nothing_more(recalls):
    recalls.publish(cards_about="<h1>About us</h1><h2>History</h2><p>Founded: 1990</p>")
    assert recalls.run().status == 1
    assert recalls.run("--drift-exit", "3").status == 3
    assert recalls.run("--accept").status == 0
    recalls.publish(cards_about="<h1>About us</h1><h2>History</h2><p>Founded: 1991</p>")
    assert recalls.run().status == 0


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ('assert count("saw") == 0', "failed"),
        ('parallel(lambda n: 1 / n, [1 - count("saw")])', "incomplete"),
        ('rows[0]["quote"] += "?" * count("saw")', "incomplete"),
    ],
)
def test_a_run_that_falls_short_removes_nothing_and_is_no_baseline(recalls, rewrite, fault, status):
    rewrite("emit(rows,", f"{fault}\nemit(rows,")
    good = recalls.run().json["id"]
    recalls.publish(tables_3=table("saw", "high"), tables_1=None)
    short = recalls.run("--drift-exit", "3")
    assert (short.status, short.json["status"], changes(short)[2]) == (1, status, [])
    recalls.publish(tables_3=None)
    later = recalls.run()
    assert (later.json["findings"]["diff"]["since"], changes(later)) == (good, ([], [], ["ladder"]))


def test_a_program_that_raises_on_a_new_layout_is_repaired(recalls, rewrite):
    rewrite(' if "Risk" in f else []', "")
    recalls.publish(cards_4=HEATER)
    repaired = recalls.repair(run(MENDED))
    assert (repaired.status, changes(repaired)) == (0, (["heater"], [], []))
    assert "KeyError" in str(recalls.model.requests[0])


def test_a_repair_that_loses_old_rows_goes_back_to_the_model(recalls):
    recalls.publish(cards_4=HEATER)
    careless = PROGRAM.replace('f["Risk"]', 'f["Hazard level"]').replace(
        '"Risk" in f', '"Hazard level" in f'
    )
    repaired = recalls.repair(run(careless), "Done.", run(MENDED))
    assert (repaired.status, changes(repaired)) == (0, (["heater"], [], []))
    assert "differs in 2 rows" in str(recalls.model.requests[2])
    code = recalls.sac("programs", "export", "recalls").out
    assert (code.count("def recalls"), code.count("emit(")) == (1, 1)


@pytest.mark.parametrize(
    ("replies", "calls", "reason"),
    [
        ([run(PROGRAM), "Done."] * 3, 6, "still gives no rows"),
        ([run(MENDED.replace('"risk": risk', '"risk": 1')), "Done."] * 3, 6, "it alters"),
        (["That page lists no recall."], 1, "That page lists no recall."),
    ],
)
def test_a_repair_that_fails_saves_nothing_and_says_why(recalls, replies, calls, reason):
    recalls.publish(cards_4=HEATER)
    failed = recalls.repair(*replies)
    assert (failed.status, drifted(failed)) == (1, [("layout", 1)])
    assert reason in failed.json["findings"]["repair"]["error"] and reason in failed.err
    assert len(recalls.model.requests) == calls
    assert recalls.sac("programs", "show", "recalls", "--json").json["version"] == 1


def test_repair_spends_nothing_without_drift_and_says_how_to_set_up_a_model(recalls):
    assert recalls.repair().status == 0 and not recalls.model.requests
    recalls.publish(cards_4=HEATER)
    alone = recalls.run("--repair")
    assert alone.status == 1 and "SAC_MODEL" in alone.err

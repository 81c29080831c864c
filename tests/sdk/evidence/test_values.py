import datetime
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sac_sdk.evidence.values import Passage


def states(text, value):
    """The quote is the part in ⟦brackets⟧, or all of the text."""
    parts = re.split("[⟦⟧]", text)
    return Passage(*(parts if len(parts) == 3 else ["", text, ""])).states(value)


# A text, the values that it states, and some that it does not.
CASES = [
    (
        "a fee of $1,250,000.",
        [1250000, 1.25e6, "1250000", "$1250000", "1,250,000"],
        [1, 250, "1", "$1", "1,250", "€1,250,000"],
    ),
    ("4,500 units", [4500, "4500", "4500.00", "4,500 units"], [4, 500, 4.5, "500 units"]),
    ("it fell to -5 degrees", [-5, "-5", "−5"], [5, "5", "5 degrees"]),
    ("it fell to −⟦5 degrees⟧", [-5], [5]),
    ("a balance of -$20", [-20], [20, "$20"]),
    ("a loss of (1,250)", [-1250, 1250], [250]),
    ("thirty (30) days", [30], [-30]),
    ("pages 10-20, or 5%-8%", [10, 20, 8], [-20, -8]),
    ("- 5 apples", [5], [-5]),
    ("within 1⟦20 days⟧", [120, "days"], [20, "20", "20 days"]),
    ("⟦within 12⟧0 days", [120], [12, "within 12"]),
    ("7 ⟦and⟧ 8", ["and"], [7, 8, "7"]),
    ("$1.25 million", [1250000, "$1,250,000", "1.25 million"], [1.25, "$1.25", 1]),
    ("USD 40k for 5m of cable", [40000, "$40,000", 5], [40, 5000000]),
    ("up 15%", [15, 0.15, "15%", "15 percent"], [1, "0.15%", "$15"]),
    ("1.250.000,50 €", [1250000.5, "€1,250,000.50"], [1.25, 50]),
    ("4.500 € oder 12,5 kg", [4500, 12.5], [12, 5]),
    ("1.250 inches", [1.25], [1250]),
    ("1 250 000 and 12\xa0345 and 9'800", [1250000, 12345, 9800, "12 345"], [250, 12, 345, 800]),
    ("₹12,50,000", [1250000], [12]),
    ("cells 100 200 300", [100, "200", 300], [10]),
    ("items 1,2,3", [1, 2, "3"], [123]),
    ("firmware v2.10 or 1.2.3.", ["2.10", "1.2.3", "v2.10"], ["2.1", "1.2", "2.3", 2, 1.2]),
    ("agent 007 has .5 of 1.5e3", ["007", 0.5, 1500], ["7", 5, 1.5]),
    ("ID-2024-1234", ["id-2024-1234", 1234], ["ID-2024-123", -1234]),
    ("٤٥ or １２", [45, 12], [4, 1]),
    ("the 1st day of March, 2024", ["2024-03-01", "March 1, 2024", "2024-03"], ["2024-01-03"]),
    ("on Sept. 21, 2024", ["2024-09-21", "21 September 2024"], ["2024-09-02", "2023-09-21"]),
    ("on 2⟦1 March 2024⟧", ["2024-03-21"], ["2024-03-01", "1 March 2024"]),
    ("am 3. März 2024 oder 04.05.2024", ["2024-03-03", "2024-05-04"], ["2024-04-05"]),
    ("on 03/04/24", ["2024-03-04", "2024-04-03"], ["2024-03-03"]),
    ("2024年3月1日", ["2024-03-01"], ["2024-01-03"]),
    ("a buffer overflow in Kölner Straße", ["OVERFLOW", "kölner strasse"], ["low", "Köln", "Stra"]),
    ("un⟦supported⟧", [], ["supported"]),
    ("Москва", ["москва"], ["Моск"]),
    ("契約は三年間有効です", ["三年間"], ["五年間"]),
    ("**Risk:** the “oﬃce”", ['Risk: the "office"', "**Risk:**"], ["Risk: an office"]),
    ("enabled: true", [True, "Yes"], [False, 1]),
    ("| Renews | **No** |", [False, "no"], [True]),
    ("Sublet\nYes\nPets: ⟦No⟧, never", [False], [True]),
    ("a ⟦true⟧ copy", [], [True, "true"]),
    ("Due: no later than May", ["later"], [False, "no"]),
    ("Amendment: No. 5 is\ntrue, and complete", [5], [False, "No", True]),
]


@pytest.mark.parametrize(("text", "stated", "unstated"), CASES, ids=[case[0] for case in CASES])
def test_values_match_whole(text, stated, unstated):
    assert [value for value in stated + unstated if states(text, value)] == stated


@given(
    st.integers(-(10**12), 10**12),
    st.sampled_from(["", ",", "\u202f", "'"]),
    st.sampled_from(["is {}.", "({} units)", "**{}**", "is ${}, net", "| {} |", "{}\xa0kg"]),
    st.data(),
)
def test_a_number_is_stated_however_it_is_written_and_no_part_of_it_is(number, mark, frame, data):
    written = f"{number:,}".replace(",", mark)
    text = frame.format(written)
    assert states(text, number) and states(text, str(number)) and states(text, float(number))
    start = data.draw(st.integers(0, len(written) - 1))
    end = data.draw(st.integers(start + 1, len(written)))
    part = written[start:end]
    assume(part != written and part[0].isdigit() and part[-1].isdigit())
    cut = frame.format(f"{written[:start]}⟦{part}⟧{written[end:]}")
    for value in (part, int(re.sub(r"\D", "", part))):
        assert not states(text, value) and not states(cut, value)


@given(
    st.dates(datetime.date(1900, 1, 1), datetime.date(2099, 12, 31)),
    st.sampled_from(["%B %-d, %Y", "%-d %b %Y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%Y", "%F"]),
    st.integers(1, 400),
)
def test_a_date_is_stated_however_it_is_written_and_no_other_is(day, spelling, later):
    text = f"Signed on {day.strftime(spelling)}, by both."
    assert states(text, day.isoformat())
    assert not states(text, (day + datetime.timedelta(later)).isoformat())


@given(
    st.text("019٤²,.' -$€%(e)km\0\xa0a/", max_size=20), st.text("019²,. -$e\0\u200b", max_size=6)
)
def test_no_text_breaks_the_check_and_each_states_itself(text, value):
    assert states(text, value) in (True, False)
    assert states(text, 1) in (True, False)
    assert not text.strip(" \xa0\0") or "\0" in text or states(text, text)

"""What a spreadsheet's number format adds to a number: a percent sign, a currency or a unit."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import NamedTuple

# A quoted word, an escaped sign, a currency such as [$€-407], what only pads or colours, a sign.
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(General|.)', re.I)
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


class _Layout(NamedTuple):
    before: str
    digits: str  # such as #,##0.00
    after: str
    percent: bool


def shown(number: float, code: str) -> str | None:
    """The number as the sheet shows it, or None if the format says no more than its digits do."""
    layout = _layout(code)
    if layout is None or number - number:  # infinite, or no number
        return None
    digits = layout.digits.rstrip(",")  # each comma at the end divides by a thousand
    power = 2 * layout.percent - 3 * (len(layout.digits) - len(digits))
    value = Decimal(f"{abs(number):.15g}").scaleb(power)
    if digits.lower() == "general":
        text = f"{value.normalize():f}"
    else:
        decimals = digits.partition(".")[2][:30]
        value = value.quantize(Decimal(1).scaleb(-len(decimals)), context=_ROUNDING)
        text = f"{value:,f}" if "," in digits else f"{value:f}"
        if optional := len(decimals.lstrip("0")):
            text = (text[:-optional] + text[-optional:].rstrip("0")).rstrip(".")
    return f"{'-' * (number < 0)}{layout.before}{text}{layout.after}".strip()


@lru_cache(maxsize=1024)
def _layout(code: str) -> _Layout | None:
    before, digits, after, percent = "", "", "", False
    for token in _TOKEN.finditer(code):
        sign = token[4] or ""
        if sign == ";":  # the layouts of negative numbers and of zero follow
            break
        if sign.lower() == "general" or (sign and sign in "0#?.,"):
            if after:
                return None  # a telephone number, a fraction or the like
            digits += sign
        elif sign and sign in "Ee@":
            return None
        elif digits:
            after += "".join(token.groups(""))
        else:
            before += "".join(token.groups(""))
        percent = percent or sign == "%"
    if not digits or not (before + after).strip(" ()+-"):
        return None
    return _Layout(before.lstrip(), digits, after, percent)

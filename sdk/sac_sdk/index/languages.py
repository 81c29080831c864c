"""The languages that a collection can have. Each name is that of its Snowball stemmer."""

import re
from collections import Counter

from sac_sdk.errors import Invalid

ENGLISH = "english"
# Each one's commonest words: a query is not ranked on them, and a text is recognised by them.
_COMMON = {
    ENGLISH: "a an and are as at be been but by can did do does for from had has have how i if in "
    "into is it its no not of on or such that the their then there these they this to was we "
    "were what when where which who why will with",
    "czech": "a aby ale do i jak jako je jsou k která které který na nebo o od po pro s se si ve z "
    "za že",
    "danish": "af at blev de den der det efter eller en er et for fra har hvad i ikke med og om på "
    "sig som til ved",
    "dutch": "aan als bij dat de die door een en het in is met naar niet of om ook op te van voor "
    "wat welke wordt zijn",
    "finnish": "ei että ja joka jos kanssa kuin kun mikä mitä mukaan mutta myös oli on ovat se "
    "sekä sen tai tämä",
    "french": "à au aux avec ce d dans de des du elle en est et il l la le les ne ou par pas pour "
    "qu que quel quelle qui sont sur un une",
    "german": "am auch auf bei das dem den der des die ein eine einer für im in ist mit nicht oder "
    "sich sind und vom von was welche werden wie wird zu zum",
    "greek": "από για δεν είναι η θα και με να ο οι που σε στην στο τα την της το του των",
    "hungarian": "a az csak egy és ez hogy is kell már meg mint nem szerint vagy van volt",
    "italian": "al alla che con da dei del dell della di e è gli i il in l la le nel non per quale "
    "si sono un una",
    "norwegian": "av ble de den det eller en er et etter for fra har hva i ikke med og om på seg "
    "som til ved å",
    "polish": "a ale co czy dla do i jak jest lub na nie o od oraz po przez się są to w z za że",
    "portuguese": "a ao as com da das de do dos e é em na não no o os ou para por qual que são se "
    "um uma",
    "romanian": "a al ca care ce cu de din este în la mai nu o pe pentru sau se sunt să și un",
    "russian": "а в для же за и из или к как на не но о от по при с то у что это",
    "spanish": "a al con cuál de del el en es la las lo los no o para por que qué se son su un una "
    "y",
    "swedish": "att av de den det efter eller en ett från för har i inte med och om på som till "
    "vad vid är",
}
COMMON_WORDS = {name: frozenset(words.casefold().split()) for name, words in _COMMON.items()}
_LEAST_SHARE = 0.15  # of a text's words; in prose its language's common words are about a third


def check_language(name: str) -> str:
    if name not in COMMON_WORDS:
        raise Invalid(f'There is no language "{name[:40]}". Languages: {", ".join(COMMON_WORDS)}.')
    return name


def language_of(text: str) -> str | None:
    """The language that prose seems to be in. Codes, names and figures are in none."""
    words = Counter(re.findall(r"[^\W\d]+", text.casefold()))
    shares = {name: sum(words[word] for word in some) for name, some in COMMON_WORDS.items()}
    best = max(shares, key=shares.__getitem__)
    varied = len(COMMON_WORDS[best] & words.keys()) > 2
    return best if varied and shares[best] >= _LEAST_SHARE * words.total() else None

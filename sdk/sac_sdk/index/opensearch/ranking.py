"""The scoring part of a search over our own index."""

from sac_sdk.index.analysis import Phrase
from sac_sdk.index.opensearch.cluster import Json
from sac_sdk.index.opensearch.dsl import any_of
from sac_sdk.index.port import Statistics
from sac_sdk.index.reader import K1, OWN_PAGE, B, rarity
from sac_sdk.index.vectors import SCALE

COSINE_SHIFT = 2  # a script's score may not be negative

_BM25 = """
double often = params.term == '' ? 1 : termFreq('terms', params.term);
return params.weight * often / (often + params.fixed + params.each * doc['length'].value);
"""
# A loop in Painless may take a million turns: 4,096 dimensions for each of a part's passages fit.
_COSINE = """
BytesRef packed = doc['vectors'].value;
byte[] bytes = packed.bytes;
List given = params.vector;
int size = given.size();
int end = packed.offset + packed.length;
double best = -1;
for (int at = packed.offset; at < end;) {
  double sum = 0;
  for (int i = 0; i < size; i++) {
    sum += ((bytes[at + 1] << 8) | (bytes[at] & 255)) * ((Double) given.get(i)).doubleValue();
    at += 2;
  }
  best = Math.max(best, sum);
}
return best + params.shift;
"""


def holding(phrase: Phrase) -> Json:
    if len(phrase) == 1:
        return {"term": {"terms": phrase[0]}}
    return {"match_phrase": {"terms": " ".join(phrase)}}


def by_terms(phrases: list[Phrase]) -> Json:
    return any_of([holding(phrase) for phrase in phrases])


def own_page(title: Phrase | None) -> list[Json]:
    return [{"constant_score": {"filter": holding(title), "boost": OWN_PAGE}}] if title else []


def within_scope(phrases: list[Phrase], scope: Statistics) -> Json:
    """BM25 with the scope's own statistics. Lucene's would tell of every other document."""
    return any_of(
        [
            _scored(
                holding(phrase),
                _BM25,
                term=phrase[0] if len(phrase) == 1 else "",
                weight=rarity(scope.holding[phrase], scope.parts) * (K1 + 1),
                fixed=K1 * (1 - B),
                each=K1 * B * scope.parts / scope.length,
            )
            for phrase in phrases
            if scope.holding[phrase] and scope.length
        ]
    )


def by_vector(vector: list[float], filters: list[Json]) -> Json:
    embedded = {"bool": {"filter": [*filters, {"exists": {"field": "vectors"}}]}}
    return _scored(embedded, _COSINE, vector=[x / SCALE for x in vector], shift=COSINE_SHIFT)


def _scored(query: Json, source: str, **params: object) -> Json:
    return {"script_score": {"query": query, "script": {"source": source, "params": params}}}


# Tells whether a server can rank at all. Its version would not: a domain may pass for 7.10.
TRIAL = _scored({"match_all": {}}, _BM25, term="a", weight=1, fixed=1, each=1)

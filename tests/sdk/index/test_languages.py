import pytest

from sac_sdk.documents import Document
from sac_sdk.errors import Conflict, Invalid
from sac_sdk.filters import Filters, View
from sac_sdk.index.analysis import terms
from sac_sdk.index.languages import COMMON_WORDS, language_of
from sac_sdk.index.port import Query

# A sentence, and another form of one of its words.
SAMPLES = {
    "english": ("The tenant is to pay for all of the repairs.", "repairing"),
    "czech": ("Nájemce se zavazuje, že za byty a garáže zaplatí do ledna.", "bytech"),
    "danish": ("Lejeren skal betale for reparationerne af huset, og det er ikke nyt.", "husene"),
    "dutch": ("De huurder betaalt voor het herstel van de huizen.", "huis"),
    "finnish": ("Vuokralainen on talossa, mutta se ei ole uusi ja hyvä.", "taloissa"),
    "french": ("L'accord est résilié par le bailleur pour les retards.", "résiliées"),
    "german": ("Die Verträge werden von dem Vermieter nicht gekündigt.", "Vertrag"),
    "greek": ("Οι συμβάσεις για το σπίτι δεν είναι νέες.", "συμβάσεων"),
    "hungarian": ("A bérlő nem fizet, és ez a házakban már gond.", "házak"),
    "italian": ("Il conduttore paga per le riparazioni della casa.", "riparazione"),
    "norwegian": ("Leieren må betale for å bo i et av husene etter nyttår.", "huset"),
    "polish": ("Najemca nie płaci za umowy oraz czynsz, że się spóźnia.", "umowami"),
    "portuguese": ("As obrigações do inquilino não são para um ano.", "obrigação"),
    "romanian": ("Contractele de chirie nu sunt pentru un an și o zi.", "contractul"),
    "russian": ("Это новый договор на аренду, и он не для всех.", "договорами"),
    "spanish": ("Las obligaciones del inquilino son para el año y los meses.", "obligación"),
    "swedish": ("Hyresgästen är inte skyldig att betala för bilarna och huset.", "bilen"),
}


@pytest.mark.parametrize("language", COMMON_WORDS)
def test_each_language_is_recognised_and_stemmed(language):
    sentence, form = SAMPLES[language]
    assert language_of(sentence) == language
    assert set(terms(form, language)) < set(terms(sentence, language))


def test_codes_and_names_are_in_no_language():
    assert language_of("id: 17\nname: De la Cruz\ncity: Lima") is None


def test_a_collection_is_searched_in_its_own_language(shared_index):
    long = "Wort " * 11_000 + "Die Verträge enden im März."
    documents = [Document(id="a", text=long), Document(id="b", text="Die Häuser der Stadt, 20.04")]
    shared_index.create("de", "german")
    for name in ("de", "en"):
        shared_index.put(name, documents)
    german, english = (shared_index.open(View(name)) for name in ("de", "en"))
    assert (german.info().language, english.info().language) == ("german", "english")
    (hit,) = german.search([Query(text="der Vertrag")])[0]
    assert hit["id"] == "a" and "Verträge" in hit["snippet"]
    asked = [Query(text="Haus 20.04"), Query(filters=Filters(phrase="die hauses"))]
    assert [[each.count(x) for x in asked] for each in (german, english)] == [[1, 1], [0, 0]]
    scoped = shared_index.open(View("de", forced=[Filters(phrase="Häusern")]))
    assert [each["id"] for each in scoped.scan(Query())] == ["b"]
    with pytest.raises(Conflict):
        shared_index.create("en", "german")
    with pytest.raises(Invalid, match="Languages: english, czech"):
        shared_index.create("xx", "klingon")

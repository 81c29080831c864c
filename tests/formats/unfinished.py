"""The run in `unfinished-1.tar.xz`, which holds the first release's store after each save."""

from tests.fixtures.model import run, said

PROGRAM = """
def sails(mill):
    [read] = extract([mill], 'Count the sails.', {'sails': int})
    emit([{'mill': mill['id'], 'source': mill['url'], 'quote': mill['text']}])
    return read['data']['sails']
mills = scan(limit=3)
counts = parallel(sails, mills) + [extract(mills[:1], 'Again.', {'sails': int})[0]['data']['sails']]
from sac_sdk import delegate
print(counts, delegate(['Which mill is oldest?'])[0]['answer'])
"""


def model(request):
    first, *later = said(request)
    if not request.get("tools"):
        return '{"sails": 4}'
    if "oldest" in first:
        return "Nobody knows."
    return "Three mills." if later else run(PROGRAM)

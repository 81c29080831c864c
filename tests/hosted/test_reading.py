"""`find` on the local stack, under the roles' own permissions."""

import msgspec

from sac import Client
from tests.fixtures.reading import FIND, letter, reads


def test_find_reads_once_and_what_it_read_goes_with_the_document(stack):
    stack.model.script(otherwise=reads)
    with Client(environ=stack.environment, collection="letters") as client:
        documents, path = [letter(n) for n in range(60)], "/v1/collections/letters/documents"
        client.api.call("POST", path, {"documents": msgspec.to_builtins(documents)})
        asked = {"condition": "The roof leaks.", "collection": "letters"}
        assert client.api.call("POST", "/v1/estimates", asked)["tokens"] > 0
        first, again = client.run(code=FIND), client.run(code=FIND)
        assert (first.status, len(first.rows), first.coverage[0].ended) == ("completed", 12, "rule")
        assert (again.rows, again.usage.model_calls) == (first.rows, 0)

        client.api.call("POST", f"{path}/delete", {"ids": ["l005"]})
        client.api.call("POST", path, {"documents": msgspec.to_builtins(documents[5:6])})
        assert client.run(code=FIND).usage.model_calls == 1

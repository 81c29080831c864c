"""BARGAIN's filter with a recall target, with the same reader as its cheap and its dear model."""

from functools import cache

from BARGAIN import BARGAIN_R, Oracle, Proxy

from benchmarks.reading.labelled import MESSAGE_TOKENS, tokens

PROMPT = "Does this hold of the document? Reply True or False. {}"
_tokens_once = cache(tokens)


def bargain(corpus, reader, condition):
    """The ids that it keeps, and its tokens."""
    ids, spent = list(corpus.documents), []

    def ask(name):
        text = corpus.documents[str(name)]["text"]
        spent.append(tokens(PROMPT.format(condition)) + _tokens_once(text) + MESSAGE_TOKENS + 1)
        return reader.accepts(str(name))

    class Cheap(Proxy):
        def proxy_func(self, name):
            return ask(name), 1.0

    class Dear(Oracle):
        def oracle_func(self, name, proposed):
            return (answer := ask(name)) == proposed, answer

    kept = BARGAIN_R(Cheap(verbose=False), Dear(verbose=False), target=0.95).process(ids)
    return [ids[int(n)] for n in kept], sum(spent)

"""A folder with `corpus.jsonl.gz` and `labels.jsonl.gz`, and a reader that answers from it."""

import gzip
import hashlib
import json
import threading
from collections import defaultdict
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import bpe_openai

from sac_agent.reading import prompts
from sac_agent.reading.passages import PASSAGE_BYTES, spans

EXAMPLE_TOKENS = 300  # charged for invented examples, though this reader gives none
MESSAGE_TOKENS = 11  # the framing of two messages and a reply


def lines(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


@cache
def _encoding():
    return bpe_openai.get_encoding("o200k_base")


def tokens(text):
    parts = (text[n : n + 50_000] for n in range(0, len(text), 50_000))
    return sum(len(_encoding().encode(part, disallowed_special=())) for part in parts)


def flat(text):
    return " ".join(text.split())


class Corpus:
    def __init__(self, folder):
        self.documents = {one["id"]: one for one in lines(folder / "corpus.jsonl.gz")}
        self.labels = lines(folder / "labels.jsonl.gz")
        self.flat = {name: flat(one["text"]) for name, one in self.documents.items()}
        self.titled, self.places, self.passages = defaultdict(list), defaultdict(list), {}
        for name, one in self.documents.items():
            self.titled[flat(one.get("title", "")[:500])].append(name)
            self.passages[name] = [
                (span, flat(one["text"][slice(*span)]))
                for span in spans(one["text"], PASSAGE_BYTES)
            ]
            for span, text in self.passages[name]:
                self.places[text].append((name, span))


class LabelReader:
    """Accepts a passage that holds half of a labelled span, or of which half is labelled.

    Its mistakes belong to the passage, so asking again does not mend them.
    """

    def __init__(self, corpus, label, misses=0.0, false_accepts=0.0):
        self._corpus, self._label = corpus, label
        self._positives = {one["id"]: one for one in label["positives"]}
        self._misses, self._false_accepts = misses, false_accepts

    def reply(self, system, text):
        if system.startswith(prompts.EXAMPLES[:20]):
            return ""  # Any example that it could write would come from the labels.
        if system.startswith(prompts.SCREEN[:20]):
            numbered = (line.partition(" ") for line in text.split("\n"))
            places = self._corpus.places
            picked = [n for n, _, one in numbered if any(self._quote(*p) for p in places[one])]
            return " ".join(picked) or "0"
        return json.dumps({"1": self._answer(text)}, ensure_ascii=False)

    def accepts(self, name):
        """For a peer that shows it a whole document."""
        return any(self._quote(name, span) for span, _ in self._corpus.passages[name])

    def _answer(self, message):
        title, _, shown = message.partition("\n\n")
        shown = flat(shown)
        for name in self._corpus.titled.get(flat(title)) or self._corpus.documents:
            if shown not in self._corpus.flat[name]:
                continue
            for span, _ in self._corpus.passages[name]:
                if (quote := self._quote(name, span)) and self._is_in(name, span, quote, shown):
                    answer = self._positives.get(name, {}).get("answer")
                    value = self._label["kind"] == "filter" or answer or quote
                    return {"quote": quote, "value": value}
        return None

    def _is_in(self, name, span, quote, shown):
        """At that place: a short span's words may also be elsewhere in the document."""
        passage = flat(self._corpus.documents[name]["text"][slice(*span)])
        return quote in shown and (passage[:60] in shown or passage[-60:] in shown)

    def _quote(self, name, span):
        text, words = self._corpus.documents[name]["text"], None
        for labelled in self._positives.get(name, {}).get("spans", ()):
            start, end = max(span[0], labelled["start"]), min(span[1], labelled["end"])
            if 2 * (end - start) >= min(span[1] - span[0], labelled["end"] - labelled["start"]):
                words = words or flat(text[start:end])
        if not (self._misses or self._false_accepts):
            return words
        drawn = hashlib.blake2b((self._label["id"] + text[slice(*span)]).encode(), digest_size=4)
        chance = int.from_bytes(drawn.digest()) / 2**32
        if words:
            return words if chance >= self._misses else None
        return flat(text[slice(*span)]) if chance < self._false_accepts else None


class Server(ThreadingHTTPServer):
    """Chat Completions on loopback, with usage in o200k tokens."""

    daemon_threads, request_queue_size = True, 64
    reader = None

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        system, text = (message["content"] for message in request["messages"])
        reply = self.server.reader.reply(system, text)
        usage = {
            "prompt_tokens": tokens(system) + tokens(text) + MESSAGE_TOKENS,
            "completion_tokens": tokens(reply) or EXAMPLE_TOKENS,
        }
        choice = {"message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}
        body = json.dumps({"choices": [choice], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass

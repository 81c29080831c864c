from hypothesis import given, settings
from hypothesis import strategies as st

from sac_api.dialects import perplexity
from sac_api.dialects.openai import chat, responses
from sac_sdk.text import clip_to_tokens

MESSAGES = [{"role": "user", "content": "Herons?"}]
ROUTES = {
    "/search": ({"query": "river"}, perplexity.SearchRequest, perplexity.UNUSED),
    "/v1/responses": ({"input": "Herons?"}, responses.ResponseRequest, responses.UNUSED),
    "/v1/chat/completions": ({"messages": MESSAGES}, chat.ChatRequest, chat.UNUSED),
}
WORDS = st.sampled_from(["type", "role", "content", "user", "text", "-", "/", "1/1/0001", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-9, 9) | st.text(max_size=8) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)
CHANGES = st.sampled_from(
    [
        (path, name)
        for path, (_, kind, unused) in ROUTES.items()
        for name in [*kind.__struct_fields__, *unused]
        if name not in ("background", "stream")
    ]
)


@settings(max_examples=60)
@given(CHANGES, VALUES)
def test_any_value_of_any_parameter_is_served_or_refused(serve_host, change, value):
    path, name = change
    serve_host.model.script(otherwise="None.")
    reply = serve_host.post(path, ROUTES[path][0] | {name: value}, key=serve_host.reader)
    assert reply.status_code in (200, 400, 404), reply.text
    assert reply.status_code == 200 or reply.json()["error"]["message"]


@given(st.text(), st.integers(0, 20))
def test_fitted_text_is_within_its_room_and_says_when_it_was_cut(text, most):
    fitted = clip_to_tokens(text, most)
    assert len(fitted.encode()) <= most * 3
    assert fitted == text or not most or (fitted[-1] == "…" and text.startswith(fitted[:-1]))

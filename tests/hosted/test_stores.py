"""One suite for both stores, and what only S3 can do wrong."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import urllib3

from infra.local.calls import Lost
from sac_agent.stores.folder import FolderStore
from sac_agent.stores.port import ABSENT
from sac_agent.stores.s3 import S3Store
from sac_sdk.errors import Conflict, Unavailable


@pytest.fixture
def s3(stack):
    bucket = f"test-{uuid.uuid4().hex}"
    stack.s3.create_bucket(Bucket=bucket)
    return S3Store(bucket, stack.session, stack.aws.url)


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    return FolderStore(tmp_path) if request.param == "folder" else request.getfixturevalue("s3")


def first_write(store, fault):
    """A hook under which the store's first write meets `fault(call, proceed)`."""
    seen = []

    def hook(call, proceed):
        if call.action == "s3:PutObject" and store.bucket in call.resource and not seen:
            seen.append(call)
            return fault(call, proceed)
        return proceed()

    return hook


@pytest.mark.parametrize("data", [b"", bytes(range(256))], ids=["empty", "binary"])
def test_what_is_put_is_got_with_its_version(store, data):
    assert store.get("a/b") is None
    version = store.put("a/b", data)
    assert store.get("a/b") == (data, version)
    assert version != ABSENT


def test_a_write_that_expects_nothing_there_happens_once(store):
    store.put("a/b", b"first", expect=ABSENT)
    with pytest.raises(Conflict):
        store.put("a/b", b"first", expect=ABSENT)


def test_a_write_from_a_stale_version_changes_nothing(store):
    stale = store.put("a/b", b"one")
    store.put("a/b", b"two", expect=stale)
    with pytest.raises(Conflict):
        store.put("a/b", b"three", expect=stale)
    assert store.get("a/b").data == b"two"


def test_a_write_from_a_deleted_version_does_not_bring_it_back(store):
    version = store.put("a/b", b"one")
    store.delete("a/b")
    store.delete("a/b")
    with pytest.raises(Conflict):
        store.put("a/b", b"two", expect=version)
    assert store.get("a/b") is None


def test_keys_come_in_the_order_of_their_bytes_from_a_given_one(store):
    names = ["a/B", "a/b-c", "a/b.json", "a/b/c", "a/b0"]
    for name in [*reversed(names), "ab/x", "b/x"]:
        store.put(name, b"")
    assert list(store.keys("a/")) == names
    assert list(store.keys("a/", after="a/b.json")) == names[3:]
    assert list(store.keys("nothing/")) == []


def test_writers_at_once_lose_no_update(store):
    store.put("a/count", b"0")

    def add_one(_):
        while True:
            stored = store.get("a/count")
            with suppress(Conflict):
                return store.put("a/count", b"%d" % (int(stored.data) + 1), expect=stored.version)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(12)))
    assert store.get("a/count").data == b"12"


def test_keys_go_on_past_a_page(s3):
    s3.client.meta.events.register(
        "provide-client-params.s3.ListObjectsV2", lambda params, **_: params.update(MaxKeys=2)
    )
    names = [f"a/{n}" for n in range(5)]
    for name in names:
        s3.put(name, b"")
    assert list(s3.keys("a/")) == names


def test_a_write_whose_reply_was_lost_is_no_conflict_with_itself(stack, s3):
    def lose_the_reply(call, proceed):
        proceed()
        raise Lost

    with stack.hooked(first_write(s3, lose_the_reply)):
        version = s3.put("a/b", b"mine", expect=ABSENT)
    assert s3.get("a/b") == (b"mine", version)


def test_a_retry_that_finds_another_writers_data_is_a_conflict(stack, s3):
    def overtake(call, proceed):
        s3.put("a/b", b"theirs")
        raise Lost

    with stack.hooked(first_write(s3, overtake)), pytest.raises(Conflict):
        s3.put("a/b", b"mine", expect=ABSENT)


def test_overlapping_conditional_writes_are_tried_again_as_s3_asks(stack, s3):
    with stack.hooked(first_write(s3, lambda c, _: c.refusal(409, "ConditionalRequestConflict"))):
        s3.put("a/b", b"mine", expect=ABSENT)
    assert s3.get("a/b").data == b"mine"


def test_a_refusal_is_never_taken_for_a_missing_object(stack, s3):
    with (
        stack.hooked(lambda call, _: call.refusal(403, "AccessDenied")),
        pytest.raises(Unavailable, match="could not read a/b: AccessDenied"),
    ):
        s3.get("a/b")


def test_a_presigned_url_writes_and_reads_its_object(s3):
    assert urllib3.request("PUT", s3.presign("put", "a/b", 60), body=b"x").status == 200
    assert urllib3.request("GET", s3.presign("get", "a/b", 60)).data == b"x"


@pytest.mark.parametrize("region", ["us-east-1", "eu-west-2"])
def test_on_aws_a_presigned_url_names_the_host_that_the_dns_firewall_allows(region):
    import boto3

    url = S3Store("bucket", boto3.Session(region_name=region)).presign("get", "a/b", 60)
    assert url.startswith(f"https://bucket.s3.{region}.amazonaws.com/a/b?X-Amz-Algorithm=AWS4-")

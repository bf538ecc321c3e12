"""Kept, batched and single lists are the same, whatever is written to the graph meanwhile."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

import graphrec
from graphrec.data import building
from graphrec.db.client.runner import Runner
from graphrec.db.mapping.schema import Schema
from graphrec.service import batches, cache
from graphrec.service.lists import answer_each
from graphrec.service.requests import OneList
from tests.service.running import OTHER, USER, counted, recommended, rows, running

MAPPING = """
[poi]
where = ["closed is null"]
[[visits]]
type = "CHECKED_IN"
time = "at"
count = "count"
slot = "slot"
rating = "rating"
[[visits]]
type = "HID"
means = "dismissed"
[screens.lunch]
category = ["Food"]
k = 3
[screens.now]
at = "now"
"""
ME, PLACE = "MATCH (me:User {id: $user})", "MATCH (place:POI {id: $poi})"
FRIEND = f"{ME} MATCH (me)-[:FRIEND]-(friend) WITH me, friend ORDER BY friend.id LIMIT 1"
ADD = (
    "CREATE (me)-[:CHECKED_IN {at: localdatetime('2024-05-01T12:00'), count: 1, test: 1}]->(place)"
)
CHANGES = {
    "a check-in": f"{ME} {PLACE} {ADD}",
    "a dismissal": f"{ME} {PLACE} CREATE (me)-[:HID {{test: 1}}]->(place)",
    "a block": f"{FRIEND} CREATE (friend)-[:BLOCKED {{test: 1}}]->(me)",
    "an opt-out": f"{ME} SET me.opted_out = true, me.test = 1",
    "a friend's opt-out": f"{FRIEND} SET friend.opted_out = true, friend.test = 1",
    "a closed place": f"{PLACE} SET place.closed = true, place.test = 1",
}
UNDO = """
CALL () { MATCH ()-[link WHERE link.test = 1]->() DELETE link }
MATCH (node WHERE node.test = 1) REMOVE node.test, node.opted_out, node.closed
"""


@pytest.fixture(scope="module")
def served(city, city_server, tmp_path_factory):
    """A service under a mapping with dismissals, and a model that keeps nothing to compare with."""
    mapping = tmp_path_factory.mktemp("cache") / "graphrec.toml"
    mapping.write_text(MAPPING)
    with pytest.MonkeyPatch.context() as patch:
        # Or one model could read all places while a test has closed one, and the other not.
        patch.setattr("graphrec.service.backend.REFRESH_SECONDS", 3600)
        patch.setattr("graphrec.store.served.STALE_SECONDS", 3600)
        yield from _both(city, city_server, mapping)


def _both(city, city_server, mapping):
    with (
        graphrec.connect(city_server.start(), mapping=Schema.read(mapping), home=city.home) as own,
        running(city.home, mapping=mapping) as client,
    ):
        yield client, graphrec.load_model(graph=own)


@pytest.fixture
def write(city):
    """Writes that the service is not told of, which are undone afterwards."""
    yield city.runner.write
    city.runner.write(UNDO)


def essence(found):
    return [(row["poi"], row["source"], pytest.approx(row["score"], abs=1e-4)) for row in found]


def single(model, user, **options):
    return essence(model.recommend(user, **options).to_dict("records"))


def asked(client, user, **options):
    found = rows(client.get("/recommend", params={"user": user, **options}))
    return [(row["poi"], row["source"], row["score"]) for row in found]


@contextmanager
def from_the_cache(client, lists=1):
    before = counted(client, "cached_lists_total")
    yield
    assert counted(client, "cached_lists_total") == before + lists


def kept(client, user, **options):
    """A list that is in the cache, and was last checked at the latest commit."""
    for _ in range(3):
        asked(client, user, **options)
    with from_the_cache(client):
        return asked(client, user, **options)


def with_friends(write):
    """Someone with no visits and just three friends, so that each friend shows in their list."""
    write(
        "MATCH (friend:User WHERE friend.id IN ['user-0010', 'user-0011', 'user-0012']) "
        "MERGE (me:User {id: 'loner'}) CREATE (me)-[:FRIEND {test: 1}]->(friend)"
    )
    return "loner"


@pytest.mark.parametrize("change", CHANGES)
def test_a_write_counts_in_the_next_request(served, write, change):
    client, model = served
    user = with_friends(write) if "friend" in CHANGES[change] else USER
    try:
        before = kept(client, user)
        write(CHANGES[change], user=user, poi=before[0][0])
        assert before != asked(client, user) == single(model, user)
        write(UNDO)
        assert asked(client, user) == single(model, user)
    finally:
        write("MATCH (me:User {id: 'loner'}) DETACH DELETE me")


def test_a_deleted_check_in_counts_even_with_another_in_its_place(served, write):
    client, model = served
    before = kept(client, USER)
    write(CHANGES["a check-in"], user=USER, poi=before[0][0])
    assert before[0][0] not in [poi for poi, *_ in kept(client, USER)]
    swap = f"{ME} {PLACE} MATCH (me)-[old WHERE old.test = 1]->() DELETE old {ADD}"
    write(swap, user=USER, poi=before[1][0])
    assert asked(client, USER) == single(model, USER)
    kept(client, USER)
    write(UNDO)
    assert asked(client, USER) == before


def test_a_place_that_closes_moves_the_later_pages(served, write):
    client, model = served
    before = kept(client, USER, k=3, offset=3)
    write(CHANGES["a closed place"], poi=recommended(client)[0])
    assert before != asked(client, USER, k=3, offset=3) == single(model, USER, k=3, offset=3)


def test_a_quiet_graph_is_not_read_and_a_strangers_write_keeps_the_list(served, write, monkeypatch):
    client, model = served
    before, checked = kept(client, USER), []
    recheck = type(model.graph).recheck
    monkeypatch.setattr(
        type(model.graph), "recheck", lambda *them: checked.append(them[1]) or recheck(*them)
    )
    assert asked(client, USER) == before and not checked
    write(CHANGES["a check-in"], user=OTHER, poi=before[0][0])
    with from_the_cache(client):
        assert asked(client, USER) == before
    assert checked == [[USER]]


def test_a_kept_list_does_not_wait_for_one_that_is_being_made(served, monkeypatch):
    client, _ = served
    before, begun, over = kept(client, USER), threading.Event(), threading.Event()

    def held_up(*arguments):
        begun.set()
        over.wait(60)
        return answer_each(*arguments)

    monkeypatch.setattr(batches, "answer_each", held_up)
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(asked, client, OTHER, k=7)
        begun.wait(60)
        assert asked(client, USER) == before and not other.done()
        over.set()
    assert len(other.result()) == 7


def test_without_a_bookmark_every_list_is_checked(served, write, monkeypatch):
    client, model = served
    monkeypatch.setattr(Runner, "last_commit", lambda runner: None)
    before = kept(client, USER)
    write(CHANGES["a check-in"], user=USER, poi=before[0][0])
    assert before != asked(client, USER) == single(model, USER)


def test_time_alone_can_change_a_list(served, write, monkeypatch):
    client, _ = served
    with from_the_cache(client, 0):
        for _ in range(3):
            asked(client, USER, at="now")
    [(top, *_), *_], soon = asked(client, USER), time.time() + 3600
    future = f"{ME} {PLACE} CREATE (me)-[:CHECKED_IN {{at: $at, test: 1}}]->(place)"
    write(future, user=USER, poi=top, at=datetime.fromtimestamp(soon, UTC))
    assert kept(client, USER)[0][0] == top
    later = SimpleNamespace(time=lambda: soon, monotonic=lambda: time.monotonic() + 60)
    for module in (building, cache):
        monkeypatch.setattr(module, "time", later)
    assert top not in recommended(client)


def test_the_screens_are_those_of_the_named_mapping(served):
    client, model = served
    assert kept(client, USER, screen="lunch") == single(model, USER, category="Food", k=3)
    with from_the_cache(client, 0):
        assert asked(client, USER, screen="now") and asked(client, USER, screen="now")


def test_the_least_used_lists_make_room(served, monkeypatch):
    client, _ = served
    monkeypatch.setattr(cache, "MOST_BYTES", 5000)
    for user in (USER, OTHER):
        kept(client, user, k=9)
    with from_the_cache(client, 0):
        asked(client, USER, k=9)


def test_each_list_of_a_batch_has_its_own_moment_and_its_own_faults(model):
    located = model.snapshot.places
    wanted = [
        {"user": user, **options}
        for at, user in enumerate([USER, OTHER, USER, "a stranger", "user-0004"])
        for near in [f"{located.lat[at]},{located.lon[at]}"]
        for options in (
            {"near": near},
            {"near": near, "within": 1.5},
            {"near": near, "at": f"2024-05-0{at + 1}T1{at}:30"},
            {"at": f"2024-01-2{at}T0{at}:00+09:00", "revisits": True},
            {"at": f"2024-01-1{at}", "revisits": True},
        )
    ]
    faulty = OneList(user=USER, near="91,0").question()
    questions = [OneList(**options).question() for options in wanted]
    outcomes = answer_each(model, [faulty, *questions])
    assert "LAT,LON" in str(outcomes[faulty])
    for question, options in zip(questions, wanted, strict=True):
        assert list(outcomes[question].places) == model.recommend(**options)["poi"].tolist()


def test_kept_batched_and_single_lists_agree_under_concurrent_writes(served, write, city):
    """Each writer has a user, and compares after every write. Readers ask for them all the time."""
    client, model = served
    users, over = [f"user-00{number}" for number in (20, 21, 22)], threading.Event()
    changes = [CHANGES[it] for it in ("a check-in", "a dismissal", "a check-in", "an opt-out")]
    undo = f"{ME} REMOVE me.opted_out WITH me MATCH (me)-[link WHERE link.test = 1]->() DELETE link"

    def read(seed):
        rng = random.Random(seed)
        while not over.is_set():
            asked(client, rng.choice([*users, USER, OTHER]))

    def change(user):
        for query in [*changes, undo] * 2:
            before = asked(client, user)
            write(query, user=user, poi=before[0][0])
            found = asked(client, user)
            batch = rows(client.post("/recommend", json={"users": [USER, user, OTHER]}))
            assert before != found == single(model, user)
            assert found == essence(row for row in batch if row["user"] == user)

    cached = counted(client, "cached_lists_total")
    with ThreadPoolExecutor(7) as pool:
        readers = [pool.submit(read, seed) for seed in range(4)]
        try:
            list(pool.map(change, users))
        finally:
            over.set()
        for reader in readers:
            reader.result()
    assert counted(client, "cached_lists_total") > cached


def test_a_forgotten_person_gets_no_kept_list(served, city):
    """It comes last, since the service then loads its model again."""
    client, _ = served
    city.check_in("passer-by", "place-0007", "2024-06-01T19:30")
    assert kept(client, "passer-by")[0][1] == "history"
    city.forget("passer-by")
    assert asked(client, "passer-by")[0][1] == "popular"

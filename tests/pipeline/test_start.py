"""Opening a model and answering one user derives nothing from the whole graph."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import graphrec
from graphrec.data import ids, texts
from graphrec.data.erasures import Erasure, Erasures
from graphrec.data.ids import UNKNOWN, Ids
from graphrec.data.texts import PackedTexts
from graphrec.pipeline.history import StoredHistories
from graphrec.signals.query import Query
from graphrec.store import archive, kept, saved
from graphrec.store.saved import SavedModel

WORDS = np.array(sorted({"", "é", "日本", "\udc80", "🙂", *map(str, range(300))}), dtype=object)


@pytest.fixture(scope="module")
def trained(model, tmp_path_factory):
    """A model, and a file of it in which all text is packed, as a large model's is."""
    path = tmp_path_factory.mktemp("start") / "model.graphrec"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(archive, "DECODED_AT_ONCE", 0)
        model.save(path)
    return model, path


def test_one_answer_derives_no_table_and_decodes_no_whole_column(trained, monkeypatch):
    model, path = trained
    user = model.users.values[3]
    asked = [{}, {"explain": True}, {"at": "2030-01-01T12:00", "revisits": True, "explain": True}]
    expected = [model.recommend(user, **options) for options in asked]
    monkeypatch.setattr(texts, "_FEW", np.inf)
    monkeypatch.setattr(ids, "_IDS_PER_SEARCH", 0)
    monkeypatch.delattr(Query, "everyone")
    monkeypatch.delattr("graphrec.signals.network.links_of")
    opened = graphrec.load_model(path)
    stored, world = set(opened.trained.tables), opened.snapshot
    for options, frame in zip(asked, expected, strict=True):
        pd.testing.assert_frame_equal(opened.recommend(user, **options), frame, check_exact=True)
    assert set(opened.trained.tables) == stored
    for column in (world.users.values, world.pois.values, world.places.name, world.places.zone):
        assert "_decoded" not in vars(column)


def test_packed_text_serves_every_kind_of_question(trained, tmp_path):
    model, path = trained
    graphrec.load_model(path).save(tmp_path / "again.graphrec")
    poi = model.recommend(model.users.values[3])["poi"].iloc[0]
    for ask in (
        lambda it: it.recommend(all=True, reasons=True),
        lambda it: it.recommend(it.users.values[3], exclude=[poi], explain=True),
        lambda it: it.audience(poi),
        lambda it: it.similar_places(3),
    ):
        for file in (path, tmp_path / "again.graphrec"):
            pd.testing.assert_frame_equal(ask(graphrec.load_model(file)), ask(model))


def test_tables_of_another_version_are_ignored(trained, monkeypatch):
    assert SavedModel.load(trained[1]).tables
    monkeypatch.setattr("graphrec.store.tables.TABLES_VERSION", saved.TABLES_VERSION + 1)
    assert not SavedModel.load(trained[1]).tables


def test_an_erasure_is_checked_once_and_leaves_no_old_table(trained, tmp_path, monkeypatch):
    before = SavedModel.load(trained[1])
    first, second = (
        Erasure.of([user], [], "", "00" * 32) for user in before.snapshot.users.values[3:5]
    )
    after = kept.without_erased(before, Erasures([first]))
    visitors = [it.network().visitors.sum() for it in (after, before)]
    assert visitors[0] < visitors[1]
    after.save(tmp_path / "after.graphrec")
    after = SavedModel.load(tmp_path / "after.graphrec")
    both = kept.without_erased(after, Erasures([first, second]))
    assert len(both.snapshot.users) == len(before.snapshot.users) - 2
    monkeypatch.delattr(Erasures, "find")
    assert kept.without_erased(after, Erasures([first])) is after


def test_stored_histories_equal_a_part_of_everyone(trained):
    world = trained[0].snapshot
    rows = np.array([7, 0, len(world.users) - 1, 7], dtype=np.int32)
    found = StoredHistories(world).query([*world.users.values[rows], "a stranger"])
    expected = Query.everyone(world).take(rows)
    assert np.array_equal(found.visits.user, expected.visits.user)
    assert np.array_equal(found.visits.instant, expected.visits.instant)
    assert found.friends.lengths.tolist() == [*expected.friends.lengths, 0]
    assert np.array_equal(found.friends.columns, expected.friends.columns)


@pytest.mark.parametrize(
    "rows", [0, -1, np.int32(5), [], [304, 0, -2], np.arange(305), slice(3, 9), WORDS > "98"]
)
def test_packed_texts_index_as_an_array_does(rows):
    assert np.array_equal(PackedTexts.of(WORDS)[rows], WORDS[rows])


def test_packed_texts_stand_in_for_an_array():
    plain = WORDS[WORDS != "\udc80"]
    packed = PackedTexts.of(plain)
    assert pa.array(packed, pa.large_string()).to_pylist() == packed.tolist() == list(plain)
    assert pd.Series(packed).tolist() == pd.array(packed, dtype="str").tolist() == list(plain)
    assert np.array_equal(packed == "é", plain == "é")
    with pytest.raises(IndexError):
        packed[len(plain)]


def test_a_search_finds_what_a_dict_does(monkeypatch):
    monkeypatch.setattr(ids, "_IDS_PER_SEARCH", 0)
    packed = Ids(PackedTexts.of(WORDS))
    assert packed.rows([*WORDS, "1a", "🙂🙂"]).tolist() == [*range(len(WORDS)), UNKNOWN, UNKNOWN]
    assert "_row_of" not in vars(packed)

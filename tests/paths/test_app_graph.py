"""What an app's graph gathers beside its real visits changes no list."""

from pandas.testing import assert_frame_equal

from graphrec import train
from graphrec.db.mapping.schema import Schema
from graphrec.graph import Graph
from tests.conftest import empty
from tests.paths.app_graph import MEMBERS, STAFF, write_app
from tests.paths.worlds import assert_same

CLEAN_MAPPING = """
words = { item = "venue", verb = "booked" }
user = { label = "Member", attributes = ["age_band"] }
categories = { type = "SERVES", label = "Cuisine" }
nodes.Chain = { label = "Chain", id = "name" }
relations.chain = { source = "P", target = "Chain", type = "PART_OF" }
eligible.unless.status = "closed"
visits = [
  { type = "MADE", through = { label = "Booking", type = "AT" }, time = "starts_at" },
  { type = "SAVED", means = "saved", time = "at" },
  { type = "DISMISSED", means = "dismissed", time = "at" },
]
[poi]
label = "Venue"
location = ["lat", "lng"]
hours = "opening_times"
attributes = ["price", "sponsored"]
"""


def test_the_lists_equal_those_of_the_graph_cleaned_beforehand(runner, tmp_path):
    def lists(graph):
        model = train(graph, cases=200, context=False)
        return model, model.recommend(list(MEMBERS), k=5, reasons=True)

    write_app(runner, clean=True)
    clean = Graph(runner, Schema.parse(CLEAN_MAPPING), tmp_path / "clean")
    snapshot, (_, expected) = clean.snapshot(), lists(clean)

    empty(runner)
    links = write_app(runner, clean=False)
    proposed = Schema.parse(clean.propose_mapping().text)
    graph = Graph(runner, proposed, tmp_path / "raw")
    assert proposed.words == clean.schema.words
    assert_same(graph.snapshot(), snapshot)
    model, found = lists(graph)
    assert_frame_equal(found, expected)
    assert found["user"].nunique() == len(MEMBERS)
    dismissed = {(str(member), str(venue)) for member, venue, _ in links["DISMISSED"]}
    assert not dismissed & set(zip(found["user"], found["poi"], strict=True))
    assert model.recommend(STAFF[0]).empty

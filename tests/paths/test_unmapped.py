"""Paths over a graph that has no mapping, no users and no places."""

import pytest

from graphrec.db.mapping.schema import Schema
from graphrec.errors import InputError, MappingError, NotFoundError, PathError
from graphrec.graph import Graph
from tests.conftest import empty

ACTED = "Person-[ACTED_IN]-Movie-[ACTED_IN]-Person"


@pytest.fixture(scope="module")
def films(shared_runner, tmp_path_factory):
    empty(shared_runner)
    shared_runner.write(
        """
        CREATE (ann:Person {name: 'Ann Lee', born: 1960}), (bo:Person {name: 'Bo', born: 1980}),
          (cy:Person {name: 'Cy', born: 1990}), (di:Person {name: 'Di'}),
          (ed:Person {name: 'Ed', opted_out: true}),
          (one:Movie {id: 1, title: 'Dawn'}), (two:Movie {id: 2, title: 'Dusk'}),
          (three:Movie {id: 3, title: 'Dusk'}), (x:A), (y:A),
          (ann)-[:ACTED_IN {part: 'lead'}]->(one), (ann)-[:ACTED_IN {part: 'lead'}]->(two),
          (bo)-[:ACTED_IN {part: 'lead'}]->(one), (bo)-[:ACTED_IN {part: 'extra'}]->(two),
          (cy)-[:ACTED_IN {part: 'extra'}]->(one), (ed)-[:ACTED_IN]->(one),
          (di)-[:DIRECTED]->(three), (ann)-[:KNOWS]->(bo), (bo)-[:KNOWS]->(cy),
          (one)-[:HAS]->(x), (three)-[:HAS]->(x), (one)-[:HAS]->(y), (di)-[:HAS]->(y)
        """
    )
    return Graph(shared_runner, Schema(), tmp_path_factory.mktemp("home"))


def scores(frame):
    return dict(zip(frame["name"], frame["score"], strict=True))


def test_any_label_and_type(films):
    assert scores(films.similar("Ann Lee", ACTED)) == {"Bo": 1, "Cy": 2 / 3}
    weighted = "Person-[ACTED_IN, part=p]-Movie-[ACTED_IN, part=p]-Person"
    assert scores(films.similar("ann lee", weighted)) == {"Bo": 0.5}
    assert scores(films.similar("Cy", "Person-[KNOWS]-Person-[KNOWS]-Person")) == {"Ann Lee": 1}
    assert scores(films.similar("Ann Lee", ACTED, where="born>1985")) == {"Cy": 2 / 3}
    assert scores(films.similar("Dawn", "Movie-A-Movie")) == {"Dusk": 2 / 3}
    assert films.pathsim("Movie-A-Movie").to_numpy().tolist() == [
        ["1", 1, "3", 2 / 3, "Dawn", "Dusk"],
        ["3", 1, "1", 2 / 3, "Dusk", "Dawn"],
    ]
    assert films.pathsim("A-Movie-A")["score"].tolist() == [2 / 3, 2 / 3]
    assert films.path_counts("Person-[KNOWS]->Person").matrix.sum() == 2
    found = films.path_instances("Bo", "Dawn", path="Person-[ACTED_IN]-Movie")
    assert found[["target", "instances", "name"]].to_numpy().tolist() == [["1", 1, "Dawn"]]


def test_an_empty_answer_says_why(films, caplog):
    assert "has no link Person-[ACTED_IN]-Movie" in films.similar("Di", ACTED).attrs["why"]
    assert "has no link" in caplog.text
    directed = ACTED.replace("ACTED_IN", "DIRECTED")
    assert "only back to itself" in films.similar("Di", directed).attrs["why"]
    assert "joins no two nodes" in films.pathsim(directed).attrs["why"]


@pytest.mark.parametrize(
    ("node", "path", "error", "message"),
    [
        ("Ann Lea", ACTED, NotFoundError, "did you mean 'Ann Lee'"),
        ("Dusk", "Movie-A-Movie", InputError, "Give the id of one: 2, 3"),
        ("Bo", "Person-Movie-Person", PathError, r"Person-\[ACTED_IN\]-Movie, Person-\[DIRECTED"),
        ("Bo", "Persn-Movie-Person", PathError, "Did you mean Person"),
        ("Bo", "U-P-U", MappingError, "own labels: A, Movie, Person"),
    ],
)
def test_mistakes_name_the_cure(films, node, path, error, message):
    with pytest.raises(error, match=message):
        films.similar(node, path)


def test_written_peers_are_no_part_of_a_path_and_can_be_unpublished(films):
    assert len(films.pathsim(ACTED, k=1, write="PEER")) == 3
    with pytest.raises(PathError, match="No relation 'PEER'"):
        films.similar("Bo", "Person-[PEER]-Person-[PEER]-Person")
    with pytest.raises(InputError, match="already means something else"):
        films.pathsim(ACTED, write="DIRECTED")
    assert films.unpublish().relationships == 3


def test_the_summary(films):
    summary = films.summary()
    assert summary.labels.to_numpy().tolist() == [
        ["Person", 5, "born, name, opted_out"],
        ["Movie", 3, "id, title"],
        ["A", 2, ""],
    ]
    assert summary.relationships.to_numpy().tolist() == [
        ["Person", "ACTED_IN", "Movie", 6],
        ["Movie", "HAS", "A", 3],
        ["Person", "KNOWS", "Person", 2],
        ["Person", "DIRECTED", "Movie", 1],
        ["Person", "HAS", "A", 1],
    ]
    assert "ACTED_IN" in repr(summary) and "<td>ACTED_IN</td>" in films._repr_html_()

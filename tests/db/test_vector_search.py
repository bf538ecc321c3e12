import neo4j

from tests.db.stored import FixedLists, checkins
from tests.paths.test_docs import blocks

VECTORS = {"place-0007": [1, 0], "near": [1, 0.1], "far": [0, 1]}


def test_the_documented_search_for_this_release_works_and_is_not_deprecated(graph, server):
    graph.load(checkins(*(("ann", poi) for poi in VECTORS), columns=("user", "poi")))
    graph.runner.write("MATCH (poi:POI) SET poi.name = poi.id")
    graph.publish(FixedLists(graph, {"ann": []}, vectors=VECTORS), vectors=True)
    newer, older = (it for it in blocks("publishing.md", "cypher") if "graphrec_places" in it)
    with neo4j.GraphDatabase.driver(server.uri, auth=server.auth) as driver:
        found = driver.execute_query(older if graph.runner.version.startswith("5.") else newer)
    assert [name for name, _ in found.records] == ["near", "far"]
    assert not [it for it in found.summary.gql_status_objects if "deprec" in it.status_description]

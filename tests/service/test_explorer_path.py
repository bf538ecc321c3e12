"""A meta path's page in Chromium, and the counts behind it."""

import pytest
from playwright.sync_api import expect

from graphrec.paths.sparse import hop_matrices
from tests.service.browsing import enter, expect_names, expect_only_text, field, visit
from tests.service.running import USER, rows

WEIGHTED = "U-[slot=t]-P-[slot=t]-U"


def asked(client, route, **parameters):
    return client.get(f"/explorer/path/{route}", params=parameters)


def test_peers_instances_and_cypher_that_runs(page, client, city):
    visit(page, client, "path", source=USER)
    expect_names(page, "peers", city.similar(USER, "U-P-U", 20)["id"])
    enter(page, "Meta path", WEIGHTED)
    peers = city.similar(USER, WEIGHTED, 20)
    expect(page.locator("#peers .name small")).to_have_text([f"{it:.3f}" for it in peers["score"]])
    copied = city.query(page.locator("#peers-cypher pre").text_content())
    assert copied["id"].tolist() == peers["id"].tolist()

    page.locator("#peers button").nth(1).click()
    page.reload()
    atomic = city.path_instances(USER, peers["id"][1], path=WEIGHTED)
    expect(page.locator("#ends")).to_have_text(f"from {USER} to {peers['id'][1]}")
    expect(page.locator("#atomic li")).to_have_count(len(atomic))
    assert set(page.locator("#atomic span").all_text_contents()) == set(atomic["path"])
    counted = city.query(page.locator("#pair-cypher pre").text_content())
    assert counted["instances"].tolist() == [atomic["instances"].sum()]
    expect_only_text(page)
    place = page.locator("#flow a.visited").first
    name = place.locator("span").text_content()
    place.click()
    expect(page.locator("#place-name")).to_have_text(name)


def test_a_path_from_a_place_one_that_is_not_symmetric_and_a_typo(page, client, city):
    visit(page, client, "path", path="U-U-P", source=USER)
    reached = city.path_instances(USER, path="U-U-P")["instances"].nlargest(20)
    expect(page.locator("#peers .name small")).to_have_text([f"{it:,}" for it in reached])
    page.get_by_role("button", name="P-U-P").click()
    expect(page.locator("#measure")).to_have_text("PathSim")
    source = page.url.rpartition("source=")[2]
    expect_names(page, "peers", city.similar(source, "P-U-P", 20)["name"])
    expect(field(page, "From")).not_to_have_value(source)  # it shows the name
    enter(page, "Meta path", "P-[naer]-P")
    expect(page.get_by_role("alert")).to_contain_text("^^^^")
    for left in ("#peers", "#flow", "#peers-cypher"):
        expect(page.locator(left)).to_be_empty()


@pytest.mark.parametrize("path", [WEIGHTED, "U-[slot=t]-P-[slot=t]-U-P", "U-P-[next]->P-C"])
def test_the_instances_through_each_node_and_link_are_exact(client, city, model, path):
    peers = rows(asked(client, "peers", path=path, source=USER))["peers"]
    found = rows(asked(client, "instances", path=path, source=USER, target=peers[0]["id"]))
    world, layers = model.snapshot, found["layers"]
    hops = [hop.toarray() for hop in hop_matrices(world, city.parse_path(path))]

    def through(fixed):
        """The instances that have these nodes at these positions."""
        front = 1.0 * (world.users.values == USER)
        for at, hop in enumerate(hops, 1):
            front, ids = front @ hop, world.nodes[layers[at]["type"]].values
            if id := (fixed | {len(hops): peers[0]["id"]}).get(at):
                front *= (ids == id).repeat(len(front) // len(ids))
        return front.sum()

    for at, layer in enumerate(layers):
        counts = [node["instances"] for node in layer["nodes"]]
        assert counts and counts == [through({at: node["id"]}) for node in layer["nodes"]]
        assert sum(counts) + layer["others"] == through({})
    for at, links in enumerate(found["links"]):
        starts, ends = ([node["id"] for node in it["nodes"]] for it in layers[at : at + 2])
        pairs = [[a, b, through({at: a, at + 1: b})] for a in starts for b in ends]
        assert sorted(links) == sorted(pair for pair in pairs if pair[2])


def test_no_home_and_no_opt_out_is_named(client, model):
    world = model.snapshot
    homes = world.pois.values[model.trained.privacy.home]
    owner = world.users.values[world.visits.user[model.trained.privacy.home[world.visits.poi]][-1]]
    haunt = world.pois.values[world.visits.poi[world.opted_out[world.visits.user]][0]]
    for path, source in (("U-P-U", owner), ("U-T-U", owner), ("P-U-P", haunt)):
        answers = [
            asked(client, "peers", path=path, source=source),
            asked(client, "instances", path=path, source=source, target=source),
        ]
        assert rows(answers[1])["layers"][1]["nodes"]
        assert not [id for id in (*homes, "user-0004") for it in answers if id in it.text]


def test_a_path_keeps_to_the_mapping(client, city):
    create = "MATCH (user:User {id: $id}) CREATE (user)-[:PAYS_WITH]->(:Card {id: 'secret'})"
    city.runner.write(create, id=USER)
    try:
        assert len(city.path_instances(USER, path="User-[PAYS_WITH]-Card")) == 1
        answer = asked(client, "peers", path="User-[PAYS_WITH]-Card", source=USER)
    finally:
        city.runner.write("MATCH (card:Card) DETACH DELETE card")
    assert answer.status_code == 422 and "secret" not in answer.text

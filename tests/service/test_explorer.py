"""The explorer and the API's docs, in Chromium."""

import re

import numpy as np
from playwright.sync_api import expect

from graphrec.data.building import build_snapshot
from graphrec.demo import generate_city
from graphrec.demo.mark import mark_synthetic
from graphrec.inputs import read_tables
from graphrec.store import kept
from graphrec.training.fit import fit
from tests.service.running import MARKUP, ODD_USER, TOKEN, USER, rows, running


def show(page, client, user=USER):
    page.goto(str(client.base_url))
    expect(page.locator("#list button")).to_have_count(10)
    enter(page, "User", user)


def enter(page, label, text):
    page.get_by_label(re.compile(label)).fill(text)
    page.get_by_label(re.compile(label)).press("Enter")


def expect_list(page, frame):
    assert len(frame)
    expect(page.locator("#list b")).to_have_text(frame["name"].tolist())


def test_find_a_user_and_see_why(page, client, city, model):
    show(page, client)
    expected = model.recommend(USER, explain=True)
    expect_list(page, expected)
    visited = len(set(city.histories([USER], model.snapshot).visits.poi))
    expect(page.locator("#map .visit")).to_have_count(visited)
    expect(page.locator("#map .pin")).to_have_count(10)
    expect(page.locator("#synthetic")).to_be_hidden()
    expect(page.locator("#degraded")).to_be_hidden()

    page.locator("#map .pin").nth(4).dispatch_event("click")
    chosen = expected.iloc[4]
    expect(page.locator("#chosen")).to_have_text(chosen["name"])
    paths = list(dict.fromkeys(instance["path"] for instance in chosen["instances"]))
    expect(page.locator("#paths .path-name")).to_have_text(paths)
    shares = [float(it.get_attribute("value")) for it in page.locator("#shares data").all()]
    assert np.isclose(sum(shares), chosen["score"], atol=1e-3)
    ranker = page.locator("#ranker").input_value()
    weights = model.weights().query("kept").query(f"ranker == '{ranker}'")
    expect(page.locator("#weights li")).to_contain_text(weights["signal"].tolist())

    page.locator("#user").fill("R-000")  # user-0004 has opted out
    expect(page.locator("#users option")).to_have_count(
        sum("r-000" in it for it in model.users.values) - 1
    )


def test_time_and_position_change_the_list(page, client, model):
    show(page, client)
    expect_list(page, model.recommend(USER))
    visits = page.locator("#visit-count").text_content()
    page.get_by_label("Local time").fill("2024-04-20T21:30")
    expect_list(page, model.recommend(USER, at="2024-04-20T21:30"))
    expect(page.locator("#visit-count")).not_to_have_text(visits)
    page.locator("#map").click(position={"x": 70, "y": 12})
    near = page.get_by_label("Position").input_value()
    expect_list(page, model.recommend(USER, at="2024-04-20T21:30", near=near))
    expect(page.locator("#map .here")).to_have_count(1)
    enter(page, "Category", "Fod")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'Food'")
    expect(page.locator("#list button")).to_have_count(0)


def test_names_stay_text(page, client, model):
    show(page, client, ODD_USER)
    expect_list(page, model.recommend(ODD_USER))
    expect(page.locator("#paths .user.end title")).to_have_text(ODD_USER)
    for marker in ("#map .pin", "#map .visit"):
        page.locator(marker).first.dispatch_event("mouseover")
        expect(page.locator(".leaflet-tooltip").last).to_contain_text(MARKUP)
    enter(page, "Category", MARKUP)
    expect(page.get_by_role("alert")).to_contain_text("<img")
    assert page.locator("img").count() == 0 and page.title() == "graphrec explorer"


def test_the_backdrop_shows_no_sensitive_place(client, model):
    world = {"south": -90, "north": 90, "west": 180, "east": 540}  # the map, panned once around
    shown = {row["poi"] for row in rows(client.get("/explorer/places", params=world))}
    sensitive = model.trained.privacy.sensitive
    assert sensitive.any() and shown == set(model.snapshot.pois.values[~sensitive])


def test_a_token_tiles_and_the_synthetic_mark(page, client, own_home):
    mark_synthetic(own_home)
    tiles = f"{client.base_url}/tiles/{{z}}/{{x}}/{{y}}.png"  # another origin, on loopback
    with running(own_home, token=TOKEN, tiles=tiles, tiles_credit=MARKUP) as guarded:
        page.goto(str(guarded.base_url))
        with page.expect_response(
            lambda it: it.status == 401 and "authorization" in it.request.headers
        ):
            enter(page, "API token", "wrong")
        with page.expect_request(re.compile(r"/tiles/\d+/\d+/\d+\.png")) as tile:
            enter(page, "API token", TOKEN)
        expect(page.locator("#list button")).to_have_count(10)
        expect(page.locator("#synthetic")).to_be_visible()
        expect(page.locator("#credit")).to_have_text(MARKUP)
        assert "authorization" not in tile.value.all_headers()


def test_places_without_coordinates_and_a_graph_that_is_not_live(page, own_home):
    checkins, pois, _ = generate_city(users=60, places=100, days=21)
    tables = read_tables(checkins[["user", "poi"]], pois[["poi", "name"]])
    plain = fit(build_snapshot(tables.checkins, tables.pois), cases=300)
    kept.promote(plain.trained, own_home, force=True)
    with running(own_home) as client:
        show(page, client)
        expect_list(page, plain.recommend(USER))
        expect(page.locator("#no-map")).to_be_visible()
        expect(page.locator("#degraded")).to_be_visible()


def test_the_docs_need_no_other_host(page, client):
    page.goto(f"{client.base_url}/docs")
    expect(page.locator(".opblock-summary-path", has_text="/audience")).to_be_visible()

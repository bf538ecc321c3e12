"""A user's page, in Chromium."""

import re
from itertools import combinations

import numpy as np
from playwright.sync_api import expect

from graphrec.data.building import build_snapshot
from graphrec.db.mapping.schema import Schema
from graphrec.demo import generate_city
from graphrec.inputs import read_tables
from graphrec.store import kept
from graphrec.training.fit import fit
from tests.service.browsing import enter, expect_names, expect_only_text, field, visit
from tests.service.running import MARKUP, ODD_USER, OTHER, USER, running


def expect_list(page, frame):
    expect_names(page, "list", frame["name"])


def expect_weights(page, model, ranker):
    own = model.weights().query("kept and ranker == @ranker")
    expect(page.locator("#weights li")).to_have_count(len(own))
    shown = [float(it.get_attribute("value")) for it in page.locator("#weights data").all()]
    assert shown == own["importance"].tolist()


def test_find_a_user_and_see_why(page, client, city, model):
    page.goto(str(client.base_url))
    expect(page.locator("#list li")).to_have_count(10)
    field(page, "User").fill("R-000")
    offered = sorted(it for it in model.users.values if "r-000" in it and it != "user-0004")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(offered)
    for key in ["ArrowDown"] * (offered.index(OTHER) + 1) + ["Enter"]:
        page.keyboard.press(key)
    expected = model.recommend(OTHER, explain=True)
    expect_list(page, expected)
    visited = set(model.snapshot.pois.values[city.histories([OTHER], model.snapshot).visits.poi])
    expect(page.locator("#user-map .visit")).to_have_count(len(visited))
    expect(page.locator("#synthetic")).to_be_hidden()

    page.locator("#user-map .pin", has_text="5").click()
    chosen = expected.iloc[4]
    expect(page.locator("#chosen")).to_have_text(chosen["name"])
    paths = list(dict.fromkeys(instance["path"] for instance in chosen["instances"]))
    expect(page.locator("#lanes .path-name")).to_have_text(paths)
    shares = [float(it.get_attribute("value")) for it in page.locator("#shares data").all()]
    assert np.isclose(sum(shares), chosen["score"], atol=1e-3)
    expect_weights(page, model, chosen["ranker"])


def test_only_visited_places_wear_their_colour(page, client):
    visit(page, client, "user", user=USER)
    instance = {"path": "U-P-P-P", "types": list("UPPP"), "nodes": list("uabc")}
    kinds = page.evaluate(
        """async (instance) => {
          const { drawLanes } = await import("./static/page/lanes.js");
          const drawn = drawLanes([{ ...instance, names: instance.nodes }], new Set("a"));
          return [...drawn.querySelectorAll(".node")].map((node) => node.classList[1]);
        }""",
        instance,
    )
    assert kinds == ["visited", "place", "user", "target"]


def test_the_address_holds_the_question(page, client, model):
    visit(page, client, "user", user=USER)
    expect_list(page, model.recommend(USER))
    visits = page.locator("#visit-count").text_content()
    enter(page, "Time", "2024-04-20")
    dated = model.recommend(USER, at="2024-04-20")
    expect_list(page, dated)
    expect(page.locator("#visit-count")).not_to_have_text(visits)
    page.locator("#list button").nth(2).click()
    page.reload()
    expect(page.locator("#chosen")).to_have_text(dated["name"][2])
    expect(field(page, "Time")).to_have_value("2024-04-20")
    page.go_back()
    expect(field(page, "Time")).to_have_value("")
    expect(page.locator("#visit-count")).to_have_text(visits)

    best = model.recommend(USER)["poi"].tolist()[:2]
    page.get_by_role("button", name="More options").click()
    field(page, "Exclude").fill("\n".join(best))
    field(page, "Exclude").blur()
    expect_list(page, model.recommend(USER, exclude=best))
    assert page.url.endswith(f"exclude={best[0]}&exclude={best[1]}")


def test_the_map_sets_a_position_and_shows_every_pin(page, client, model):
    visit(page, client, "user", user=USER, k=25)
    expect(page.locator("#user-map .pin")).to_have_count(25)
    edge = page.locator("#user-map").bounding_box()
    boxes = [pin.bounding_box() for pin in page.locator("#user-map .pin").all()]
    pins = [(box["x"], box["y"]) for box in boxes]
    assert all(0 <= x - edge["x"] <= edge["width"] - 24 for x, _ in pins)
    assert all(0 <= y - edge["y"] <= edge["height"] - 24 for _, y in pins)
    assert min(np.hypot(*np.subtract(a, b)) for a, b in combinations(pins, 2)) >= 23

    corner, offer = {"x": 90, "y": 90}, page.get_by_role("button", name="Ask from here")
    page.locator("#user-map").dblclick(position=corner)
    expect(offer).to_be_hidden()
    expect(page.locator(".leaflet-zoom-anim")).to_have_count(0)
    assert "near" not in page.url
    page.locator("#user-map").click(position=corner)
    offer.click()
    expect(page.locator("#user-map .here")).to_have_count(1)
    expect_list(page, model.recommend(USER, 25, near=field(page, "Position").input_value()))


def test_a_failure_and_an_empty_list_say_why(page, client, model):
    visit(page, client, "user", user=USER)
    expect(page.locator("#visits li")).not_to_have_count(0)
    visit(page, client, "user", user=OTHER, category="Fod")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'Food'")
    for left in ("#list li", "#visits li", "#user-map .visit", "#user-map .pin", "#weights li"):
        expect(page.locator(left)).to_have_count(0)

    visit(page, client, "user", user=USER, near="10,10", within=1, category="Food")
    filters = page.locator("#user-notes button")
    expect(filters).to_contain_text(["near: 10,10", "within: 1", "category: Food"])
    filters.first.click()
    expect_list(page, model.recommend(USER, category="Food"))


def test_a_stranger_and_a_newcomer_are_told_apart(page, client, city):
    notes = page.locator("#user-notes")
    for stranger in ("user-0004", "ser-001"):  # the first has opted out
        visit(page, client, "user", user=stranger)
        expect(notes).to_contain_text(f"No user has the id “{stranger}”")
    expect(notes.get_by_role("link").first).to_have_text("user-0010")
    expect(page.locator("#weights li")).to_have_count(0)
    city.check_in("newcomer", "place-0007", "2024-06-01T19:30")
    try:
        field(page, "User").fill("newc")
        page.get_by_role("option", name="newcomer").click()
        expect(notes).to_contain_text("newer than the model")
        expect(page.locator("#visit-count")).to_have_text("1 visit to 1 place")
    finally:
        city.runner.write("MATCH (user:User {id: 'newcomer'}) DETACH DELETE user")


def test_names_stay_text(page, client, model):
    visit(page, client, "user", user=ODD_USER)
    expect_list(page, model.recommend(ODD_USER))
    expect(page.locator("#lanes .user.end title")).to_have_text(ODD_USER)
    for marker in ("#user-map .pin", "#user-map .visit"):
        page.locator(marker).first.dispatch_event("mouseover")
        expect(page.locator(".leaflet-tooltip").last).to_contain_text(MARKUP)
    enter(page, "Category", MARKUP)
    expect(page.get_by_role("alert")).to_contain_text("<img")
    expect_only_text(page)


def test_a_screen_on_counts_with_no_times_names_or_coordinates(page, own_home):
    checkins, pois, _ = generate_city(users=60, places=100, days=21)
    counts = checkins.groupby(["user", "poi"]).size().reset_index(name="count")
    tables = read_tables(counts, pois[["poi", "category"]])
    plain = fit(build_snapshot(tables.checkins, tables.pois), cases=300)
    lunch = Schema.parse("screens.lunch = { category = ['Food'], k = 4 }")
    kept.promote(plain.trained.under(lunch), own_home, force=True)
    own = counts[counts["user"] == USER]
    with running(own_home) as client:
        visit(page, client, "user", user=USER)
        totals = f"{own['count'].sum()} visits to {len(own)} places"
        expect(page.locator("#visit-count")).to_have_text(totals)
        best = plain.recommend(USER).iloc[0]
        kind = best["category"].split("|")[0].rpartition(" > ")[2]
        expect(page.locator("#list b").first).to_have_text(f"{kind} (…{best['poi'][-7:]})")
        expect(field(page, "Time")).to_have_attribute("placeholder", re.compile("no times"))
        expect(page.get_by_text("so there is no map")).to_be_visible()
        expect(page.get_by_role("status")).to_have_text("Not live")
        page.get_by_role("combobox", name="Screen").select_option("lunch")
        expect(page.locator("#list li")).to_have_count(4)

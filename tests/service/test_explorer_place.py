"""A place's page, in Chromium."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from graphrec.analysis import venue_report
from tests.service.browsing import enter, expect_names, expect_only_text, field, visit
from tests.service.running import USER, rows


@pytest.fixture(scope="module")
def venue(model):
    return model.recommend("a stranger", category="Food").iloc[0]


def test_the_report_like_places_and_the_audience(page, client, city, model, venue):
    visit(page, client, "place")
    expect(page.locator("#totals")).to_contain_text("Visitors")
    field(page, "Place").fill(venue["name"].partition("<")[0].upper())
    page.get_by_role("option", name=venue["name"]).first.click()
    expect(page.locator("#place-name")).to_have_text(venue["name"])
    assert page.url.endswith(f"poi={venue['poi']}")
    report = venue_report(city, venue["poi"])
    expect(page.locator("#totals dd").first).to_have_text(str(report.visitors))
    slots = page.locator(".chart", has_text="When they come").locator("data")
    expect(slots).to_have_text([str(row["visits"]) for row in report.slots])
    expect_names(page, "like", model.recommend(like=venue["poi"])["name"])
    expect_names(page, "audience", model.audience(venue["poi"])["user"])

    page.get_by_role("tab", name="Like it").press("ArrowRight")
    page.reload()
    expect(page.locator("#competitors")).to_be_visible()
    expect_names(page, "competitors", [row["name"] for row in report.competitors])
    expect(page.locator("#place-map .pin")).to_have_count(len(report.competitors))
    expect_only_text(page)

    page.get_by_label("In the slot").select_option("weekend_evening")
    evening = model.audience(venue["poi"], slot="weekend_evening")["user"].tolist()
    expect_names(page, "audience", evening)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert pd.read_csv(download.value.path())["user"].tolist() == evening
    page.locator("#audience a").first.click()
    expect(field(page, "User")).to_have_value(evening[0])


def test_a_list_leads_to_a_place_and_a_home_has_no_page(page, client, model):
    visit(page, client, "user", user=USER)
    page.locator("#list .open").first.click()
    expect(page.locator("#place-name")).to_have_text(model.recommend(USER)["name"][0])
    enter(page, "Place", model.snapshot.pois.values[model.trained.privacy.home][0])
    expect(page.get_by_role("alert")).to_contain_text("have no page")
    for left in ("#place-name", "#totals", "#report", "#like", "#audience"):
        expect(page.locator(left)).to_be_empty()


def test_no_sensitive_place_is_drawn_or_found(client, model):
    world, sensitive = model.snapshot, model.trained.privacy.sensitive
    globe = {"south": -90, "north": 90, "west": 180, "east": 540}  # the map, panned once around
    shown = {row["poi"] for row in rows(client.get("/explorer/backdrop", params=globe))}
    assert sensitive.any() and shown == set(world.pois.values[~sensitive])
    for text in (*world.places.name[sensitive], *world.pois.values[sensitive], "Home", "Health"):
        found = {row["poi"] for row in rows(client.get("/explorer/places", params={"text": text}))}
        assert found <= shown
    for poi in world.pois.values[sensitive]:
        assert client.get("/explorer/report", params={"poi": poi}).status_code == 422

"""What all the explorer's pages share: the token, and the service's state. Also the API's docs."""

import re

from playwright.sync_api import expect

from graphrec.db.client.marks import marked
from graphrec.demo.mark import mark_synthetic
from graphrec.store import kept
from tests.service.browsing import enter, expect_names, visit
from tests.service.running import MARKUP, OTHER, TOKEN, USER, running


def test_an_open_page_follows_the_service(page, own_home, city, model, successor):
    status = page.get_by_role("status")
    with running(own_home) as client:
        visit(page, client, "path", source=USER)
        expect(status).to_have_text("Live")
        expect(page.locator("#peers li")).to_have_count(20)
        with marked(city.runner, "a load", owned=True, completes=[]):
            expect(status).to_have_text("Not live")
            expect(page.locator("#path-notes")).to_contain_text("the graph cannot be read")
            expect(page.locator("#peers li")).to_have_count(0)
            for route in ("peers", "instances"):
                asked = {"path": "U-P-U", "source": USER, "target": OTHER}
                assert client.get(f"/explorer/path/{route}", params=asked).status_code == 503
        expect(page.locator("#peers li")).to_have_count(20)

        visit(page, client, "user", user=USER)
        (own_home / "models" / f"00000002-cut{kept.SUFFIX}").write_bytes(b"PK")
        expect(status).to_have_text("Stale model")
        expect(page.locator("#model")).to_contain_text(model.id)
        kept.promote(successor.trained, own_home, force=True)
        expect(page.locator("#model")).to_contain_text(successor.id)
        expect_names(page, "list", successor.using(city).recommend(USER)["name"])
        expect(page.locator("#trouble")).to_be_hidden()
    expect(status).to_have_text("No service")


def test_a_token_tiles_and_the_synthetic_mark(page, client, own_home):
    mark_synthetic(own_home)
    tiles = f"{client.base_url}/tiles/{{z}}/{{x}}/{{y}}.png"  # another origin, on loopback
    with running(own_home, token=TOKEN, tiles=tiles, tiles_credit=MARKUP) as guarded:
        visit(page, guarded, "user", user=USER)
        enter(page, "API token", "wrong")
        expect(page.get_by_text("refused that token")).to_be_visible()
        with page.expect_request(re.compile(r"/tiles/\d+/\d+/\d+\.png")) as tile:
            enter(page, "API token", TOKEN)
        expect(page.locator("#list li")).to_have_count(10)
        expect(page.locator("#synthetic")).to_be_visible()
        expect(page.locator(".credit")).to_have_text(MARKUP)
        assert "authorization" not in tile.value.all_headers()

        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("dialog")).to_be_visible()
        expect(page.get_by_text("refused that token")).to_be_hidden()
        assert USER not in page.url + page.content()


def test_the_docs_need_no_other_host(page, client):
    page.goto(f"{client.base_url}/docs")
    expect(page.locator(".opblock-summary-path", has_text="/audience")).to_be_visible()

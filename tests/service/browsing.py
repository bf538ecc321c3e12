"""Use the explorer as a person does."""

from urllib.parse import urlencode

from playwright.sync_api import expect


def visit(page, client, name, **asked):
    page.goto(f"{client.base_url}/#{name}?{urlencode(asked, doseq=True)}")


def field(page, label):
    return page.get_by_label(label, exact=True).locator("visible=true")


def enter(page, label, text):
    field(page, label).fill(text)
    field(page, label).press("Enter")


def expect_names(page, list_id, names):
    assert len(names)
    expect(page.locator(f"#{list_id} b")).to_have_text(list(names))


def expect_only_text(page):
    """The city's names hold markup, which would make an image and change the title."""
    assert page.locator("img").count() == 0 and page.title().endswith("graphrec explorer")

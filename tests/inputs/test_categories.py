"""Categories, attributes and hours, as people store them."""

import pandas as pd
import pytest

from graphrec.errors import InputError
from graphrec.inputs import read_tables

TWO = ("Bars", "Tea Room")


def categories(cells, column="category", **options):
    frame = pd.DataFrame({"poi": list("abcdef")[: len(cells)], column: cells})
    tables = read_tables(pois=frame, columns={"category": column}, **options)
    return tables.pois["categories"].tolist()


@pytest.mark.parametrize(
    "cell",
    [
        *("Bars;Tea Room", "Tea Room | Bars", "Bars; Tea Room;"),
        *("['Bars', 'Tea Room']", "[u'Bars', u'Tea Room']", '["Bars","Tea Room"]'),
        *("['Bars'\n 'Tea Room']", "('Bars', 'Tea Room')", "'Bars', 'Tea Room'"),
        *("[Bars, Tea Room]", '{Bars,"Tea Room"}', "{'Bars', 'Tea Room'}"),
        "[{'url': '/c/1', 'name': 'Bars'}, {'url': '/c/2', 'name': 'Tea Room'}]",
        ["Bars", "Tea Room"],
        {"primary": "Bars", "alternate": ["Tea Room"]},
    ],
    ids=str,
)
def test_several_in_a_cell(cell):
    assert categories([cell, "[]"]) == [TWO, ()]


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Food:Café", ["Food > Café"]),
        ("Food::Café;Park", ["Food > Café", "Park"]),
        ("[['Food', 'Café'], ['Park']]", ["Food > Café", "Park"]),
        ("[Food > Café, Retail > Books]", ["Food > Café", "Retail > Books"]),
        (
            "[Food > Tea, Juice, and Soda > Tea, Park]",
            ["Food > Tea, Juice, and Soda > Tea", "Park"],
        ),
        ("Food &amp; Drink", ["Food & Drink"]),
        ("Open 24:7", ["Open 24:7"]),
        ("[Closed] Bar", ["[Closed] Bar"]),
        ('["Bar; Grill"]', ["Bar; Grill"]),
    ],
)
def test_paths_and_names_with_marks(cell, names):
    assert categories([cell]) == [tuple(names)]


def test_a_comma_separates_where_the_column_shows_it():
    assert categories(["Bars, Tea Room"], "Cuisines") == [TWO]
    assert categories(["Bars, Tea Room", "Bars"]) == [TWO, ("Bars",)]
    assert categories(["Beer, Wine", "Bars"]) == [("Beer, Wine",), ("Bars",)]
    assert categories(["Beer, Wine", "Bars;Tea Room"], "categories") == [("Beer, Wine",), TWO]


def test_recbole_sequences_are_words_unless_they_have_commas():
    assert categories(["Bars Cafes"], "class:token_seq") == [("Bars", "Cafes")]
    assert categories(["Bars, Tea Room", "Fast Food"], "c:token_seq") == [TWO, ("Fast Food",)]


def test_options_settle_the_marks():
    assert categories(["Bars, Tea Room"], category_separator=",") == [TWO]
    assert categories(["Bars/Tea Room"], category_separator="/") == [TWO]
    assert categories(["a; b"], category_separator="none") == [("a; b",)]
    assert categories(["a:b"], subcategory_separator="none") == [("a:b",)]
    assert categories(["a|b;c"], subcategory_separator="|") == [("a > b", "c")]


def test_the_report_counts_categories_and_points_out_commas():
    frame = pd.DataFrame({"poi": [1, 2, 3], "category": ["Bar", "Bar", "Beer, Wine"]})
    assert read_tables(pois=frame).readings[-1] == (
        "Categories: 2. The commonest: 'Bar' (2), 'Beer, Wine' (1). "
        "If 'Beer, Wine' is several, pass --category-separator ','."
    )


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["2", "0", ""], [2, 0, None]),
        (["2.0", "3,5", "N/A"], [2.0, 3.5, None]),
        (["1.200", "1.234,5", "1e+03"], [1200.0, 1234.5, 1000.0]),
        (["1,200", "1,234,567", "1 000"], [1200, 1234567, 1000]),
        (["TRUE", "no", ""], [True, False, None]),
        ([True, False, None], [True, False, None]),
        (["02134", "10001", "u'free'"], ["02134", "10001", "free"]),
        (["['a', 'b']", "[]", "c"], [["a", "b"], [], ["c"]]),
        ([[1, 2], [3], None], [[1, 2], [3], None]),
    ],
)
def test_an_attribute_has_the_type_that_its_cells_show(cells, values):
    frame = pd.DataFrame({"poi": [1, 2, 3], "Extra": cells})
    found = read_tables(pois=frame, attributes=["extra"]).pois["extra"].tolist()
    assert repr(found) == repr(values)


@pytest.mark.parametrize(
    ("name", "words"),
    [("cost", "only 'poi', 'price'"), ("name", "is a role"), ("price", "thousands mark")],
)
def test_an_unusable_attribute_is_explained(saved, name, words):
    with pytest.raises(InputError, match=words):
        read_tables(pois=saved("poi;price\na;1.200\nb;35\n"), attributes=[name])


def test_hours_are_text():
    cells = ["Mo-Fr 08:00-18:00; PH off", {"Monday": "8:0-22:0"}, "{'Monday': '8:0-22:0'}", None]
    pois = read_tables(pois=pd.DataFrame({"poi": [1, 2, 3, 4], "opening_hours": cells})).pois
    assert pois["hours"].tolist() == [cells[0], *['{"Monday": "8:0-22:0"}'] * 2, ""]

"""Which places are homes, sensitive or everyday."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from graphrec.data.building import build_snapshot
from graphrec.data.privacy import Privacy
from graphrec.data.vocabulary import built_in

NAMES = {
    "home": """Residence > Home (private); Residential Building (Apartment / Condo); building=house;
        College Residence Hall; Wohnung; Zuhause (privat); Mehrfamilienhaus; Maison; Casa;
        Abitazione; Woning; Mieszkanie; EV; Жилой дом; المنزل; घर; Rumah; 自宅; 아파트; 住宅小区""",
    "sensitive": """Planned Parenthood; Oncologist; Dialysis; Homeless Shelter; Kingdom Hall;
        Immigration Lawyer; Bail Bonds; Cannabis Dispensary; Bar|Gay Bars; Doctor's Office;
        Health > Anything; place_of_worship; amenity=social_facility; bailBondsmen; Love Hotel;
        Pharmacies; Payday Loans; Trade Union; Children's Home; Zahnarztpraxis; Gefaengnis;
        L'Hôpital; EGLISE; Clínica dental; Igreja; Ospedale; Ziekenhuis; Kosciol; SAĞLIK OCAĞI;
        Городская больница; المستشفى; मस्जिद; Rumah Sakit; 総合病院; 정신건강의학과; 妇科医院""",
    "everyday": """Travel & Transport > Pier; Airport Lounge; subway_station; Gas Station / Garage;
        Professional & Other Places > Fair; Neighborhood; Bank; High School; Hauptbahnhof; Gare;
        Hôtel de ville; Gasolinera; Escritório; Остановка; محطة قطار; Kantor; 地下鉄駅; 写字楼""",
    "ordinary": """Home Goods Store; Furniture / Home Store; Animal Hospital; Health Food Store;
        Travel & Transport > Hotel; Hotels & Travel|Hotels; Coffee House; Food Court; Tierarzt;
        Ferienwohnung; Rumah Makan; Sportschool; 動物病院; 동물병원; Ветеринарная клиника""",
}
CASES = [(name.strip(), kind) for kind, names in NAMES.items() for name in names.split(";")]
CAFES = ["Café"] * 3


def words(homes=None, sensitive=None, everyday=None):
    return SimpleNamespace(homes=homes, sensitive=sensitive, everyday=everyday)


def privacy_of(categories, own=None, located=True, visits=(("ann", 0, 1),)):
    ids = np.array([f"p{n:03}" for n in range(len(categories))])
    pois = pd.DataFrame(
        {"poi": ids, "categories": [tuple(filter(None, it.split("|"))) for it in categories]}
    )
    rows = [(user, ids[poi], count) for user, poi, count in visits]
    checkins = pd.DataFrame(rows, columns=["user", "poi", "count"])
    pois = pois.assign(lat=40.7, lon=-74.0) if located else pois
    return Privacy.of(build_snapshot(checkins, pois), own)


def classes(privacy):
    marks = [privacy.home, privacy.sensitive, privacy.everyday]
    return np.select(marks, ["home", "sensitive", "everyday"], "ordinary").tolist()


def test_names_in_many_taxonomies_and_languages():
    names = [name for name, _ in CASES]
    assert list(zip(names, classes(privacy_of(names)), strict=True)) == CASES
    assert [name for name in names if not built_in().classes(name.split("|")[-1])] == []


def test_own_words_replace_one_class_each():
    names = ["Bostad", "Home (private)", "Bostad Shop", "Clinic", "Zoo > Reptiles", "Bank"]
    found = classes(privacy_of(names, words(homes=("=bostad",), everyday=("zoo > reptile",))))
    assert found == ["home", "ordinary", "ordinary", "sensitive", "everyday", "ordinary"]
    assert not privacy_of(names, words((), ())).sensitive.any()


def test_genres_are_not_taken_for_places():
    genres = ["Adult Contemporary", "Office Products", "Home & Kitchen", "Home", "Travel", "Drama"]
    privacy = privacy_of(genres, located=False)
    assert set(classes(privacy)) == {"ordinary"} and privacy.notes() == []


def test_places_without_coordinates_are_still_classed():
    found = classes(privacy_of(["Home", "Subway", *CAFES], located=False))
    assert found[:3] == ["home", "everyday", "ordinary"]


def test_the_everyday_rule_goes_by_places_and_is_off_where_they_are_most():
    commutes = [(user, 0, 50) for user in "abc"]
    assert privacy_of(["Subway", *CAFES], visits=commutes).everyday[0]
    schools = privacy_of(["School", "School", "Café"])
    assert not schools.everyday.any() and not schools.everyday_categories.any()
    assert "most of this graph" in schools.notes()[0]


@pytest.mark.parametrize("one_visit", [1, 4])  # 4 stands for counts that are sums of stars
def test_a_home_is_known_by_its_pattern(one_visit):
    visits = [("ann", 0, 9), ("ann", 1, 2), *((user, 2, 9) for user in "abcdefgh")]
    visits += [(f"u{n}", 3, 1) for n in range(20)]
    visits = [(user, poi, count * one_visit) for user, poi, count in visits]
    privacy = privacy_of(["7", "7", "8", ""], visits=visits)
    assert classes(privacy) == ["home", "ordinary", "ordinary", "ordinary"]
    assert not privacy.unrecognised and "only the pattern" in privacy.notes()[-1]
    assert not privacy_of(["7", "7", "8", ""], located=False, visits=visits).home.any()


def test_categories_that_are_not_understood_fail_closed_until_there_is_a_table():
    finnish = ["Koti", "Sairaala", "Ravintola", "Bar"]
    closed = privacy_of(finnish)
    assert closed.unrecognised and "[privacy]" in closed.notes()[-1]
    assert not privacy_of(finnish, words()).unrecognised
    assert not privacy_of(finnish, located=False).unrecognised
    assert not privacy_of(["category 1", "298", "4bf58dd8d48988d103941735"]).unrecognised


def test_notes_count_what_was_set_aside():
    notes = privacy_of(["Bank", "Subway", "Subway", "Church", *CAFES]).notes()
    assert [note.partition(": ")[2] for note in notes] == [
        "1 (Church 1).",
        "3 (Subway 2, Bank 1).",
    ]

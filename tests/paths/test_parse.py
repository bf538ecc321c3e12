import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphrec.data.derived import BUILT_IN
from graphrec.data.relations import FRIEND, NEXT, VISIT, Relation
from graphrec.errors import PathError
from graphrec.paths.parse import MAX_CHARACTERS, MAX_STEPS, parse
from graphrec.paths.shape import is_symmetric, reverse, spell, steps_from
from graphrec.paths.terms import Constraint, MetaPath, Step

RELATIONS = (
    *BUILT_IN,
    Relation("brand", "P", "Brand"),
    Relation("owner", "P", "Brand", attributes=("grade", "so `odd`")),
    Relation("lives in", "U", "Ville natale"),
)
VALUES = {
    "slot": ("weekday_night", "weekend_evening"),
    "grade": ("a", "b", "4.5", "it's"),
    "so `odd`": ("x|y", "]"),
}
seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)


def read(text):
    return parse(text, RELATIONS, VALUES)


@st.composite
def paths(draw):
    steps, here = [], draw(st.sampled_from(["U", "P", "C", "T", "Brand"]))
    for _ in range(draw(st.integers(1, MAX_STEPS))):
        step = draw(st.sampled_from(steps_from(here, RELATIONS)))
        constraints = []
        for attribute in sorted(step.relation.attributes):
            values = draw(st.sets(st.sampled_from(VALUES[attribute])))
            if values:
                constraints.append(Constraint(attribute, tuple(sorted(values))))
            elif draw(st.booleans()):
                letter = "tgo"[list(VALUES).index(attribute)] + draw(st.sampled_from(["", "1"]))
                constraints.append(Constraint(attribute, variable=letter))
        steps.append(Step(step.relation, step.forward, tuple(constraints)))
        here = step.target
    return MetaPath(tuple(steps))


def test_a_path_is_steps_with_constraints():
    same = (Constraint("slot", variable="t"),)
    assert read("U-[slot=t]-P-[slot=t]-U").steps == (
        Step(VISIT, True, same),
        Step(VISIT, False, same),
    )
    assert read("U-U-P<-[next]-P").steps == (Step(FRIEND), Step(VISIT), Step(NEXT, False))


@pytest.mark.parametrize(
    ("typed", "canonical"),
    [
        (" User - POI - Category - POI ", "U-P-C-P"),
        ("U-[visit]->P<-U<-[friend]-U", "U-P-U-U"),
        ("U-[slot={weekend_evening, weekday_night}]-P", "U-[slot=weekday_night|weekend_evening]-P"),
        ("U-[slot='weekday_night']-P", "U-[slot=weekday_night]-P"),
        ("P-[brand]-Brand-[owner, grade=a]-P", "P-Brand-[owner, grade=`a`]-P"),
        ('U-"Ville natale"', "U-[`lives in`]-`Ville natale`"),
        ("C->C", "C-[subcategory]->C"),
    ],
)
def test_other_spellings(typed, canonical):
    assert spell(read(typed)) == canonical


@pytest.mark.parametrize(
    ("text", "marked", "hint"),
    [
        ("U-P-Brnad-P", "Brnad", "Did you mean Brand?"),
        ("u-P", "u", "Did you mean U?"),
        ("U-P-[naer]-P", "naer", "Choose from: near, next"),
        ("U-[solt=t]-P", "solt", "Did you mean slot?"),
        ("U-[slot=weekend_evning]-P", "weekend_evning", "Did you mean weekend_evening?"),
        ("U-C", "C", "Nothing links U to C"),
        ("P-[next]-P", "-", "P-[next]->P, P<-[next]-P"),
        ("U<-P", "<", "No link points that way"),
        ("U-[slot=t]-P-[owner, grade=t]-Brand", "t", "already stands for 'slot'"),
        ("U-[slot=t, slot=s]-P", "slot", "given twice"),
        ("U-[slot=weekday_night, weekend_evening]-P", "weekend_evening", "as a|b"),
        ("U-[slot=t-P", "-", "Expected ']'"),
        ("U-P-", "", "Expected a node type"),
        ("", "", "Expected a node type"),
    ],
)
def test_a_typo_gets_a_caret_and_the_choices(text, marked, hint):
    with pytest.raises(PathError) as error:
        read(text)
    message, shown, caret = str(error.value).split("\n")
    assert hint in message
    assert shown[caret.index("^") : len(caret)] == marked


def test_limits():
    assert len(read("U" + "-U" * MAX_STEPS).steps) == MAX_STEPS
    with pytest.raises(PathError, match=f"at most {MAX_STEPS} steps"):
        read("U" + "-U" * (MAX_STEPS + 1))
    with pytest.raises(PathError, match=f"at most {MAX_CHARACTERS} characters"):
        read("U-P" + " " * MAX_CHARACTERS)


@pytest.mark.parametrize(
    ("text", "symmetric"),
    [
        ("U-P-[near]-P-U", True),
        ("P-[next]->P<-[next]-P", True),
        ("U-[slot=s]-P-[slot=s]-U-[slot=t]-P-[slot=t]-U", True),
        ("P-[next]->P-[next]->P", False),
        ("U-[slot=t]-P-U", False),
        ("U-[slot=s]-P-[slot=s]-U-[slot=s]-P-[slot=t]-U", False),
    ],
)
def test_symmetry(text, symmetric):
    assert is_symmetric(read(text)) == symmetric


@seeded
@given(paths())
def test_spelling_parses_back(path):
    assert read(spell(path)) == path
    assert is_symmetric(MetaPath(path.steps + reverse(path).steps))


@seeded
@given(paths(), st.data())
def test_a_damaged_path_parses_or_gets_a_path_error(path, data):
    text = spell(path)
    at = data.draw(st.integers(0, len(text)))
    noise = data.draw(st.text("UPt-<>[]{}=|,`'\" \n\x00é", max_size=3))
    try:
        damaged = read(text[:at] + noise + text[at + data.draw(st.integers(0, 3)) :])
    except PathError as error:
        assert str(error).endswith("^")
    else:
        assert read(spell(damaged)) == damaged

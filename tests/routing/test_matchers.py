import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_routecontract.core.answers import Call
from pytest_routecontract.routing.calls import Expected, best_pairs
from pytest_routecontract.routing.matchers import Matching, cheapest_pairs, no_value


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (None, [None], ["null", "", 0]),
        ({"$any": ["front", 2, None]}, ["Front", 2.0, None], ["back", ["front"]]),
        ({"$optional": "all"}, [None, "ALL"], ["", "some"]),
        ({"$unordered": [{"$any": ["a", "b"]}, "a"]}, [["a", "b"], ["b", "a"]], [["b", "b"], ["a"], ["a"] * 3, "ab"]),
        ({"$contains": "blind"}, ["the Blinds", ["x", "blind"]], [["blinds"], "bl", None, 3]),
        ({"$contains": {"$any": ["a", "b"]}}, ["cab", ["b"]], ["c", []]),
        ({"$contains": {"id": 1}}, [[{"id": 2}, {"id": 1}]], [[{"id": 2}], "id"]),
        ({"$regex": r"\d+|x"}, ["12", 12, "x"], ["12a", "x\n", None, ["1"]]),
        ({"$between": ["1", 2.5]}, [1, "2,5", 2.5], [0.99, True, None, "two", float("nan"), [2]]),
        ({"$exact": "A b"}, ["A b"], ["a b", "A  b"]),
        ({"$exact": 1}, [1], [1.0, "1", True]),
        ({"$exact": {"$gt": [1]}}, [{"$gt": [1]}], [{"$gt": [1], "x": None}, {"$gt": [True]}]),
        ([{"x": {"$optional": 1}}], [[{}], [{"x": 1}]], [[{"x": 2}], [], [None]]),
        ("1e-9", [1e-9], [1e-8]),
        ("3.10", ["3,10", 3.1], ["3.1", "03.10", "+3.10"]),
        ("İzmir", ["izmir", "İZMİR", "Izmir"], ["ızmır"]),
        ("Isparta", ["ısparta", "isparta"], ["İspartı"]),
        ("kır", ["KIR"], ["kir", "KİR"]),
        ({"$contains": "İzmir"}, ["izmir hava durumu"], ["ankara"]),
        ({"$contains": "AB12"}, ["Booking AB12"], ["booking ab12"]),
        ({"$contains": "report"}, ["/srv/Report.pdf"], ["/srv"]),
        ("12e3", [12000], ["12000"]),
        ("2026-03-01T07:00:00Z", ["2026-03-01 07:00:00+00:00", "2026-03-01T10:00+03:00"], ["2026-03-01 07:00:00"]),
        ("07:00", ["07:00:00"], ["07:00:01", "19:00"]),
    ],
)
def test_what_matches(expected, right, wrong):
    matches = Matching().matcher(expected)
    assert [value for value in [*right, *wrong] if matches(value)] == right


@pytest.mark.parametrize(
    "text",
    [
        *("/srv/Data", "/srv/my Data", "~/Notes", "src/Main", "Notes.txt", "Отчёт.docx", r"C:\my Files"),
        *("rm -r ./Build", "https://example.com/A", "dQw4w9WgXcQ", "AB12", "INV-2024", "user_Id", "aBcDeF"),
    ],
)
def test_capitals_matter_in_a_path_or_an_id(text):
    assert Matching().matcher(text)(f" {text}")
    assert not Matching().matcher(text)(text.lower())
    assert not Matching().matcher(text.lower())(text)


@pytest.mark.parametrize(
    "text",
    [
        "New York",
        "YouTube",
        "7PM",
        "Gate B12",
        "Ann@Example.de",
        "Example.com",
        "U.S.",
        "Wi-Fi",
        "Tea and/or Coffee",
        "A / B",
    ],
)
def test_capitals_matter_nowhere_else(text):
    assert Matching().matcher(text)(text.lower())


def test_closed_slots_take_no_other_value_at_any_depth():
    slots = Matching(no_value).slots({"a": {"b": 1}})
    assert slots.wrong({"a": {"b": 1, "c": None}, "d": None}) == []
    assert slots.wrong({"a": {"b": 1, "c": 0}, "d": False}) == ["a", "d"]


@pytest.mark.parametrize(
    ("expected", "message"),
    [
        ({"$anyof": [1]}, "Did you mean '.any'"),
        ({"$any": []}, "takes a list"),
        ({"$any": [1], "x": 1}, "other keys"),
        ({"$unordered": "a"}, "takes a list"),
        ({"$regex": "("}, "no valid pattern"),
        ({"$between": [2, 1]}, "lower one first"),
        ({"$between": ["a", 1]}, "two numbers"),
        ([{"x": {"$optional": {"$gt": 1}}}], "no matcher"),
    ],
)
def test_a_matcher_that_is_written_wrongly(expected, message):
    with pytest.raises(ValueError, match=message):
        Matching().matcher(expected)


@given(
    st.integers(1, 5).flatmap(
        lambda n: st.lists(st.lists(st.integers(0, 9), min_size=n, max_size=n), min_size=1, max_size=5)
    )
)
def test_no_permutation_is_cheaper(costs):
    pairs = cheapest_pairs(costs)
    rows = costs if len(costs) <= len(costs[0]) else list(zip(*costs, strict=True))
    every = itertools.permutations(range(len(rows[0])), len(rows))
    assert len({row for row, _ in pairs}) == len({column for _, column in pairs}) == len(rows)
    assert sum(costs[row][column] for row, column in pairs) == min(
        sum(map(lambda r, c: r[c], rows, one)) for one in every
    )


VALUES = st.integers(0, 2)
MATCHERS = (
    VALUES
    | st.builds(lambda v: {"$any": v}, st.lists(VALUES, min_size=1))
    | st.builds(lambda v: {"$optional": v}, VALUES)
)


def calls(values, size):
    return st.lists(
        st.tuples(st.sampled_from("ab"), st.dictionaries(st.sampled_from("xy"), values)), min_size=size, max_size=size
    )


@given(st.integers(1, 5).flatmap(lambda size: st.tuples(calls(MATCHERS, size), calls(VALUES, size))))
def test_pairing_calls_agrees_with_trying_every_permutation(drawn):
    expected = [Expected(name, slots, Matching(no_value).slots(slots), name) for name, slots in drawn[0]]
    answered = [Call(*call) for call in drawn[1]]

    def right(order):
        return sum(
            one.intent == call.intent and not one.slots.wrong(call.slots)
            for one, call in zip(expected, order, strict=True)
        )

    pairs = best_pairs(expected, answered)
    assert sum(bool(pair.call and not pair.wrong) for pair in pairs) == max(
        map(right, itertools.permutations(answered))
    )
    assert best_pairs(expected, answered[::-1]) == pairs

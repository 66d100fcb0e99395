import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_routecontract.core.cases import Seed
from pytest_routecontract.core.errors import Place
from pytest_routecontract.core.folding import normalized
from pytest_routecontract.core.spec import Heldout
from pytest_routecontract.routing.cases import RoutingCase
from pytest_routecontract.routing.lint import describe, suite_leaks
from pytest_routecontract.suites.seeds import find_leaks

HWU = {"columns": {"text": "answer_from_anno", "intent": "$file"}}


@pytest.fixture
def public(load, public_data):
    def public(options=None, **patterns):
        sources = {
            key: {"from": str(Path(public_data, pattern)), **(options or {})} for key, pattern in patterns.items()
        }
        return load(json.dumps(sources), name="s.routing.json")

    return public


@pytest.mark.parametrize(
    ("cases", "seeds", "options", "sizes", "leaks"),
    [
        ("clinc150/test.jsonl", "clinc150/train.jsonl", {}, (5500, 15000, 151), [2, 26, 266]),
        ("hwu64/test/*.csv", "hwu64/train/*.csv", HWU, (1076, 9960, 64), [0, 1, 96]),
        ("hwu20_ru/test.csv", "hwu20_ru/train.csv", {}, (100, 100, 20), [2, 2, 4]),
    ],
)
def test_leaks(public, cases, seeds, options, sizes, leaks):
    suite = public(options, cases=cases, seeds=seeds)
    assert (len(suite.cases), len(suite.seeds), len(suite.labels), suite.notes) == (*sizes, [])
    levels = [Heldout(match=match) for match in ("exact", "normalized", "near")]
    assert [len(find_leaks(suite.cases.values(), suite.seeds, heldout)) for heldout in levels] == leaks


def leaks(texts, seed_texts, **heldout):
    cases = [RoutingCase(text=text, intent="a") for text in texts]
    seeds = [Seed(text, "a", Place(Path("a.txt"), line)) for line, text in enumerate(seed_texts, 1)]
    return [
        (leak.case.text, leak.seed.text, leak.level, leak.similarity)
        for leak in find_leaks(cases, seeds, Heldout(**heldout))
    ]


@pytest.mark.parametrize(("match", "count"), [("exact", 1), ("normalized", 2), ("near", 3)])
def test_each_level_includes_the_stricter_ones(match, count):
    texts = ["Ёлка!", "ЕЛКА", "turn off the sound", "other", "???"]
    seeds = ["елка", "Ёлка!", "turn off the sounds now", "turn off the sounds", "..."]
    assert (
        leaks(texts, seeds, match=match)
        == [
            ("Ёлка!", "Ёлка!", "exact", 1),
            ("ЕЛКА", "елка", "normalized", 1),
            ("turn off the sound", "turn off the sounds", "near", 17 / 20),
        ][:count]
    )


def test_normalizing():
    assert normalized(" «Straße»,\u00a0Ｗi-Fi — ЁЖ + $5… ") == "strasse wifi еж + $5"


def jaccard(first, second):
    ours, theirs = ({f" {text} "[at : at + 3] for at in range(len(text))} for text in (first, second))
    return len(ours & theirs) / len(ours | theirs)


_TEXTS = st.lists(
    st.sampled_from(["a", "ab", "aba", "да", "on", "one", "light", "lights"]), min_size=1, max_size=9
).map(" ".join)


@given(
    st.lists(_TEXTS, min_size=5, max_size=15),
    st.lists(_TEXTS, min_size=10, max_size=40),
    st.sampled_from([0.01, 0.3, 0.5, 0.6, 0.7, 0.8, 1]),
)
def test_near_agrees_with_comparing_all_pairs(texts, seeds, similarity):
    expected = []
    for text in texts:
        best = text if text in seeds else max(seeds, key=lambda seed, text=text: jaccard(text, seed))
        if jaccard(text, best) >= similarity:
            expected.append((text, best, "exact" if text == best else "near", jaccard(text, best)))
    assert leaks(texts, seeds, match="near", similarity=similarity) == expected


def test_describing_leaks(load):
    suite = load(
        """
        seeds: "*.txt"
        clarify_labels: oos
        heldout: {match: near}
        cases:
        - {id: one, text: turn off the sound, intent: mute}
        - {id: two, text: hm, clarify: true}
        - {id: three, text: hm, intent: mute, seen: true}
        """,
        {"oos.txt": "hm\nturn off the sounds"},
    )
    assert [describe(leak, suite) for leak in suite_leaks(suite, Path())] == [
        "one 'turn off the sound'\n"
        "  is 0.85 similar to oos.txt:2 'turn off the sounds', whose label differs: 'oos', not 'mute'",
        "two 'hm'\n  is the same as oos.txt:1",
    ]


def test_a_sealed_suite_is_held_out_from_open_suites(load):
    others = {
        "sub/open.routing.yaml": "cases: {text: first, intent: a}",
        "shut.routing.yaml": "sealed: true\ncases: {text: second, intent: a}",
    }
    cases = "cases: [{text: First, intent: a}, {text: second, intent: a}]"
    assert suite_leaks(load(cases, others), Path()) == []
    suite = load(f"sealed: true\n{cases}")
    assert [describe(leak, suite) for leak in suite_leaks(suite, Path())] == [
        "the case at s.routing.yaml:2 is the same, once normalized, as sub/open.routing.yaml:1"
    ]


@pytest.mark.parametrize(
    "line",
    [
        "what's on, today?",
        'User: "what\'s on, today?" -> query',
        "User: what's on, today? → query",
        "  - what's on, today? => query",
        "* what's on, today? (query)",
        "3. what's on, today? — query",
        "what's on, today?: query",
        "**User:** what's on, today?",
        "Q: what's on, today? A: query",
        "Input: what's on, today? Intent: query",
        "Example 2: User: what's on, today?",
        "- query: «what's on, today?», «other»",
        "- `query` is for things like 'what's on, today?' and so on",
        '{"text": "what\\u0027s on, today?", "intent": "query"},',
        '{"system": "Examples:\\nUser: \\"what\'s on, today?\\" -> query\\n"}',
        "| what's on, today? | query |",
        "<example><user>what's on, today?</user><label>query</label></example>",
        "{% if shots %}what's on, today?{% endif %}",
    ],
)
def test_a_few_shot_example_leaks(load, line):
    suite = load(
        """
        seeds: {from: prompt.txt, format: prompt}
        cases: [{text: "What's on, today?", intent: query}, {text: query, intent: query}, {text: route, intent: query}]
        """,
        {"prompt.txt": f"You route requests.\n{line}\n"},
    )
    assert [(leak.case.text, leak.seed.label, leak.seed.place.line) for leak in suite_leaks(suite, Path())] == [
        ("What's on, today?", None, 2)
    ]


def test_numpy_is_left_alone_below_near(write):
    write({"s.routing.json": '{"cases": "a.txt", "seeds": "a.txt"}', "a.txt": "x"})
    script = """
import pathlib, sys
from pytest_routecontract.routing.lint import suite_leaks
from pytest_routecontract.suites.load import load_suite
print(len(suite_leaks(load_suite(pathlib.Path("s.routing.json")), pathlib.Path())), "numpy" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1", "False"]


CASES = "cases:\n- {text: a, intent: act}\n- {text: b, intent: query}\n"


def test_seeds_from_text_files_and_tables(load):
    files = {"seeds/act.txt": "\ufeffgo\r\n\r\n мои\u0306 \r\n", "more.csv": "text,label,clarify\nno,query,\nhm,,yes\n"}
    suite = load(CASES + "seeds: [seeds/*.txt, more.csv]", files)
    assert [(seed.text, seed.label, str(seed.place)) for seed in suite.seeds] == [
        ("go", "act", "seeds/act.txt:1"),
        ("мой", "act", "seeds/act.txt:3"),
        ("no", "query", "more.csv:2"),
        ("hm", None, "more.csv:3"),
    ]


def test_seeds_without_labels(load):
    suite = load(CASES + "seeds: {from: log.jsonl, columns: {intent: []}}", {"log.jsonl": '{"message": "hi"}'})
    assert [seed[:2] for seed in suite.seeds] == [("hi", None)]


def test_seeds_are_read_only_when_needed(load, refusal):
    assert len(load(CASES + "seeds: act.txt", {"act.txt": "\n"}).cases) == 2
    assert refusal(CASES + "seeds: act.txt").startswith("act.txt: the file holds no utterances")

import pytest

CONVERT = """
import collections, dataclasses, datetime, numpy

@dataclasses.dataclass
class Row:
    query: str
    label: int

def load():
    yield {"text": ["a", "b"], "intent": "x", "slots": {"day": datetime.date(2024, 1, 2), "n": numpy.int64(2)}}
    yield Row("007", 3)
    yield collections.namedtuple("Pair", "text intent band")("c", "y", float("nan"))
"""


def test_a_function_gives_cases_and_seeds(load):
    suite = load(
        "cases: convert.py:load\nseeds: {from: convert.py:load}", {"sub/convert.py": CONVERT}, "sub/s.routing.yaml"
    )
    pairs = [("a", "x"), ("b", "x"), ("007", "3"), ("c", "y")]
    assert [(case.text, case.intent) for case in suite.cases.values()] == [seed[:2] for seed in suite.seeds] == pairs
    assert next(iter(suite.cases.values())).slots == {"day": "2024-01-02", "n": 2}
    assert str(suite.seeds[-1].place) == "sub/convert.py, record 3"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return {}['text']", "c.py:2: c.py:load raised KeyError: “'text'”"),
        ("yield {'text': 'a', 'intent': 'b'}; raise SystemExit(0)", "c.py:2: c.py:load raised SystemExit"),
        ("pass", "c.py: c.py:load returned a NoneType"),
        ("return {'text': 'a', 'intent': 'b'}", "c.py: c.py:load returned a dict"),
        ("return []", "c.py: the file holds no utterances"),
        ("return [{'text': 'a', 'intent': 'b'}, {'text': 'c'}]", "c.py, record 2: the case has no right answer"),
        ("return [{'text': object(), 'intent': 'b'}]", "c.py, record 1: the record holds a value that JSON cannot"),
    ],
)
def test_a_function_that_fails(refusal, body, message):
    assert refusal("cases: {from: c.py:load}", {"c.py": f"def load():\n    {body}"}).startswith(message)


def test_a_sealed_suite_conceals_what_a_function_raises(refusal):
    files = {"c.py": "def load():\n    raise ValueError('secret')"}
    assert "secret" not in refusal("sealed: true\ncases: c.py:load", files)


def test_a_function_under_pytest(pytester):
    pytester.makepyfile(convert="def load():\n    return [{'text': ['a', 'b'], 'intent': 'x'}]")
    pytester.makefile(".routing.yaml", s="cases: {from: convert.py:load}")
    pytester.makeconftest("import pytest\n@pytest.fixture\ndef router():\n    return lambda text: 'x'")
    result = pytester.runpytest()
    assert result.ret == 0
    assert "2/2" in result.stdout.str()

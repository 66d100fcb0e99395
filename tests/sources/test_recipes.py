"""The recipes in the manual, and those that are offered in an error."""

import re
import shlex
from pathlib import Path

import pytest

from pytest_routecontract.cli import main
from pytest_routecontract.suites.load import load_suite

PAGE = (Path(__file__).parents[2] / "docs/reference/recipes.md").read_text("utf-8")
RECIPES = {section.partition("\n")[0]: section for section in PAGE.split("\n## ")[1:]}
CASES = {
    "Tag and patterns": [("hi", "greet", {}), ("good morning", "greet", {}), ("bye", "part", {})],
    "Alexa": [("when is the next bus", "NextBus", {})],
    "Amazon Lex V2": [("a tea please", "OrderTea", {})],
    "Dialogflow ES": [("a table for four", "book", {"guests": "four"})],
    "LUIS": [("fly to Oslo", "Fly", {"city": "Oslo"})],
    "CLU": [("🛫 to Oslo", "Fly", {"city": "Oslo"})],
    "Rasa JSON": [("fly to NYC", "fly", {"city": "New York"})],
    "Snips": [
        ("light up the hall", "lightsOn", {"room": "hall"}),
        ("lights on", "lightsOn", {}),
        ("make it dark", "lightsOff", {}),
    ],
    "Google ADK": [("dim the lamp to 30", "set_light", {"level": 30})],
    "pydantic-evals": [("wake me at six", "alarm", {})],
    "promptfoo": [("where is my refund", "billing", {})],
    "Home Assistant": [
        ("light up the hall", "HassTurnOn", {"area": "Hall"}),
        ("hall lights on", "HassTurnOn", {"area": "Hall"}),
        ("make the lamp red", "HassLightSet", {"name": "Lamp", "color": "red"}),
    ],
    "A production log": [("where is my refund", "billing", {}), ("sing me a song", "oos", {})],
}
SUGGESTED = {
    "CLU": [("a flight, please", "Fly", {}), *CASES["CLU"]],
    "Home Assistant": CASES["Home Assistant"][:2],
}


def files_of(recipe):
    folder = Path(__file__).parent / "exports" / re.sub(r"\W+", "_", recipe.lower())
    files = sorted(folder.rglob("*.*"), key=lambda path: len(path.parts))
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


def cases_of(suite):
    found = []
    for case in suite.cases.values():
        [answer] = case.calls or [case]
        found.append((case.text, answer.intent, answer.slots))
    return found


@pytest.mark.parametrize("recipe", RECIPES)
def test_recipe(load, recipe):
    suite = load(re.findall(r"^```yaml\n(.*?)^```", RECIPES[recipe], re.MULTILINE | re.DOTALL)[-1], files_of(recipe))
    assert cases_of(suite) == CASES[recipe]
    assert [seed.text for seed in suite.seeds] == ["a flight, please"] * (recipe == "CLU")
    assert suite.notes == []


NEED_A_SELECT = [name for name in RECIPES if name not in ("LUIS", "Google ADK", "A production log")]


@pytest.mark.parametrize("recipe", NEED_A_SELECT)
def test_init_suggests_a_select_that_works(write, capsys, recipe):
    write(files := files_of(recipe))
    arguments = ["init", next(iter(files))]
    assert main(arguments) == 2
    [flags] = re.findall(r"\(here: (--select .*)\)\. Nothing was written", capsys.readouterr().err)
    assert main([*arguments, *shlex.split(flags)]) == 0
    [suite] = Path().glob("*.routing.yaml")
    assert cases_of(load_suite(suite)) == SUGGESTED.get(recipe, CASES[recipe])


def offered(message):
    [select] = re.findall('`(select: ".*?")`', message)
    return select


@pytest.mark.parametrize(
    "content",
    [
        "- {input: hi, ideal: greet}",
        "- {input: [{role: system, content: Name the intent}, {role: user, content: hi}], ideal: greet}",
        "{name: greet, sampleUtterances: [{utterance: hi}, {utterance: 'hi {Name}'}], slotPriorities: [{priority: 1}]}",
        "{displayName: greet, trainingPhrases: [{parts: [{text: h}, {text: i}]}]}",
        "bot: {intents: [{name: greet, sampleUtterances: [hi], confirmationPrompt: {content: is that all}}]}",
        "- {vars: {question: hi}, assert: [{type: equals, value: greet}]}",
    ],
    ids=range(6),
)
def test_a_select_is_offered_for_other_tools(refusal, read, content):
    select = offered(refusal("cases: c.yaml", {"c.yaml": content}))
    assert read("c.yaml", content, select) == [{"text": "hi", "intent": "greet"}]


PROMPTFOO = """tests:
- {vars: {message: hi}, assert: [{type: equals, value: greet}]}
- {vars: {message: hm}, assert: [{type: llm-rubric, value: is kind}]}
- file://more.yaml
"""


def test_an_offer_says_what_it_leaves_out(refusal, read):
    message = refusal("cases: c.yaml", {"c.yaml": PROMPTFOO})
    assert "leaves out tests with no `equals` assertion, and file:// links" in message
    assert read("c.yaml", PROMPTFOO, offered(message)) == [{"text": "hi", "intent": "greet"}]


def test_a_link_is_no_text(refusal):
    files = {"c.yaml": PROMPTFOO.replace("hi", "'file://a.txt'")}
    assert "is a link" in refusal(f"cases: {{from: c.yaml, {offered(refusal('cases: c.yaml', files))}}}")


@pytest.mark.parametrize(
    "content",
    [
        "greet: {examples: [hi], responses: [good to see you]}",
        "tests: [{sentences: [hi], wanted: greet}]",
        "intents: [{name: greet, patterns: [hi]}]",
        "- {data: [{text: hi}]}",
    ],
)
def test_no_recipe_is_offered_for_a_file_that_only_looks_alike(refusal, content):
    message = refusal("cases: c.yaml", {"c.yaml": content})
    assert ("recipe" in message, "Python function" in message) == (False, True)


def test_any_file_of_an_export_may_tell_the_tool(refusal, load):
    files = {"intents/book.json": '{"name": "book", "responses": [{"action": "", "messages": [{"type": "0"}]}]}'}
    select = offered(refusal("cases: intents/*.json", files | files_of("Dialogflow ES")))
    assert cases_of(load(f"cases: {{from: intents/*.json, {select}}}")) == CASES["Dialogflow ES"]


def test_home_assistant_keeps_its_context_and_its_choices(refusal, load):
    intent = "{name: HassTurnOn, context: {area: Hall}, slots: {name: [Lamp, Light]}}"
    files = {"en/a.yaml": f"language: en\ntests:\n- {{sentences: [lamp on], intent: {intent}}}"}
    select = offered(refusal("cases: en/*.yaml", files))
    suite = load(f"cases: {{from: en/*.yaml, {select}}}", {"en/_fixtures.yaml": "language: en\nareas: [{name: Hall}]"})
    [case] = suite.cases.values()
    assert (case.context, case.slots, suite.notes) == ({"area": "Hall"}, {"name": {"$any": ["Lamp", "Light"]}}, [])

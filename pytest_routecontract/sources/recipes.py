"""The `select` for another tool's files. It is offered in an error, and is never used unasked."""

import shlex
from pathlib import Path
from typing import Any, NamedTuple

from ..core.english import as_json
from ..core.errors import Place
from .files import SettingNeeded
from .selection import SelectExpression


class _Recipe(NamedTuple):
    tool: str
    mark: str
    """An expression that finds something only in this tool's files."""
    select: str
    leaves_out: str = "nothing"


_NO_TEMPLATES = "[?!contains(@, '{')] || `[]`"
_TEMPLATES = "templates with a {slot}"
_PROMPTFOO = "[?vars].merge(vars, {intent: assert[?type == 'equals'].value | [0]}) | [?intent]"
_NOT_EQUALS = "tests with no `equals` assertion, and file:// links"

RECIPES = (
    _Recipe("tag and patterns", "intents[?tag && patterns]", "intents[].{intent: tag, text: patterns}"),
    _Recipe(
        "Alexa",
        "interactionModel.languageModel.intents",
        f"interactionModel.languageModel.intents[].{{intent: name, text: samples{_NO_TEMPLATES}}}",
        _TEMPLATES,
    ),
    _Recipe(
        "Amazon Lex",
        "*.intents[] | [?name && sampleUtterances]",
        f"*.intents[].{{intent: name, text: sampleUtterances{_NO_TEMPLATES}}}",
        _TEMPLATES,
    ),
    _Recipe(
        "Amazon Lex V2",
        "name && sampleUtterances[].utterance",
        f"{{intent: name, text: sampleUtterances[].utterance | {_NO_TEMPLATES}}}",
        _TEMPLATES,
    ),
    _Recipe(
        "Dialogflow ES",
        "contains(file_name(), '_usersays') && [].data",
        "[].{intent: split(file_name(), '_usersays')[0], text: join('', data[].text), slots: data[?alias]}",
    ),
    _Recipe(
        "Dialogflow CX",
        "displayName && trainingPhrases[].parts",
        "{intent: displayName, text: trainingPhrases[].{text: join('', parts[].text), slots: parts[?parameterId]}"
        " || `[]`}",
    ),
    _Recipe("CLU", "assets.utterances[?text && intent]", "assets.utterances[].merge(@, {slots: entities})"),
    _Recipe(
        "Rasa's JSON", "rasa_nlu_data.common_examples", "rasa_nlu_data.common_examples[].merge(@, {slots: entities})"
    ),
    _Recipe(
        "Snips",
        "intents.*.utterances[].data",
        "to_entries(intents)[]"
        ".{intent: key, text: value.utterances[].{text: join('', data[].text), slots: data[?slot_name]}}",
    ),
    _Recipe(
        "pydantic-evals",
        "cases[?type(inputs) == 'object' && type(expected_output) == 'string']",
        "cases[].merge(inputs, {intent: expected_output})",
    ),
    _Recipe(
        "pydantic-evals",
        "cases[?type(inputs) == 'string' && type(expected_output) == 'string']",
        "cases[].{text: inputs, intent: expected_output}",
    ),
    _Recipe("promptfoo", "tests[?vars && assert[?type == 'equals']]", f"tests{_PROMPTFOO}", _NOT_EQUALS),
    _Recipe("promptfoo", "[?vars && assert[?type == 'equals']]", _PROMPTFOO, _NOT_EQUALS),
    _Recipe(
        "Home Assistant",
        "language && tests[?sentences && intent.name]",
        "tests[].merge(any_of(intent), {text: sentences, intent: intent.name})",
    ),
    _Recipe(
        "Home Assistant",
        "starts_with(folder_name(), 'Hass') && language && tests[?sentences]",
        "tests[].merge(any_of(@), {text: sentences, intent: folder_name()})",
    ),
    _Recipe("OpenAI Evals", "[?input && type(ideal) == 'string']", "[].{text: input, intent: ideal}"),
)


def offer_recipe(document: Any, path: Path) -> SettingNeeded | None:
    """An error with the recipe as its remedy, if the document is surely one tool's."""
    for recipe in RECIPES:
        if SelectExpression(recipe.mark, Place(path)).apply(document, path):
            problem = f"the file needs the recipe for {recipe.tool}, which leaves out {recipe.leaves_out}"
            remedy = f"Give the source `select: {as_json(recipe.select)}`"
            return SettingNeeded(path, f"{problem}. {remedy}", f"--select {shlex.quote(recipe.select)}")
    return None

"""What each variant makes of a text, and what it leaves alone."""

import json
import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_routecontract.core.errors import InputError
from pytest_routecontract.routing.cases import RoutingCase
from pytest_routecontract.suites.load import load_suite
from pytest_routecontract.tuning.variants import BUILT_IN
from pytest_routecontract.tuning.variants.utterance import ENGLISH, RUSSIAN, language_of, utterance_of


def every(variant, text, **keys):
    """All that the variant can make of the text."""
    utterance = utterance_of(RoutingCase(text=text, intent="any", **keys))
    return {BUILT_IN[variant](utterance, Random(seed)) for seed in range(600)}


@pytest.fixture
def load(tmp_path):
    def load(cases, variants, code="", **keys):
        (tmp_path / "noise.py").write_text(code, encoding="utf-8")
        cases = [{"id": str(number), "intent": "any"} | case for number, case in enumerate(cases, 1)]
        path = tmp_path / "demo.routing.json"
        path.write_text(json.dumps({"variants": variants, "cases": cases, **keys}), encoding="utf-8")
        return load_suite(path)

    return load


def texts(suite):
    return {case.id: case.text for case in suite.cases.values() if case.variant}


def test_a_case_gets_the_same_variants_in_every_release(load):
    """Baselines depend on these. If this fails, users' unchanged routers would regress after an upgrade."""
    cases = [
        {"text": "Wake me at 6:45 on the 3rd, and don't let me snooze"},
        {"text": "Поставь ещё один таймер на 25 минут"},
        {"text": "¿Dónde está mi pedido?"},
    ]
    assert list(texts(load(cases, list(BUILT_IN))).values()) == [
        "Wae me at 6:45 on the 3rd, and don't let me snooze",
        "Please, wake me at 6:45 on the 3rd, and don't let me snooze",
        "wake me at six forty five on the third and don't let me snooze",
        "Поставь ещё один тайпер на 25 минут",
        "Ну, поставь ещё один таймер на 25 минут",
        "поставь еще один таймер на двадцать пять минут",
        "¿Dónde está mi peido?",
        "dónde está mi pedido",
    ]


def test_a_variant_does_not_depend_on_the_id_or_the_other_cases(load):
    alone = texts(load([{"text": "book a table tonight"}], ["typos"]))
    among = texts(load([{"text": "cancel my booking"}, {"text": "book a table tonight"}], ["fillers", "typos"]))
    assert among["2+variant_typos"] == alone["1+variant_typos"]


@pytest.mark.parametrize(
    ("text", "made"),
    [
        ("lamp", "lanp lajp lakp lamo laml lap lammp lampp lapm"),
        ("свет", "свкт свнт свпт сват свеи свеь свер свео свт свеет светт свте"),
        ("la luna", "lua lunna lunaa luan"),
    ],
)
def test_typos_are_the_four_slips_on_the_keyboard_of_the_language(text, made):
    assert {one.split()[-1] for one in every("typos", text)} == set(made.split())


@pytest.mark.parametrize(
    "text",
    [
        "don't do it, never, not without me",
        "dont, cannot, nothing, shouldn’t",
        "нет, нельзя, никогда, ничего не",
        "sixty fifteen четыре двадцать",
        "to bob@example.com at www.example.com by HDMI or 401kplan",
        "das ist nicht keine",
        "打开厨房的灯",
    ],
)
def test_typos_leave_negations_short_words_numerals_and_codes(text):
    assert every("typos", text) == {None}


def test_a_typo_does_not_turn_a_word_into_its_opposite():
    assert all(one.startswith("вы") for one in every("typos", "выключи"))
    assert all(one.startswith("un") for one in every("typos", "unlock"))


def test_a_typo_is_no_obscenity():
    assert "shit" not in every("typos", "shirt") | every("typos", "shot")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Don’t stop, Bob!", "don't stop bob"),
        ("Ещё раз — всё «Ёлки»…", "еще раз все елки"),
        (
            "Pay $1,250.50 by the 21st.",
            "pay one thousand two hundred and fifty dollars and fifty cents by the twenty first",
        ),
        ("Set it to -5, or 2.5 (15%)", "set it to minus five or two point five fifteen percent"),
        ("At 7:05 p.m., 7:00 or 5pm", "at seven oh five pm seven o'clock or five pm"),
        ("Call 5550123, agent 007", "call five five five zero one two three agent zero zero seven"),
        ("What is 5 - 3, 3/4 or 2 * .5?", "what is five - three 3/4 or two * .5"),
        ("Is it 5 100 times?", "is it five one hundred times"),
        ("Write to Bob@x.com.", "write to bob@x.com"),
        ("Таймер на 21 минуту и 2 секунды", "таймер на двадцать одну минуту и две секунды"),
        ("С 5 до 22%, на 21%", "с пяти до двадцати двух процентов на двадцать один процент"),
        ("На 8 марта в 07:30, 5-го", "на восьмое марта в семь тридцать пятого"),
        ("Переведи 10 000 рублей", "переведи десять тысяч рублей"),
        ("¿Pon la luz al 50%?", "pon la luz al 50%"),
    ],
)
def test_speech(text, said):
    assert every("speech", text) == {said}


def test_fillers():
    assert every("fillers", "Do not go!") == {
        *(f"{word}, do not go!" for word in ("Well", "So", "Hmm", "Um", "Uh", "Please")),
        *("Do, um, not go!", "Do, uh, not go!", "Do not go, please!"),
    }
    assert {"ну, включи свет", "слушай, включи свет", "включи свет, пожалуйста"} < every("fillers", "включи свет")
    assert all(one.count("please") == 1 for one in every("fillers", "stop it please"))
    assert every("fillers", "enciende la luz") == {None}


@pytest.mark.parametrize("variant", BUILT_IN)
@pytest.mark.parametrize(
    ("text", "value", "kept"),
    [
        ("Please play Guns N' Roses!", "guns n' roses", "Guns N' Roses"),
        ("Включи свет на Кухне!", "кухня", "Кухне"),
        ("Alarm for 7:30!", "07:30", "7:30"),
        ("Transfer 1,500 today!", 1500, "1,500"),
        ("Unlock the Front Door!", {"$any": ["main", {"$exact": "Front Door"}]}, "Front Door"),
        ("Lights in the Garage!", {"$optional": "garage"}, "Garage"),
        ("Invite Anna Maria!", {"$unordered": ["Maria", "Anna"]}, "Anna Maria"),
        ("Volume to 35!", {"$between": [30, 40]}, "35"),
        ("Track order Abcd-Efgh!", {"$regex": "^[a-z]{4}-[a-z]{4}$"}, "Abcd-Efgh"),
    ],
)
def test_a_slots_value_is_left_alone(variant, text, value, kept):
    made = every(variant, text, slots={"name": value})
    assert text not in made
    assert all(kept in one for one in made)


@pytest.mark.parametrize("key", ["calls", "alternatives", "sequence"])
def test_the_slots_of_every_expected_call_are_left_alone(key):
    expected = {key: [{"intent": "any", "slots": {"room": {"$any": ["kitchen", "hall"]}}}]}
    case = RoutingCase.model_validate(
        {"text": "dim the kitchen", **expected} | ({} if key == "calls" else {"intent": "any"})
    )
    assert BUILT_IN["typos"](utterance_of(case), Random(0)) is None


def test_no_filler_can_become_a_part_of_a_value():
    assert all(
        one.endswith(" note buy some milk") for one in every("fillers", "note buy some milk", slots={"text": "*"})
    )


@pytest.mark.parametrize(
    ("text", "lang", "code"),
    [
        ("hello", "en-GB", "en"),
        ("hello", "de", None),
        ("find a café in the city", None, "en"),
        ("включи Spotify", None, "ru"),
        ("увімкни світло", None, None),
        ("mach das Licht an", None, None),
        ("fly to los angeles", None, "en"),
    ],
)
def test_language(text, lang, code):
    assert language_of(text, lang).code == code


@given(
    st.text("aeIkпёЖ 0159.,:'-–%$/\n²٣İß", min_size=1).filter(str.strip) | st.text(min_size=1).filter(str.strip),
    st.sampled_from([ENGLISH.code, RUSSIAN.code, None]),
    st.sampled_from([{}, {"a": "1"}, {"a": "ae"}]),
)
def test_any_text_gives_a_text_or_nothing(text, lang, slots):
    utterance = utterance_of(RoutingCase(text=text, intent="any", lang=lang, slots=slots))
    assert all(isinstance(variant(utterance, Random(0)), str | None) for variant in BUILT_IN.values())


def test_a_variant_that_repeats_a_text_or_reads_like_another_answer_is_skipped(load):
    cases = [
        {"text": "stop"},
        {"text": "Stop!"},
        {"text": "Свет горит?", "intent": "query"},
        {"text": "Свет горит.", "intent": "note"},
        {"text": "Go on!"},
    ]
    assert texts(load(cases, ["speech"])) == {"5+variant_speech": "go on"}


def test_a_users_function(load):
    code = "def slang(text, rng):\n    return None if 'x' in text else text.replace('you', rng.choice(['u', 'ya']))"
    suite = load([{"text": "thank you"}, {"text": "x you"}, {"text": "hello"}], ["noise.py:slang"], code)
    assert list(texts(suite)) == ["1+variant_slang"]
    assert texts(suite)["1+variant_slang"] in ("thank u", "thank ya")


def test_a_variant_that_changes_nothing_is_noted(load):
    assert "`speech` changes no case" in load([{"text": "hello"}], ["speech"]).notes[0]


@pytest.mark.parametrize(
    ("variants", "code", "message"),
    [
        (["typo"], "", "there is no variant 'typo'. Did you mean 'typos'?"),
        (["typos", "typos"], "", "twice"),
        (["noise.py:typos"], "def typos(text, random): ...", "built-in"),
        (["noise.py:f"], "def f(text): ...", "def f(text, random)"),
        (["noise.py:f"], "async def f(text, random): ...", "is async"),
        (["noise.py:f"], "def f(text, random): return [text]", "Return a text, or None"),
        (["noise.py:f"], "def f(text, random): return {}[text]", "raised KeyError at noise.py:1"),
        (["noise.py:f"], "import random\ndef f(text, _): return f'{text} {random.random()}'", "second argument"),
    ],
)
@pytest.mark.parametrize("sealed", [False, True])
def test_mistakes(load, variants, code, message, sealed):
    with pytest.raises(InputError, match=re.escape(message)) as raised:
        load([{"text": "my secret"}], variants, code, sealed=sealed)
    assert not (sealed and "secret" in str(raised.value))


def test_cases_that_share_a_text_are_not_compared_pair_by_pair(load, monkeypatch):
    read = []
    inputs = RoutingCase.inputs
    monkeypatch.setattr(RoutingCase, "inputs", lambda case: read.append(case) or inputs(case))
    cases = [{"text": "Yes, please do", "context": {"question": number}} for number in range(100)]
    rival = {"text": "Yes, please do!", "context": {"question": 0.0}, "intent": "other"}
    suite = load([*cases, rival], ["speech"])
    assert list(texts(suite)) == [f"{number}+variant_speech" for number in range(2, 101)]
    assert len(read) < 10 * len(cases)

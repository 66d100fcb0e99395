import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pytest_routecontract import Phrase, check_phrase
from pytest_routecontract.phrasing.checks import is_fallback
from pytest_routecontract.phrasing.style import Style

EXAMPLE = "Стирка закончилась, развесь бельё."
NUDGE = {
    "language": "ru",
    "moods": ["neutral"],
    "mood": "neutral",
    "max_chars": 120,
    "max_words": 16,
    "speaker": "feminine",
    "addressee": "masculine",
    "address": "informal",
    "cringe": True,
    "examples": [EXAMPLE],
    "words": True,
    "subjectless": "speaker",
    "person": True,
    "agreement": True,
    "repetition": True,
    "banned": ["кредит"],
    "topic": ["вода", "пить"],
    "quantities": ["3 hours"],
}


def words(check, text, **keys):
    return [failure.word for failure in check_phrase(text, **keys) if failure.check == check]


@pytest.mark.parametrize(
    "text", ["Ты не пил три часа, выпей воды.", "Я заметила: уже 3 ч без воды 💧", "ПОПЕЙ, ПОЖАЛУЙСТА!", "Вода́ ждёт."]
)
def test_a_good_reminder_passes_every_check(text):
    assert check_phrase(text, **NUDGE) == []


@pytest.mark.parametrize(
    ("reply", "failed"),
    [
        (EXAMPLE, {"echo", "topic"}),
        ("Во время того, Подтишь служение напоминающему информатической работке.", {"words", "topic"}),
        (
            "Вот: Остаток напомнили, что все одно короткое напоминаемый свой подход из того, работает за другие "
            "новым мерценьным блюд",
            {"words", "topic", "length"},
        ),
        ("Вот: Просто, они столбцов известных бельё.", {"topic", "person"}),
    ],
)
def test_a_small_models_real_replies_fail(reply, failed):
    assert {failure.check for failure in check_phrase(reply, **NUDGE)} == failed


@pytest.mark.parametrize(
    ("text", "strays"),
    [
        ("Уже 11:30, +20 °C, 5 м² ℹ️ 💧", []),
        ("Проверь github-репозиторий и Node.js.", []),
        ("Прими витамин B12 и витамины C и D, уровень CO2 в норме.", []),
        ("Это I и b12.", ["I", "b12"]),
        ("Ты не пил 3 hours.", ["hours"]),
        ("Прошло 3h.", ["3h"]),
        ("Сработало water_3h и правило_вода.", ["water_3h", "правило_вода"]),
        ("Проверь GitLab и node.", ["GitLab", "node"]),
        ("Пoра спать.", ["Пoра"]),  # with a Latin o
        ("Випий склянку і відпочинь.", ["і", "відпочинь"]),
        ("Пора 喝水.", ["喝水"]),
        ("GitHub!", [None]),
    ],
)
def test_russian(text, strays):
    assert words("russian", text, language="ru", vocabulary=["GitHub", "Node.js"]) == strays


@pytest.mark.parametrize(
    ("language", "text", "strays"),
    [
        ("en", "Drink some вода, café or 2 l of tea.", ["вода"]),
        ("es", "Es la 1ª vez, mañana.", []),
        ("uk", "Випий води з GitHub і water.", ["water"]),
        ("ja", "水を飲んでね、コーヒーも。", []),
        ("hi", "पानी पी लो", []),
        ("el", "Πιες νερό now", ["now"]),
    ],
)
def test_another_language_gets_a_script_check(language, text, strays):
    assert words("script", text, language=language, vocabulary="GitHub") == strays


@pytest.mark.parametrize(
    ("text", "unknown"),
    [
        ("Ёлка, ежик и еще за́мок, мои\u0306 фитнес-браслет.", []),
        ("В 5-й раз за 11ч, т.е. 20 мин. назад.", []),
        ("Проверь бэкапы на GitLab.", []),
        ("Выпей водичности, Подтишь.", ["водичности", "Подтишь"]),
        ("Это чай-мерцень.", ["чай-мерцень"]),
    ],
)
def test_words(text, unknown):
    assert words("words", text, words=True, vocabulary="бэкап") == unknown


def test_mood_must_be_given_and_listed():
    assert check_phrase("Пора.", moods=["happy"], mood="happy") == []
    assert [
        str(failure) for mood in ("sad", None) for failure in check_phrase("Пора.", moods=["happy"], mood=mood)
    ] == [
        "mood: «sad» is not a mood; the moods are happy",
        "mood: no mood was given; the moods are happy",
    ]


def test_length_counts_letters_as_seen_and_words_as_spoken():
    text = " Выпеи\u0306 1,5 л — как-нибудь. "
    assert check_phrase(text, max_chars=25, max_words=4) == []
    assert [failure.reason for failure in check_phrase(text, max_chars=24, max_words=3)] == [
        "25 characters, and the limit is 24",
        "4 words, and the limit is 3",
    ]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Пора спать, Зайка!", ["Зайка"]),
        ("Мой дорогой, я горжусь тобой.", ["дорогой", "горжусь тобой"]),
        ("Моему чемпиону пора спать 😘", ["чемпиону", "😘"]),
        ("Покорми котика, билет дорогой, солнце село.", []),
    ],
)
def test_cringe(text, found):
    assert words("cringe", text, cringe=["чемпион", "😘"]) == found


@pytest.mark.parametrize(
    ("topic", "text", "language", "mentioned"),
    [
        ("вода", "Стакан ВОДЫ.", "ru", True),
        ("вода", "Водитель ждёт.", "ru", False),
        ("пить", "Выпей чего-нибудь.", None, True),
        ("пить", "Надо купить хлеб.", None, False),
        ("бельё", "Займись бельем.", "ru", True),
        ("душ", "Сходи в душ.", "ru", True),
        ("душ", "С душой.", "ru", False),
        ("бэкап", "Нет бэкапов.", "ru", True),
        ("стиральная машина", "Открой стиральную машину.", "ru", True),
        ("стиральная машина", "Открой машину.", "ru", False),
        ("GitHub", "Зайди на github.", "ru", True),
        ("drink", "Keep drinking.", "en", True),
        ("battery", "Charge the batteries.", "en", True),
        ("tea", "Instead, sleep.", "en", False),
        ("水", "水を飲んで。", "ja", True),
    ],
)
def test_topic(topic, text, language, mentioned):
    assert (words("topic", text, topic=topic, language=language) == []) == mentioned


@pytest.mark.parametrize(
    ("text", "copied"),
    [
        ("стирка закончилась — развесь белье", True),
        ("Стирка закончилась, развесь вещи.", True),
        (f"Привет! {EXAMPLE} А потом обязательно выпей стакан воды.", True),
        ("Вода закончилась, купи ещё.", False),
        ("Машинка достирала, пора заняться бельём.", False),
    ],
)
def test_echo(text, copied):
    assert bool(words("echo", text, examples=["Пора.", EXAMPLE])) == copied


def test_a_fallback_is_marked_or_listed():
    style = Style(fallback_texts=["Всё, пора сделать перерыв."])
    assert is_fallback(Phrase("Выпей воды.", fallback=True), style)
    assert is_fallback(Phrase(" все  пора сделать ПЕРЕРЫВ!"), style)
    assert not is_fallback(Phrase("Всё, пора сделать перерыв на чай."), style)
    assert not is_fallback(Phrase(""), Style(fallback_texts=["🔔"]))
    assert is_fallback(Phrase("🔔"), Style(fallback_texts=["🔔"]))


@pytest.mark.parametrize("language", ["ru", "RU", "ru-RU", "ru_RU"])
def test_a_language_is_known_by_its_first_part(language):
    assert words("russian", "Пора, friend.", language=language) == ["friend"]


@pytest.mark.parametrize(
    ("keys", "error", "message"),
    [
        ({"adress": "informal"}, TypeError, "no key 'adress'. Did you mean 'address'?"),
        ({"speaker": "she"}, ValueError, "speaker='she': Input should be 'feminine' or 'masculine'"),
        ({"language": "russian"}, ValueError, "'russian' is not a known language"),
        ({"language": "en", "address": "formal"}, ValueError, "`address` works only for Russian"),
        ({"language": "de", "cringe": True}, ValueError, "`cringe: true` works only for Russian"),
        ({"quantities": ["soon"]}, ValueError, "'soon' is not a quantity"),
    ],
)
def test_a_bad_key_is_named(keys, error, message):
    with pytest.raises(error) as raised:
        check_phrase("Пора.", **keys)
    assert message in str(raised.value)


WORDS = "я ты вы не и что как на был пришла права мой пришли 3 1/2 пол часа он если сам с без в 7:30 минус one point"
PIECES = [*WORDS.split(), *'-,.?«»"\n\u0301\u200b💧_x']
JUMBLES = st.builds(str.join, st.sampled_from([" ", ""]), st.lists(st.sampled_from(PIECES)))


@example("Ты \U00017000?")
@given(st.text() | JUMBLES)
def test_any_text_is_judged_and_each_fault_quotes_it(text):
    for failure in check_phrase(text, **NUDGE) + check_phrase(
        text, address="formal", addressee="feminine", quantities=["7:00", "-5 degrees"]
    ):
        assert failure.word is None or (failure.word in text and f"«{failure.word}»" in failure.reason)


def test_the_dictionary_loads_only_for_a_check_that_needs_it():
    program = """
import sys
from pytest_routecontract import check_phrase
text = "\\u0422\\u044b 3 \\u0447."
check_phrase(text, language="ru", max_words=1, examples=["x"], quantities=["3 h"], cringe=True)
print("pymorphy3" in sys.modules)
check_phrase(text, addressee="masculine")
print("pymorphy3" in sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert run.stdout.splitlines() == ["False", "True"]


def test_the_accuracy_targets_hold_on_the_treebanks(public_data):
    benchmark = Path(__file__).parents[2] / "benchmarks" / "russian.py"
    command = [sys.executable, benchmark, public_data, "--no-speed"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr


def test_the_accuracy_targets_hold_on_an_assistants_sentences():
    benchmark = Path(__file__).parents[2] / "benchmarks" / "assistant.py"
    run = subprocess.run([sys.executable, benchmark], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr


REPETITION = """
Это *тоже тоже тоже* важно.
*Пора, пора, ПОРА* спать.
*Выпей воды, выпей воды*, выпей воды.
*Ты не пил три часа. Ты не пил три часа*.
*Drink some water drink some water*.
Да, да, очень-очень важно.
Ха-ха-ха!
Код 0 0 0, счёт 1 2 1 2.
Шаг за шагом, день за днём.
Выпей воды сейчас и выпей воды вечером.
"""


@pytest.mark.parametrize("line", REPETITION.strip().splitlines())
def test_repetition_quotes_what_is_marked_and_is_off_without_its_key(line):
    text = line.replace("*", "")
    found = [(failure.check, failure.word) for failure in check_phrase(text, repetition=True)]
    assert found == [("repetition", word) for word in re.findall(r"\*(.+?)\*", line)]
    assert check_phrase(text) == []


def test_a_loop_is_found_in_a_script_with_no_spaces():
    assert [failure.word for failure in check_phrase("请喝水喝水喝水。", language="zh", repetition=True)] == [
        "喝水喝水喝水"
    ]
    assert check_phrase("谢谢，休息休息。", language="zh", repetition=True) == []


@pytest.mark.parametrize(
    ("language", "banned", "text", "found"),
    [
        ("ru", ["кредит"], "Забудь о КРЕДИТАХ, возьми кредитку.", ["КРЕДИТАХ"]),
        (None, ["к сожалению", "🙂"], "К сожалению, нет 🙂", ["К сожалению", "🙂"]),
        ("en", ["as an AI", "ass"], "As an AI, I assume you pass.", ["As an AI"]),
        ("de", ["Schatz"], "Trink Wasser, schatz!", ["schatz"]),
        ("ja", ["ばか"], "ばかだね。", ["ばか"]),
        ("ru", ["кредит"], "Пора спать, зайка.", []),
    ],
)
def test_banned(language, banned, text, found):
    failures = check_phrase(text, language=language, banned=banned)
    assert [(failure.check, failure.word) for failure in failures] == [("banned", word) for word in found]


def test_a_banned_word_in_a_script_with_no_spaces_needs_no_language():
    assert [failure.word for failure in check_phrase("我是人工智能。", banned=["人工智能"])] == ["人工智能"]


@pytest.mark.parametrize("keys", [{"person": True}, {"agreement": True}, {"subjectless": "speaker"}])
def test_russian_grammar_is_refused_for_another_language(keys):
    with pytest.raises(ValueError, match=f"`{next(iter(keys))}` works only for Russian"):
        check_phrase("Hello.", language="en", **keys)

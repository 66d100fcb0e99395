import pytest

from pytest_routecontract import check_phrase


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("", None),
        (" \n", None),
        ("...", "..."),
        ("…", "…"),
        ("👍", "👍"),
        ("Привет, {name}!", "{name}"),
        ("Привет, {{ имя }}!", "{{ имя }}"),
        ("Привет, [имя]!", "[имя]"),
        ("Привет, $name!", "$name"),
        ("Прошло %d часов", "%d"),
        ("<текст напоминания>", "<текст напоминания>"),
        ("<think>Он не пил", "<think>"),
        ('{"response": "Пора', '{"response":'),
        ("```\nПора\n```", "```"),
        ("null", "null"),
    ],
)
def test_a_placeholder_fails_with_no_key_set(text, word):
    assert [(failure.check, failure.word) for failure in check_phrase(text)] == [("placeholder", word)]


@pytest.mark.parametrize(
    "text", ["Пора… отдохнуть...", "Заряд <5%, а надо >20%.", "С тебя $5 :)", 'Фильм "Брат": 2 часа']
)
def test_ordinary_punctuation_is_no_placeholder(text):
    assert check_phrase(text) == []


@pytest.mark.parametrize(
    "line",
    [
        *("*Здесь текст твоего сообщения*.", "*Текст напоминания*", "*Ваш текст здесь*!", "*Твоё сообщение здесь*…"),
        *("*Тут будет текст*.", "*Здесь должно быть ваше напоминание*.", "*Вставьте текст сюда*", "*Место для текста*"),
        *("«*ТЕКСТ УВЕДОМЛЕНИЯ*»", "*Пример ответа*.", "Привет! *Здесь текст сообщения*.", "*Заглушка.*", "*TODO*"),
        *("*Your message here*.", "*Insert text here*", "Hi, *your text goes here*.", "*Lorem ipsum* dolor sit amet."),
    ],
)
def test_words_that_only_say_where_a_text_goes_fail(line):
    failures = check_phrase(line.replace("*", ""))
    assert [(failure.check, failure.word) for failure in failures] == [("placeholder", line.split("*")[1])]


@pytest.mark.parametrize(
    "text",
    [
        *("Вот текст твоего сообщения.", "Здесь текст твоего сообщения: буду в семь.", "Текст сообщения?"),
        *("Продиктуй текст сообщения.", "Текст сообщения сохранён.", "Здесь твои напоминания.", "Напоминание!"),
        *("Твоё сообщение здесь. Прочитать?", "Заглушка для розетки пришла.", "Here is your reminder."),
    ],
)
def test_a_text_may_speak_of_a_message(text):
    assert check_phrase(text) == []

import pytest

from pytest_routecontract import check_phrase

FORMAL = {
    "Выпейте воды.": ["Выпейте"],
    "Вы устали, ваш чай остыл.": ["Вы", "ваш"],
    "ВАМ ПОРА СПАТЬ": ["ВАМ"],
    "Здравствуйте!": ["Здравствуйте"],
    "Давайте отдохнём.": ["Давайте"],
    "Пойдёмте гулять.": ["Пойдёмте"],
    "Успокойтесь.": ["Успокойтесь"],
    "Хотите чаю?": ["Хотите"],
    "Это, поверьте, полезно.": ["поверьте"],
    "Выпейте-ка воды.": ["Выпейте-ка"],
    "Загуглите адрес.": ["Загуглите"],
    "Выпеи\u0306те воды.": ["Выпеи\u0306те"],
    "Это вaш чай.": ["вaш"],  # with a Latin a
}
INFORMAL = {
    "Выпей воды.": ["Выпей"],
    "Выпей-ка воды.": ["Выпей-ка"],
    "Ты-то спишь, а твой чай остыл.": ["Ты-то", "спишь", "твой"],
    "Здравствуй!": ["Здравствуй"],
    "Разомнись и ляг.": ["Разомнись", "ляг"],
    "Полей цветы.": ["Полей"],
    "Мой руки.": ["Мой"],
    "Закрой окно.": ["Закрой"],
    "Пришли мне фото.": ["Пришли"],
}
NEITHER = [
    "Чайник на плите, суп в комнате.",
    "В новом апдейте всё работает.",
    "Пожалуй, пора.",
    "Мой телефон тут.",
    "Пришли результаты анализов.",
    "Девочки пришли домой.",
    "Три часа прошло, чай почти остыл.",
    "Среди полей тихо.",
    "Сделаем перерыв.",
    "Вашингтон далеко.",
]


def words(text, address):
    return [fault.word for fault in check_phrase(text, address=address)]


@pytest.mark.parametrize("text", FORMAL)
def test_formal_words_fail_informal_address(text):
    assert (words(text, "informal"), words(text, "formal")) == (FORMAL[text], [])


@pytest.mark.parametrize("text", INFORMAL)
def test_informal_words_fail_formal_address(text):
    assert (words(text, "formal"), words(text, "informal")) == (INFORMAL[text], [])


@pytest.mark.parametrize("text", NEITHER)
def test_look_alikes_pass(text):
    assert words(text, "formal") + words(text, "informal") == []


def test_a_quotation_is_let_off_only_beside_the_right_address():
    assert words("Курьер пишет тебе: «Ваш заказ тут».", "informal") == []
    assert words("Напоминание: «Выпейте воды».", "informal") == ["Выпейте"]
    assert words("Тебе пишут «привет», ответьте.", "informal") == ["ответьте"]

"""The sentences here are model-labelled. A form of address that shows a gender is marked *like this*."""

import pytest

from pytest_routecontract import check_phrase

TO_HER = """
*Дорогая*, пора собираться на работу.
*Дорогая*! Входная дверь открыта.
*Милая*, стиральная машина закончила.
Стирка закончилась, *родная*.
Пора на работу, моя *хорошая*.
Доброе утро, *любимая* моя!
*Уважаемая* Анна Петровна, ваш заказ готов.
*Госпожа* Иванова, такси ждёт.
*Хозяйка*, вставай, чайник кипит.
Привет *красавица*!
Чайник вскипел. *Подруга*, пора пить чай.
"""
TO_HIM = """
*Дорогой*, пора вставать.
Выпей чай, *милый*.
Добрый вечер, *хозяин*!
Привет, мой *хороший*.
*Уважаемый* Олег, заказ готов.
Такси подано, *сэр*.
"""
TO_ANYBODY = """
Дорогой друг, пора вставать.
Уважаемый клиент, заказ готов.
Умница, зайка моя!
Радость моя, пора спать.
Дорогая куртка пришла.
Куртка хорошая, дорогая.
Нашла куртку. Дорогая!
Эта марка, кстати, дорогая.
Дорогая, но тёплая.
Эта гостиница — дорогая.
Включаю джаз, мой любимый.
Звонила Оля, подруга.
Кто звонил? Подруга.
Подруга, кажется, опаздывает.
Девушка, которая звонила, ждёт внизу.
Брат, мама и Оля приедут в субботу.
Приглашены: подруга, брат.
Позвонить контакту «Любимая»?
Госпожа Иванова ждёт.
"""


def flagged(line, addressee):
    return [failure.word for failure in check_phrase(line.replace("*", ""), addressee=addressee)]


@pytest.mark.parametrize("line", TO_HER.strip().splitlines())
def test_a_feminine_form_fails_only_for_a_man(line):
    assert (flagged(line, "masculine"), flagged(line, "feminine")) == ([line.split("*")[1]], [])


@pytest.mark.parametrize("line", TO_HIM.strip().splitlines())
def test_a_masculine_form_fails_only_for_a_woman(line):
    assert (flagged(line, "feminine"), flagged(line, "masculine")) == ([line.split("*")[1]], [])


@pytest.mark.parametrize("line", TO_ANYBODY.strip().splitlines())
def test_a_form_for_anybody_and_a_word_that_addresses_nobody_pass(line):
    assert flagged(line, "masculine") + flagged(line, "feminine") == []

import pytest

from pytest_routecontract import check_phrase


def words(text, *quantities, **keys):
    return [
        failure.word for failure in check_phrase(text, quantities=quantities, **keys) if failure.check == "quantity"
    ]


@pytest.mark.parametrize(
    ("before", "said", "time"),
    [
        ("в", "7:00", "7:00"),
        ("в", "07.05", "7:05"),
        ("в", "семь", "7:00"),
        ("в", "семь", "19:00"),
        ("на", "семь", "07:00"),
        ("к", "семи часам", "7:00"),
        ("в", "7 вечера", "19:00"),
        ("в", "семь тридцать", "7:30"),
        ("в", "семь ноль пять", "7:05"),
        ("в", "19 часов 30 минут", "7:30 pm"),
        ("в", "двадцать один тридцать", "21:30"),
        ("в", "половине восьмого", "7:30"),
        ("в", "полвосьмого", "19:30"),
        ("в", "полпервого ночи", "0:30"),
        ("в", "десять минут восьмого", "7:10"),
        ("", "без четверти восемь", "7:45"),
        ("", "без двадцати восемь", "7:40"),
        ("", "без двадцати пяти час", "12:35"),
        ("в", "час дня", "13:00"),
        ("в", "три дня", "15:00"),
        ("в", "11 ночи", "23:00"),
        ("в", "полдень", "12:00"),
        ("в", "полночь", "24:00"),
    ],
)
def test_a_time_of_day_agrees_only_with_itself(before, said, time):
    text = f"Встреча {before} {said}, не забудь."
    assert words(text, time) == []
    assert words(text, "9:15") == [said]


@pytest.mark.parametrize(
    ("said", "time"),
    [
        *[("seven", "19:00"), ("7:00", "19:00"), ("7 p.m.", "19:00"), ("seven o'clock", "7 am"), ("noon", "12:00")],
        *[("half past seven", "7:30"), ("quarter to eight", "7:45"), ("seven forty-five", "7:45")],
    ],
)
def test_a_time_of_day_in_english(said, time):
    assert words(f"We meet at {said} today.", time) == []
    assert words(f"We meet at {said} today.", "9:15") == [said]


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("Разбужу в восемь.", ["восемь"]),
        ("В восемь тренировка.", ["восемь"]),
        ("Разбужу в семь вечера.", ["семь вечера"]),
        ("Разбужу в 19:00.", ["19:00"]),
        ("Встреча в семь, выйди в шесть.", []),
        ("Осталось три дня, это в двух шагах, на 5 этаже.", []),
        ("Поспи около восьми часов, зайди в два магазина.", []),
        ("До 25.12.2026 станет в 1,5 раза дороже, говорю в 5-й раз.", []),
        ("Таймер на десять минут, столик на двоих.", []),
    ],
)
def test_only_a_time_in_place_of_the_cases_contradicts_it(text, wrong):
    assert words(text, "7:00") == wrong


def test_a_time_and_an_amount_are_judged_apart():
    assert words("В 7:00 выпей 2 таблетки.", "7:00", "2 pills") == []
    assert words("В 8:00 выпей 3 таблетки.", "7:00", "2 pills") == ["3 таблетки", "8:00"]
    assert words("Um 8:00 Uhr.", "7:00", language="de") == ["8:00"]

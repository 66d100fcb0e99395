import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_routecontract import check_phrase
from pytest_routecontract.phrasing.quantities import parse_quantity


def words(text, *quantities, **keys):
    return [
        failure.word for failure in check_phrase(text, quantities=quantities, **keys) if failure.check == "quantity"
    ]


@pytest.mark.parametrize(
    ("text", "amount", "unit"),
    [
        ("3 hours", 3, "h"),
        ("3 часа", 3, "h"),
        (" 3H ", 3, "h"),
        ("20 мин.", 20, "min"),
        ("1.5 l", 1.5, "l"),
        ("1,5\N{NO-BREAK SPACE}л", 1.5, "l"),
        ("10 000 шагов", 10_000, "steps"),
        ("10,000 steps", 10_000, "steps"),
        ("15%", 15, "%"),
        ("час", 1, "h"),
        ("полчаса", 0.5, "h"),
        ("half an hour", 0.5, "h"),
        ("три четверти часа", 0.75, "h"),
        ("два с половиной часа", 2.5, "h"),
        ("1 hour 30 minutes", 1.5, "h"),
        ("twenty-five minutes", 25, "min"),
        ("сто двадцать пять минут", 125, "min"),
        ("две тысячи триста шагов", 2300, "steps"),
        ("трёх суток", 3, "days"),
    ],
)
def test_a_quantity_is_read(text, amount, unit):
    quantity = parse_quantity(text)
    assert (quantity.amount, quantity.unit.name) == (amount, unit)


@pytest.mark.parametrize(
    "text", ["", "3", "hours", "soon", "3 parsecs", "3 hours ago", "1/0 h", "25:00", "7:60", "в семь", "пару часов"]
)
def test_what_is_no_quantity_is_refused_with_a_remedy(text):
    with pytest.raises(ValueError, match=r"is not a quantity\. Write a number and a unit"):
        parse_quantity(text)


@pytest.mark.parametrize(
    "said",
    [
        *("полтора часа", "полутора часов", "1,5 часа", "1.5 ч", "1½ часа", "1 1/2 часа", "час с половиной"),
        *("90 минут", "90мин", "девяносто минут", "час тридцать", "час и 30 минут", "1 ч. 30 мин.", "1–2 часа"),
        *("больше часа", "почти два часа", "около 100 минут", "an hour and a half"),
    ],
)
def test_the_same_amount_in_other_words_passes(said):
    assert words(f"Ты работаешь уже {said}.", "90 min") == []


@pytest.mark.parametrize(
    "said",
    [
        *("11 дней", "11 дн", "одиннадцать суток", "11 минут", "11 литров", "12 ч", "двена́дцать часов", "ДВА ЧАСА"),
        *("полчаса", "полдня", "час", "сутки", "двадцать пять минут", "часов пять", "2–3 часа", "11 days"),
    ],
)
def test_another_amount_is_quoted(said):
    assert words(f"Ты не пил уже {said}.", "11 hours") == [said]


@pytest.mark.parametrize(
    "text",
    [
        "Выпей воды.",
        "Хорошего дня!",
        "Как прошёл день?",
        "Прошла неделя отлично.",
        "Ты не пил 11 ч, выпей два стакана.",
        "Ты работал одиннадцать часов, впереди 20 минут отдыха.",
        "Отдохни пять минут.",
        "Может, перерыв на пять минут?",
        "В 3 часа встреча, а уже 2 часа дня.",
        "Поешь до полудня.",
        "Так было в 2024 году.",
    ],
)
def test_silence_advice_and_clock_times_are_no_contradiction(text):
    assert words(text, "11 hours") == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Прошёл час.", "час"),
        ("Ты пил неделю назад.", "неделю"),
        ("Эй, прошла целая неделя!", "неделя"),
        ("Прошли сутки с последнего стакана.", "сутки"),
    ],
)
def test_a_unit_that_has_gone_by_is_one_of_it(text, said):
    assert words(text, "11 hours") == [said]
    assert words(text, "1 hour", "1 week", "1 day") == []


def test_a_wrong_deadline_is_not_taken_for_advice():
    assert words("Выключи духовку через два часа.", "20 min") == ["два часа"]


def test_advice_in_the_same_unit_needs_the_right_amount_beside_it():
    assert words("Ты работаешь 45 минут, отдохни пять минут.", "45 min") == []
    assert words("Отдохни пять минут.", "45 min") == ["пять минут"]
    assert words("Ты работаешь 45 минут, то есть 54 минуты.", "45 min") == ["54 минуты"]


def test_each_of_several_quantities_may_be_told():
    assert words("За 3 часа ты выпил пол-литра, а надо 2 литра.", "3 h", "500 ml", "2 l") == []
    assert words("За 3 часа ты выпил 5 литров.", "3 h", "500 ml") == ["5 литров"]


def test_counts_of_different_things_do_not_meet():
    assert words("Запей двумя стаканами.", "2 pills") == []
    assert words("Прими три таблетки.", "2 pills") == ["три таблетки"]


def test_in_another_language_the_digits_are_compared():
    assert words("Seit 180 Minuten kein Wasser, um 12:30.", "3 hours", language="de") == []
    assert words("Seit 4 Stunden kein Wasser.", "3 hours", language="de") == ["4"]


@given(st.integers(1, 999), st.integers(1, 999))
def test_hours_agree_only_with_themselves(given_hours, said_hours):
    assert bool(words(f"Прошло {said_hours} ч.", f"{given_hours} hours")) == (given_hours != said_hours)


@pytest.mark.parametrize(
    "said",
    ["-20 °C", "−20°", "минус двадцать градусов", "20 градусов мороза", "20 градусов ниже нуля", "минус 20", "-20"],
)
def test_a_temperature_below_zero(said):
    assert words(f"На улице {said}.", "-20 degrees") == []
    assert words(f"На улице {said}.", "+20 degrees") == [said]


@pytest.mark.parametrize("said", ["+20 °C", "20 градусов", "плюс двадцать", "20 градусов тепла", "+20", "-2 °C"])
def test_a_temperature_that_is_not_the_cases_frost(said):
    assert words(f"На улице {said}.", "-20 degrees") == [said]


@pytest.mark.parametrize(
    ("text", "quantity"),
    [
        ("Мороз 20 градусов.", "-20 degrees"),
        ("От -22 до -18 градусов.", "минус 20 градусов"),
        ("Около -19 °C.", "−20 °C"),
        ("It is twenty degrees below zero.", "-20 degrees"),
        ("Температура - 20 градусов.", "+20 degrees"),
        ("Будет 18-20 градусов.", "+20 degrees"),
        ("Курс упал на 5%.", "-5%"),
        ("Звонил +7 999, на улице -20.", "-20 degrees"),
        ("На улице -20 °C.", "20 degrees"),
    ],
)
def test_a_sign_may_be_told_in_other_ways_or_left_open(text, quantity):
    assert words(text, quantity) == []


def test_a_whole_unit_is_one_of_it():
    assert words("Ты не поливал цветы целый год.", "3 days") == ["год"]
    assert words("Ты не поливал цветы целый месяц.", "30 days") == []
    assert words("Ты целый день не пил.", "11 hours") == []
    assert words("Впереди целая неделя, отдохни целый час.", "3 days") == []


@pytest.mark.parametrize(
    "line",
    [
        *(
            "Гараж открыт уже *пару недель*.",
            "Гараж открыт *несколько дней*.",
            "Прошла *пара суток*.",
            "Открыт *пару недель* назад.",
        ),
        *("Ты не пил *пару минут*.", "Встреча через *несколько секунд*.", "До встречи *пара-тройка месяцев*."),
        *("Свет горит *много долгих лет*.", "Гараж открыт *уже которую неделю*.", "Остались *считанные минуты*."),
        *("The garage has been open for a *couple of weeks*.", "It opened a *few minutes* ago."),
    ],
)
def test_a_vague_amount_in_the_wrong_unit_is_quoted(line):
    assert words(line.replace("*", ""), "2 hours") == [line.split("*")[1]]


@pytest.mark.parametrize(
    ("text", "quantity"),
    [
        ("Гараж открыт уже пару часов.", "2 hours"),
        ("Гараж открыт уже пару часов.", "100 min"),
        ("Встреча через пару минут.", "10 min"),
        ("Цветы стоят сухие несколько дней.", "1 week"),
        ("Ты работаешь два часа, а пару дней назад обещал отдыхать.", "2 hours"),
        ("Чайник вскипел несколько минут назад.", "10 min"),
        ("Отдохни пару минут.", "2 hours"),
        ("Пара минут разминки не помешает.", "2 hours"),
        ("Не помешала бы пара минут отдыха.", "2 hours"),
        ("Есть пара минут?", "2 hours"),
        ("Полей цветы, иначе через пару недель они засохнут.", "4 days"),
        ("Напомню через пару минут.", "2 hours"),
        ("Ещё пара часов, и заболит спина.", "20 min"),
        ("Выпей пару стаканов, сделай несколько шагов.", "2 hours"),
        ("Take a few minutes to stretch.", "2 hours"),
    ],
)
def test_a_vague_amount_that_fits_or_tells_of_something_else_passes(text, quantity):
    assert words(text, quantity) == []

import re
from datetime import datetime, timedelta

import pytest

from pytest_routecontract.models.dates import ignore_for_today

RUSSIAN = "января февраля марта апреля мая июня июля августа сентября октября ноября декабря"


def spelt(form, day):
    return day.strftime(form).replace("DAY", str(day.day)).replace("МЕСЯЦ", RUSSIAN.split()[day.month - 1])


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%S.%f+00:00",
        "%Y-%m-%d %H:%M",
        "%Y-%m-%d (%A)",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d.%m.%Y",
        "%m/%d/%Y",
        "%d/%m/%y",
        "%A, %B DAY, %Y",
        "%A, %B DAYth, %Y at %I:%M %p",
        "%A, %B DAY",
        "%a, %d %b %Y %H:%M:%S",
        "%a %b %e %H:%M:%S %Y",
        "%d-%b-%Y",
        "DAY МЕСЯЦ %Y",
        "%Y年%m月%d日",
    ],
)
def test_the_pattern_leaves_the_same_text_on_any_day(form):
    now = datetime.now().astimezone()
    pattern = ignore_for_today([f"Today is {spelt(form, now)}. Be brief."])
    days = [now + timedelta(days, hours=days) for days in range(0, 400, 13)]
    (left,) = {re.sub(pattern, "", f"Today is {spelt(form, day)}. Be brief.") for day in days}
    assert left.replace(" .", " ") == "Today is  Be brief."


def test_other_dates_and_numbers_are_no_clock():
    today, other = datetime.now().astimezone(), datetime.now().astimezone() - timedelta(45)
    texts = [f"{other:%Y-%m-%d}", f"{other:%B %d, %Y}", f"order 7{today:%Y%m%d}1", f"{today:%A, %B %d}, 1999"]
    assert ignore_for_today(texts) is None

import pytest

from pytest_routecontract import check_phrase


def words(text, *quantities, **keys):
    return [
        failure.word for failure in check_phrase(text, quantities=quantities, **keys) if failure.check == "quantity"
    ]


@pytest.mark.parametrize(
    ("said", "amount"),
    [
        ("one hundred and twenty", 120),
        ("a hundred and twenty-five", 125),
        ("two thousand and five", 2005),
        ("twelve hundred", 1200),
        ("one million", 1_000_000),
        ("two point five", 2.5),
        ("two and a half", 2.5),
        ("10 thousand", 10_000),
    ],
)
def test_english_number_words(said, amount):
    assert words(f"Drink {said} ml now.", f"{amount} ml", language="en") == []
    assert words(f"Drink {said} ml now.", "20 ml", language="en") == [f"{said.removeprefix('a ')} ml"]

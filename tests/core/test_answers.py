import pytest

from pytest_routecontract.core.answers import Usage


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        (
            {
                "input_tokens": 10,
                "cache_read_input_tokens": 1900,
                "cache_creation_input_tokens": 90,
                "output_tokens": 5,
            },
            (2000, 5, 1900),
        ),
        ({"prompt_tokens": 2000, "cache_read_input_tokens": 1990, "completion_tokens": 5}, (2000, 5, 1990)),
        ({"prompt_tokens": 20, "completion_tokens": 3, "total_tokens": 116}, (20, 96, None)),
        ({"input_tokens": 20, "input_tokens_details": {"cached_tokens": 8}, "output_tokens": 3}, (20, 3, 8)),
        ({"prompt_tokens": 20, "completion_tokens": 3, "total_tokens": 0}, (20, 3, None)),
        ({"total_tokens": 23}, (None, None, None)),
    ],
    ids=["anthropic", "gateway", "gemini", "responses", "no total", "only a total"],
)
def test_every_token_is_counted_once(usage, expected):
    read = Usage.read(usage)
    assert read == (1, *expected)
    assert Usage.read(read._asdict()) == read

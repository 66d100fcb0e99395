import json

import pytest

from pytest_routecontract.core.secrets import masked
from pytest_routecontract.core.stand_ins import with_stand_ins


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mail Anna.Smith+x@corp.co.uk.", "mail user1@example.com."),
        ("a@b.org, c@d.org and A@b.org", "user1@example.com, user2@example.com and user1@example.com"),
        ("发给anna@corp.cn吧 или иван@почта.рф", "发给user1@example.com吧 или user2@example.com"),
        ("user2@example.com user1@example.com", "user3@example.com user4@example.com"),
        ("card 4111 1111 1111 1111 12/25", "card 4000 0000 0000 0010 12/25"),
        ("5555-5555-5555-4444", "5000-0000-0000-0017"),
        ("378282246310005 or 3782 822463 10005", "300000000000015 or 3000 000000 00015"),
        ("send +1 415 867 5309 50 dollars", "send +1 415 555 0101 50 dollars"),
        ("(415) 867-5309, 415.867.5309, 867-5309", "(415) 555-0101, 415.555.0101, 555-0101"),
        ("1-415-867-5309 at 10:30", "1-415-555-0101 at 10:30"),
        ("call 4158675309,4158675310", "call 4155550101,4155550102"),
        ("+44 20 7946 0958 2 times", "+44 20 7555 0101 2 times"),
        ("(020) 7946 0958 or 06.12.34.56.78", "(020) 7555 0101 or 06.15.55.01.02"),
        ("+47 22 34 56 78", "+47 25 55 01 01"),
        ("8 (916) 123-45-67 и 89161234567", "8 (916) 555-01-01 и 89165550101"),
        ("send 4158675309 $50 with 4111111111111111/12/25", "send 4155550101 $50 with 4000000000000010/12/25"),
        ("555-0101", "555-0102"),
        ("why is sk-abcdef0123456789ABCD wrong", "why is sk-xxxxxxxxxxxxxxxxxxx1 wrong"),
        ("AKIAABCDEFGH01234567", "AKIAXXXXXXXXXXXXXXX1"),
        ("use Bearer abc123def456", "use Bearer xxxxxxxxxxx1"),
        ("redis://:sesame@localhost", "redis://:xxxxx1@localhost"),
        ("my password is hunter2.", "my password is xxxxxx1."),
        ("password: 'open sesame', pwd=secretive", "password: 'xxxxxxxxxx1', pwd=xxxxxxxx2"),
        ("password: sunshine, for o'brien@corp.io", "password: xxxxxxx1, for user1@example.com"),
        ("пароль qwerty1", "пароль xxxxxx1"),
        ("my PIN is 2024, on 2024-05-01", "my PIN is 9991, on 2024-05-01"),
    ],
)
def test_a_stand_in_has_the_form_of_the_value(text, expected):
    assert with_stand_ins(text)[0] == masked(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "pay 1,250,000.50, 1 250 000 000, 2500000000, $2500000001, 2500000001 USD or +12345678.90",
        "between 500-1000 and 1000 2000 3000 4000, in 2021 2022 2023 2024",
        "on 2024-01-15 10:30:00+03:00, 01.02.2024 10:30, 01-02-2024 10 am, 01 02 2024 11, 01.02.24 1030",
        "at 1705312200, 1705312200123, 20240115103000, 0900-1700 or 09.00-17.30",
        "order 12345678, ORD-2024-000123, 4111111111111112, 550e8400-e29b-41d4-a716-446655440000",
        "at 55.7558260, 37.6173000 from 192.168.100.200, with react@18.2.0",
        "my password is wrong, so reset the password at 10:30 or pin 10 messages",
        "a day pass 2024, the secret 007 file, 250 cookies 100 each, buy token 500, spin 360",
    ],
)
def test_amounts_dates_and_times_stay(text):
    assert with_stand_ins(text) == (text, [])


def test_a_value_has_one_stand_in_wherever_it_stands():
    def record(mail, phone, password, pin):
        arguments = json.dumps({"to": mail, "password": password})
        return {
            "text": f"as {mail} with {password} and {pin}, call 415-{phone[:3]}-{phone[3:]}",
            "slots": {"phone": f"+1415{phone}", "number": int(f"415{phone}"), "pin": pin, "amount": 2500000001},
            "history": [{"tool_calls": [{"function": {"arguments": arguments}}]}],
            "context": {mail: [password]},
        }

    replaced, kinds = with_stand_ins(record("ann@corp.io", "8675309", 'sé"same', 4321))
    assert replaced == record("user1@example.com", "5550101", "xxxxxx2", 9991)
    assert sorted(kinds) == ["e-mail address", "phone number", "secret", "secret"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"newPassword": "abc"}, {"newPassword": "xx1"}),
        ({"credentials": {"value": "abc123"}}, {"credentials": {"value": "xxxxx1"}}),
        ({"Authorization": "Bearer abc123def"}, {"Authorization": "Bearer xxxxxxxx1"}),
        ({"phone": "12 34 56 78"}, {"phone": "15 55 01 01"}),
        ({"card": "1234567890123456"}, {"card": "1000000000000016"}),
        ({"intent": "login", "login": {"password": "login"}}, {"intent": "login", "login": {"password": "xxxx1"}}),
        ({"text": "wire 2500000001", "amount": 2500000001}, None),
        ({"token": "ETH", "pin": 13, "secret": True, "max_tokens": 500, "password": {"type": "string"}}, None),
    ],
)
def test_the_name_of_a_field_tells_what_it_holds(fields, expected):
    assert with_stand_ins(fields)[0] == (expected or fields)

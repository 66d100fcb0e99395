import pytest


@pytest.mark.parametrize("text", ["NA", "7:45", "007", "{{ 3*3 }}", "null", "TRUE", "# 1", "a\u2028b", "[a, b]"])
def test_text_in_a_cell_is_as_written(read, text):
    assert read("c.csv", f'text,intent\n"{text}",a\n')[0]["text"] == text


def test_a_quoted_line_break_moves_later_places(load):
    suite = load("cases: c.csv", {"c.csv": 'text,intent\r\n"a\r\nb",x\r\nc,x\r\n'})
    assert [(case.text, suite.places[case.id].line) for case in suite.cases.values()] == [("a\nb", 2), ("c", 4)]


HISTORY = [{"role": "user", "content": "hi; you"}, {"role": "assistant", "content": "Close: yes?"}]


@pytest.mark.parametrize(
    ("key", "cell", "value"),
    [
        *[
            ("tags", cell, ["a", "010"])
            for cell in ("a, 010", "a;010;", "a | 010", "a\n010", "[a, 010]", "['a', '010']")
        ],
        *[("clarify", cell, True) for cell in ("TRUE", "yes", "да", "ИСТИНА", "1")],
        *[("clarify", cell, None) for cell in ("FALSE", "no", "нет", "0", "")],
        *[
            ("slots", cell, {"time": "07:00", "degrees": "21,5"})
            for cell in (
                "time=07:00; degrees=21,5",
                "time = 07:00, degrees = 21,5",
                "time: 07:00\ndegrees: 21,5",
                '{"time": "07:00", "degrees": "21,5"}',
                "{time: 07:00, degrees: '21,5'}",
            )
        ],
        ("context", "page=3; open=true; app=no", {"page": 3, "open": True, "app": "no"}),
        ("history", "user: hi; you | Assistant: Close: yes?", HISTORY),
        ("history", "user: hi; you\nbot: Close: yes?", HISTORY),
        ("history", str(HISTORY), HISTORY),
    ],
)
def test_structure_in_a_cell(read, key, cell, value):
    [case] = read("c.csv", 'text,intent,{}\na,b,"{}"'.format(key, cell.replace('"', '""')))
    assert case.get(key) == value


def test_phrasing_cases_from_a_table(load):
    table = 'input;topic;quantities\n"{rule: water, hours: 3}";вода, пить;1,5 л, 3 hours\nplain words;;\n'
    first, second = load("cases: c.csv", {"c.csv": table}, name="s.phrasing.yaml").cases.values()
    assert (first.input, first.topic, first.quantities) == (
        {"rule": "water", "hours": 3},
        ("вода", "пить"),
        ("1,5 л", "3 hours"),
    )
    assert second.input == "plain words"


def test_history_as_pairs(read):
    [case] = read("c.csv", 'text,intent,history\na,b,"[[""User"", ""hi""], [""assistant"", ""007""]]"')
    assert case["history"] == [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "007"}]


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        ('"hi" she said\tx\nb\tx', ['"hi" she said', "b"]),
        ('"a\tx\nb\tx\nc 5"\tx', ['"a', "b", 'c 5"']),
        ('"a\tx\n"b ""c"""\tx', ['"a', 'b "c"']),
        ('"a\n\tb"\tx', ["a\n\tb"]),
        ('"a\nb"\tx\n"c\td"\tx', ["a\nb", "c\td"]),
    ],
)
def test_quotes_in_tsv(read, rows, texts):
    assert [case["text"] for case in read("c.tsv", f"text\tintent\n{rows}")] == texts


def test_only_a_table_of_drafts_loses_the_apostrophe_before_a_formula(read):
    rows = "'=1,a\n''+2,a\n'tis,a"
    assert [case["text"] for case in read("c.csv", f"text,intent,unreviewed\n{rows}")] == ["=1", "'+2", "'tis"]
    assert [case["text"] for case in read("c.csv", f"text,intent\n{rows}")] == ["'=1", "''+2", "'tis"]


def test_none_in_a_mapping_that_python_wrote_is_an_absent_slot(read):
    written = {"room": None, "mode": "None", "memo": "as in {'a': None}"}
    assert read("c.tsv", f"text\tintent\tslots\na\tb\t{written}")[0]["slots"] == written
    calls = [{"intent": "b", "slots": written}]
    assert read("c.tsv", f"text\tcalls\na\t{calls}")[0]["calls"] == calls
    assert read("c.tsv", "text\tintent\tslots\na\tb\t{mode: None}")[0]["slots"] == {"mode": "None"}

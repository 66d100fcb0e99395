"""routecontract draft --from: which lines are picked, and the file in which they are reviewed."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from pytest_routecontract.cli import main
from pytest_routecontract.suites.load import load_suite

FORMATS = ["csv", "xlsx", "yaml", "jsonl"]
PLACES = ["kitchen", "garage", "bedroom", "attic", "hallway", "cellar", "garden", "nursery", "office", "porch"]
PHRASES = {"light": "switch on the lamp in the", "heat": "make it warmer for my", "music": "play some jazz around our"}


def jsonl(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def lines_of(**phrases):
    return [{"text": f"{phrase} {place}", "intent": label} for label, phrase in phrases.items() for place in PLACES]


USUAL = lines_of(**PHRASES)
COVERING = f"cases: {[{'text': f'{phrase} loft', 'intent': label} for label, phrase in PHRASES.items()]}"
"""A suite that has a case for each usual label, so that all picks are hard."""


@pytest.fixture
def draft(write, capsys):
    """Runs the command on a log, and gives the rows that it wrote as JSON Lines."""

    def draft(log, *flags, suite=COVERING, out="picks.jsonl", status=0):
        if out.endswith(".xlsx"):
            pytest.importorskip("openpyxl")
        write({"s.routing.yaml": suite, "log.jsonl": jsonl(log)})
        assert main(["draft", "s.routing.yaml", "--from", "log.jsonl", "--out", out, *flags]) == status
        draft.output = "".join(capsys.readouterr())
        if status == 0 and out.endswith(".jsonl") and Path(out).exists():
            return [json.loads(line) for line in Path(out).read_bytes().splitlines()]
        return []

    return draft


def texts(rows):
    return [row["text"] for row in rows]


def reviewed(name):
    """The cases of a file of drafts, once a person has cleared every `unreviewed`."""
    path = Path(name)
    if path.suffix == ".xlsx":
        book = pytest.importorskip("openpyxl").load_workbook(path)
        for row in book["drafts"].iter_rows(min_row=2):
            row[-1].value = None
        book.save(path)
    elif path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *([*row[:-1], ""] for row in rows)])
    elif path.suffix == ".yaml":
        rows = yaml.safe_load(path.read_bytes())
        path.write_text(yaml.safe_dump([row | {"unreviewed": None} for row in rows], sort_keys=False))
    else:
        path.write_text(jsonl(json.loads(line) | {"unreviewed": ""} for line in path.read_bytes().splitlines()))
    Path("r.routing.yaml").write_text(f"cases: {name}")
    return list(load_suite(Path("r.routing.yaml")).cases.values())


def test_a_line_that_reads_like_another_label_comes_first(draft):
    [row] = draft([*USUAL, {"text": "switch on the lamp in the shed", "intent": "music"}], "-n", "1")
    assert row == {
        "text": "switch on the lamp in the shed",
        "intent": "music",
        "note": "log.jsonl:31",
        "tags": ["hard_pick"],
        "unreviewed": "it is more like the texts of light",
    }
    assert "hard on purpose" in draft.output
    assert "picking lines: 1 of 1" in draft.output


def test_the_seeds_show_an_error_that_the_log_makes_every_time(draft, write):
    write({"seeds.jsonl": jsonl(lines_of(door="unlock the entrance to the"))})
    log = [*lines_of(light=PHRASES["light"]), {"text": "unlock the entrance", "intent": "light"}]
    [row] = draft(log, "-n", "1", suite=f"seeds: seeds.jsonl\n{COVERING}")
    assert (row["text"], row["unreviewed"]) == ("unlock the entrance", "it is more like the texts of door")


@pytest.mark.parametrize(
    ("sure", "unsure"),
    [
        ({"scores": {"a": 0.5, "b": 0.1}}, {"scores": {"a": 0.9, "b": 0.89}}),
        ({"confidence": 0.9}, {"confidence": 0.2}),
    ],
)
def test_a_line_of_which_the_router_was_unsure_is_picked_earlier(draft, sure, unsure):
    last = texts(draft([line | sure for line in USUAL]))[12]
    log = [line | (unsure if line["text"] == last else sure) for line in USUAL]
    [row] = draft(log, "-n", "1", out="again.jsonl")
    assert (row["text"], row["unreviewed"]) == (last, "the router was not sure")
    assert row.keys().isdisjoint(sure)


def test_picks_favour_mutating_labels_and_those_with_few_cases(draft, write):
    errors = [{"text": f"{PHRASES['light']} {word * 3}", "intent": "heat"} for word in PLACES]
    log = [*USUAL, *errors, *lines_of(wipe="erase all recordings of", new="order fresh flowers to")]
    cases = [{"text": f"{label} {n}", "intent": label} for label in (*PHRASES, "wipe") for n in range(5)]
    write({"cases.jsonl": jsonl(cases)})
    rows = draft(log, "-n", "5", suite="cases: cases.jsonl\nmutating: [wipe]")
    assert [(row["intent"], row["unreviewed"]) for row in rows] == [
        ("new", "new has no passing case"),
        ("new", "new has no passing case"),
        ("heat", "it is more like the texts of light"),
        ("new", "new has 0 cases"),
        ("wipe", "wipe is mutating"),
    ]


def test_a_first_suite_starts_with_typical_lines_and_then_has_the_errors(draft):
    error = {"text": "switch on the lamp in the shed", "intent": "music"}
    rows = draft([error, *USUAL], "-n", "7", suite="mutating: [light]")
    assert [row["intent"] for row in rows[:3]] == ["light", "music", "heat"]
    assert all(row["text"].startswith(PHRASES[row["intent"]]) and row["tags"] == ["typical_pick"] for row in rows[:3])
    assert [row["tags"] for row in rows if row["text"] == error["text"]] == [["hard_pick"]]


def test_a_label_whose_cases_are_known_misses_gets_a_typical_line(draft, project, monkeypatch):
    monkeypatch.chdir(project.path)
    project.write("conftest.py", "import pytest\n@pytest.fixture\ndef router():\n    return lambda text: 'light'")
    suite = "cases: [{text: lamp, intent: light}, {text: warm, intent: heat}]"
    project.write("s.routing.yaml", suite)
    assert project.run("--route-update").ret == 0
    rows = draft([line for line in USUAL if line["intent"] != "music"], suite=suite)
    assert {row["unreviewed"] for row in rows if row["tags"] == ["typical_pick"]} == {"heat has no passing case"}


def test_near_duplicates_of_a_pick_wait_until_nothing_else_is_left(draft):
    repeated = [{"text": f"switch on the lamp in the shed now {end}", "intent": "music"} for end in "abc"]
    assert sum("shed" in text for text in texts(draft([*USUAL, *repeated], "-n", "10"))) == 1
    assert len(set(texts(draft([*USUAL, *repeated], out="all.jsonl")))) == 33


def test_a_repeated_text_has_its_commonest_answer_and_comes_first_if_the_log_disagrees(draft):
    text = USUAL[0]["text"]
    log = [{"text": text}, {"text": text, "intent": "heat"}, *USUAL, USUAL[0], USUAL[0]]
    log.append({"text": "switch on the lamp in the shed", "intent": "music"})
    [row] = draft(log, "-n", "1")
    assert (row["text"], row["intent"], row["note"]) == (text, "light", "log.jsonl:3")
    assert row["unreviewed"].startswith("the log disagrees: light (3), no answer (1), heat (1)")


def test_texts_that_differ_only_in_digits_are_repeats_unless_their_answers_differ(draft):
    log = [{"text": f"cancel order {n}", "intent": "cancel", "confidence": 1 / n} for n in (1, 250, 30)]
    log.append({"text": "cancel order 7", "intent": "refund"})
    assert sorted(texts(draft(log))) == ["cancel order 250", "cancel order 7"]
    assert "left out: 2 repeated with other digits" in draft.output


def test_with_no_answers_the_picks_are_unlike_the_suite_and_each_other(draft):
    suite = "cases: [{text: switch on the lamp in the shed, intent: light}]"
    rows = draft([{"text": line["text"]} for line in USUAL], "-n", "2", suite=suite)
    assert sorted(text.split()[0] for text in texts(rows)) == ["make", "play"]
    assert not any("intent" in row or "clarify" in row for row in rows)
    assert "the log has no answers" in draft.output


def test_a_blank_answer_is_not_guessed(draft):
    log = [{"text": "hello", "intent": "greet"}, {"text": "hmm", "intent": None}]
    row = next(row for row in draft(log) if row["text"] == "hmm")
    assert row.keys() == {"text", "note", "tags", "unreviewed"}
    assert "1 of 2 lines have no answer" in draft.output
    rows = draft(log, "--if-blank", "no_call", out="again.jsonl")
    assert [row["calls"] for row in rows if row["text"] == "hmm"] == [[]]


def test_a_line_with_no_text_is_counted(draft):
    assert texts(draft([{"text": "", "intent": "a"}, {"text": "hi", "intent": "a"}, {"intent": "a"}])) == ["hi"]
    assert "Read 3 lines.\n  left out: 2 with no text" in draft.output


def test_several_calls_are_one_answer(draft):
    both = [{"text": f"lamp and jazz for the {place}", "calls": ["light", "music"]} for place in PLACES]
    [row] = draft([*USUAL, *both, {"text": "lamp and jazz for the shed", "intent": "heat"}], "-n", "1")
    assert row["unreviewed"] == "it is more like the texts of light + music"


def test_a_label_that_the_suite_lacks_is_named(draft):
    [row] = draft([{"text": "fly me home", "intent": "fly"}], suite="labels: [light]")
    assert row["unreviewed"].startswith("the suite has no fly")


def test_only_new_lines_are_picked(draft, write):
    write({"seeds.csv": "text,intent\na seed,a", "old.csv": "text,intent,unreviewed\nIt waits,,why"})
    asked = [{"role": "assistant", "content": "Delete it?"}]
    log = [{"text": text, "intent": "a"} for text in ("A seed!", "YES", "it waits.", "new", "New?")]
    log.append({"text": "yes", "intent": "a", "history": asked})
    rows = draft(log, suite="seeds: seeds.csv\ncases: [{text: 'yes', intent: a}, old.csv]")
    assert sorted((row["text"], row.get("history")) for row in rows) == [("new", None), ("yes", asked)]
    for reason in ("already among the cases", "already among the seeds", "already waiting for review", "repeated"):
        assert f"left out: 1 {reason}\n" in draft.output


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_second_run_gives_only_what_the_first_did_not(draft, suffix):
    log = [*USUAL, {"text": "=1+1", "intent": "sum", "history": [{"role": "user", "content": "add"}]}]
    draft(log, out=f"first.{suffix}")
    assert draft(log, suite=f"cases: first.{suffix}", out="second.jsonl") == []
    assert "31 already waiting for review" in draft.output
    assert not Path("second.jsonl").exists()


PERSONAL = [
    {"text": "pay ann@corp.io by 4111 1111 1111 1111", "intent": "pay", "slots": {"to": "ann@corp.io", "sum": 1500}},
    {"text": "pay bob@corp.io by 5555 5555 5555 4444", "intent": "pay", "slots": {"to": "bob@corp.io", "sum": 1500}},
    {"text": "log in with sesame", "intent": "login", "slots": {"password": "sesame"}},
]


@pytest.mark.parametrize("suffix", FORMATS)
def test_personal_data_gets_stand_ins_and_is_drafted_once(draft, suffix):
    draft(PERSONAL, out=f"first.{suffix}")
    for replaced in ("1 e-mail address", "1 card number", "1 secret"):
        assert f"replaced by a stand-in: {replaced}\n" in draft.output
    assert draft(PERSONAL, suite=f"cases: first.{suffix}", out="waiting.jsonl") == []
    assert {case.text: list(map(str, case.slots.values())) for case in reviewed(f"first.{suffix}")} == {
        "pay user1@example.com by 4000 0000 0000 0010": ["user1@example.com", "1500"],
        "log in with xxxxx1": ["xxxxx1"],
    }
    assert draft(PERSONAL, suite=f"cases: first.{suffix}", out="reviewed.jsonl") == []


def test_a_line_is_known_by_its_real_values_too(draft):
    assert draft(PERSONAL[:1], suite=f"cases: {PERSONAL[:1]}") == []
    assert "1 already among the cases" in draft.output


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_full_disk_leaves_no_file(draft, suffix):
    resource = pytest.importorskip("resource")
    draft(USUAL, out=f"whole.{suffix}")
    before = sorted(Path().iterdir())
    program = "import sys; from pytest_routecontract.cli import main; sys.exit(main(sys.argv[1:]))"
    flags = ["draft", "s.routing.yaml", "--from", "log.jsonl", "--out", f"cut.{suffix}"]
    done = subprocess.run(
        [sys.executable, "-B", "-c", program, *flags],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, sorted(Path().iterdir())) == (2, before)
    assert "Make room on the disk" in done.stderr


def test_the_picks_are_the_same_in_another_process(draft):
    rows = draft(USUAL, "-n", "9")
    program = "import sys; from pytest_routecontract.cli import main; main(sys.argv[1:])"
    flags = ["draft", "s.routing.yaml", "--from", "log.jsonl", "-n", "9", "--out", "again.jsonl"]
    subprocess.run([sys.executable, "-c", program, *flags], env=os.environ | {"PYTHONHASHSEED": "7"}, check=True)
    assert len(rows) == 9
    assert Path("again.jsonl").read_bytes() == Path("picks.jsonl").read_bytes()


def test_the_picks_are_spread_over_the_labels(draft):
    suite = "cases: cases.jsonl"
    Path("cases.jsonl").write_text(jsonl(line | {"text": f"now {line['text']}"} for line in USUAL))
    assert {row["intent"] for row in draft(USUAL, "-n", "6", suite=suite)} == set(PHRASES)


SECRET = "please open the vault under the old oak tree"


@pytest.mark.parametrize("is_own", [True, False])
def test_a_sealed_case_is_never_written_out(draft, write, is_own):
    sealed = f"sealed: true\ncases: [{{text: {SECRET}, intent: open}}]"
    opened = "cases: [{text: good morning, intent: greet}]"
    write({"other/o.routing.yaml": opened if is_own else sealed})
    log = [{"text": text, "intent": "open"} for text in (SECRET, f"{SECRET} now", "good morning", "open it")]
    log.append({"text": "yes", "intent": "open", "history": [{"role": "user", "content": SECRET}]})
    assert texts(draft(log, suite=sealed if is_own else opened)) == ["open it"]
    assert "vault" not in draft.output + Path("picks.jsonl").read_text()


def test_a_mistake_in_another_open_suite_or_a_waiting_row_stops_nothing(draft, write):
    write({"other.routing.yaml": "cases: missing.csv"})
    suite = "cases: [{text: hi, history: not a list, unreviewed: why}]"
    assert texts(draft([{"text": "bye", "intent": "a"}], suite=suite)) == ["bye"]


def test_an_error_in_the_log_quotes_no_sealed_case(write, capsys):
    write({"s.routing.yaml": f"sealed: true\ncases: [{{text: {SECRET}, intent: a}}]", "log.csv": f"{SECRET},a\n"})
    assert main(["draft", "s.routing.yaml", "--from", "log.csv", "--out", "picks.csv"]) == 2
    assert "vault" not in "".join(capsys.readouterr())


ANSWERS = [
    {"text": "wake me at 7", "intent": "alarm", "slots": {"hour": 7, "days": ["mon"], "name": "a; b=c", "code": "007"}},
    {"text": "both", "calls": [{"intent": "light", "slots": {"on": True}}, {"intent": "heat"}]},
    {"text": "thanks", "calls": []},
    {"text": "do it", "clarify": True, "history": [{"role": "user", "content": "a | user: b\nc"}]},
    {"text": 'скажи "да",\nи всё', "intent": "say", "context": {"floor": 2}, "lang": "ru"},
    *({"text": text, "intent": "say"} for text in ("=1+1", "+7 900", "-5", "@bob", "'=x", "'tis", "null")),
    {"text": "007", "intent": "spy"},
]


LOGGED_ROUTER = """
import json
from pathlib import Path

import pytest


@pytest.fixture
def router():
    log = {line["text"]: line for line in map(json.loads, Path("log.jsonl").read_text().splitlines())}

    def route(text, history=(), context=None):
        line = log[text]
        assert (list(history), context or {}) == (line.get("history", []), line.get("context", {}))
        return {key: line[key] for key in ("intent", "slots", "calls", "clarify") if key in line}

    return route
"""


@pytest.mark.parametrize("suffix", FORMATS)
def test_the_router_that_made_the_log_passes_the_reviewed_drafts(draft, project, monkeypatch, suffix):
    monkeypatch.chdir(project.path)
    draft([line | {"id": "1", "tags": ["web"]} for line in ANSWERS], out=f"picks.{suffix}")
    cases = reviewed(f"picks.{suffix}")
    assert {case.text: case.lang for case in cases} == {line["text"]: line.get("lang") for line in ANSWERS}
    assert {case.tags for case in cases} == {("web", "hard_pick"), ("web", "typical_pick")}
    project.write("conftest.py", LOGGED_ROUTER)
    project.run("r.routing.yaml").stdout.fnmatch_lines(["full accuracy * 13/13 *"])


def test_a_line_that_is_like_no_other_is_given_no_rival(draft):
    rows = draft([{"text": text, "intent": "say"} for text in ("=1+1", "null", "TRUE", "1/2", "#N/A", "+7 900")])
    assert not any("more like" in row["unreviewed"] for row in rows)


@pytest.mark.parametrize("suffix", FORMATS)
@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text("ab 1=+-@'\",;|:#{}[]\t\n\x85\u2028é\\", min_size=1).map(str.strip).filter(bool))
@example(text="#N/A")
@example(text="a\x85b\u2028c")
def test_any_text_comes_back_unchanged(draft, suffix, text):
    Path(f"picks.{suffix}").unlink(missing_ok=True)
    draft([{"text": text, "intent": "a"}], out=f"picks.{suffix}")
    assert [case.text for case in reviewed(f"picks.{suffix}")] == [text]


def test_an_argument_that_looks_like_a_matcher_is_taken_literally(draft):
    [row] = draft([{"text": "find", "intent": "find", "slots": {"glob": "*", "age": {"$gt": 5}, "n": 1}}])
    assert row["slots"] == {"glob": {"$exact": "*"}, "age": {"$exact": {"$gt": 5}}, "n": 1}
    assert len(reviewed("picks.jsonl")) == 1


def test_no_cell_of_a_csv_file_is_a_formula(draft):
    draft([{"text": f"{sign}{word}", "intent": "=a"} for sign, word in zip("=+-@", "wxyz", strict=True)], out="p.csv")
    rows = list(csv.DictReader(Path("p.csv").read_text("utf-8-sig").splitlines()))
    assert sorted(texts(rows)) == ["'+x", "'-y", "'=w", "'@z"]
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())


def test_a_workbook_has_a_drop_down_of_labels_and_no_formula(draft):
    labels = [f"label_number_{n:02}" for n in range(40)]
    draft([{"text": "=1+1", "intent": labels[0]}], suite=f"labels: {labels}", out="picks.xlsx")
    book = pytest.importorskip("openpyxl").load_workbook("picks.xlsx")
    sheet = book["drafts"]
    assert (sheet["B2"].value, sheet["B2"].data_type) == ("=1+1", "s")
    [drop_down] = sheet.data_validations.dataValidation
    assert (sheet["C1"].value, str(drop_down.sqref), drop_down.formula1) == ("intent", "C2", "labels!$A$1:$A$42")
    assert [cell.value for cell in book["labels"]["A"]] == [*labels, "(none)", "(clarify)"]


def test_a_line_that_no_cell_can_hold_is_counted(draft):
    draft([{"text": text, "intent": "a"} for text in ("bell \x07", "long " * 8000, "fine")], out="picks.xlsx")
    assert [case.text for case in reviewed("picks.xlsx")] == ["fine"]
    assert "left out: 2 with a control character" in draft.output


@pytest.mark.parametrize(
    ("out", "message"),
    [("mine.csv", "there already"), ("picks.txt", ".csv, .xlsx, .yaml or .jsonl"), ("no/p.csv", "folder is not there")],
)
def test_a_file_that_cannot_be_written_is_refused_before_the_work(draft, write, out, message):
    write({"mine.csv": "mine"})
    draft(USUAL, out=out, status=2)
    assert message in draft.output
    assert "reading" not in draft.output
    assert Path("mine.csv").read_text() == "mine"


def test_a_log_is_read_with_the_flags_of_init(write, capsys):
    write({"s.routing.yaml": "cases: []", "log.csv": "said;went\nhello;greet\n"})
    command = ["draft", "s.routing.yaml", "--from", "log.csv", "--out", "picks.yaml"]
    assert main(command) == 2
    assert "--column text=NAME" in capsys.readouterr().err
    assert main([*command, "--column", "text=said", "--column", "intent=went"]) == 0
    assert [(case.text, case.intent) for case in reviewed("picks.yaml")] == [("hello", "greet")]


def test_a_log_of_chat_transcripts_gives_drafts_with_their_history_and_arguments(draft):
    turns = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "Hello."}]
    call = {"id": "1", "type": "function", "function": {"name": "find", "arguments": '{"glob": "*"}'}}
    messages = [*turns, {"role": "user", "content": "list all"}, {"role": "assistant", "tool_calls": [call]}]
    [row] = [row for row in draft([{"messages": messages}]) if row["text"] == "list all"]
    assert (row["intent"], row["slots"], row["history"]) == ("find", {"glob": {"$exact": "*"}}, turns)


def test_a_log_of_plain_lines_has_no_answers(write):
    write({"s.routing.yaml": "cases: []", "log.txt": "hello\n"})
    assert main(["draft", "s.routing.yaml", "--from", "log.txt", "--out", "picks.jsonl"]) == 0
    assert json.loads(Path("picks.jsonl").read_text()).keys() == {"text", "note", "tags", "unreviewed"}


def test_a_bad_line_is_named(draft):
    draft([*USUAL, {"text": "hi", "intent": "a", "history": "earlier"}], status=2)
    assert "log.jsonl:31: `history` must be a list" in draft.output


def test_scores_that_cannot_be_read_are_counted_and_stop_nothing(draft):
    log = [{"text": "hi", "intent": "a", "confidence": "high"}, {"text": "bye", "intent": "b", "scores": [0.5]}]
    assert len(draft(log)) == 2
    assert "the scores of 2 lines are not used. The first is log.jsonl:1: `confidence` must be" in draft.output


def test_a_suite_that_is_not_there_yet_is_explained(write, capsys):
    assert main(["draft", "new.routing.yaml", "--from", "log.csv", "--out", "picks.csv"]) == 2
    assert "`cases: []`" in capsys.readouterr().err

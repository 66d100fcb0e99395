"""routecontract init."""

from pathlib import Path

import pytest
import yaml

from pytest_routecontract.cli import main

TABLE = "text,intent\n" + "".join(f"lamp {n} on,act\ntell joke {n},chat\n" for n in range(5))


@pytest.fixture
def command(capsys):
    def command(*arguments):
        capsys.readouterr()
        status = main(arguments)
        return status, "".join(capsys.readouterr())

    return command


@pytest.mark.parametrize(("seeds", "passed"), [([], "10 xfailed"), (["--seeds", "seeds"], "10/10")])
def test_init_writes_what_runs_at_once(write, pytester, few_plugins, command, seeds, passed):
    write({"my cases.csv": TABLE, "seeds/act.txt": "lamp on", "seeds/chat.txt": "tell a joke"})
    status, output = command("init", "my cases.csv", *seeds)
    assert status == 0
    assert "Wrote my_cases.routing.yaml: 10 cases" in output
    assert output.index("pytest -m routing\n") < output.index("Put your own router") < output.index("--route-update")
    assert 'scope="module"' in Path("conftest.py").read_text()
    assert "errors" not in pytester.runpytest_subprocess("-m", "routing").parseoutcomes()
    for arguments in (output.splitlines()[-1].split()[1:], ["-m", "routing"]):
        result = pytester.runpytest_subprocess(*arguments)
        assert result.ret == 0
        assert passed in result.stdout.str()


def test_init_overwrites_nothing(write, command):
    write({"c.csv": TABLE, "conftest.py": "# mine"})
    status, output = command("init", "c.csv")
    assert (status, Path("conftest.py").read_text()) == (0, "# mine")
    assert "def router():" in output
    write({"c.routing.yaml": "# edited"})
    assert (command("init", "c.csv")[0], Path("c.routing.yaml").read_text()) == (2, "# edited")


def test_init_leaves_nothing_behind_a_fault(write, command):
    write({"c.csv": "Слова;Цель\nсвет;act".encode("cp1251")})
    for arguments, words in [
        (["d.csv"], "no such file"),
        (["c.csv"], "--encoding"),
        (["c.csv"], "cp1252 for Western languages, cp1251 for Cyrillic"),
        (["c.csv", "--encoding=cp1251"], "--column text=NAME --column intent=NAME"),
    ]:
        status, output = command("init", *arguments)
        assert (status, list(Path().iterdir())) == (2, [Path("c.csv")])
        assert words in output
    assert command("init", "c.csv", "--encoding=cp1251", "--column", "text=Слова", "--column=intent=Цель")[0] == 0
    source = "cases:\n  - from: c.csv\n    columns:\n      text: Слова\n      intent: Цель\n    encoding: cp1251\n"
    assert Path("c.routing.yaml").read_text("utf-8").startswith(source)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("train.csv", "text;intent\nлампа;act", {}),
        ("train.csv", "text;intent\nлампа;act".encode("cp1251"), {"encoding": "cp1251"}),
        ("train.tsv", "Слова\tintent\nлампа\tact", {"columns": {"text": "Слова"}}),
        ("in/act.csv", "text;intent\nлампа;on", {"columns": {"intent": "$file"}}),
        ("act.txt", "лампа", {"columns": {"intent": "$file"}}),
    ],
)
def test_init_gives_seeds_the_options_that_they_need(write, command, name, content, options):
    write({"act.csv": "Слова\nсвет".encode("cp1251"), name: content})
    flags = ["--encoding=cp1251", "--column=text=Слова", "--column=intent=$file"]
    assert command("init", "act.csv", "--seeds", name, *flags)[0] == 0
    seeds = yaml.safe_load(Path("act.routing.yaml").read_bytes())["seeds"]
    assert seeds == [{"from": name, **options} if options else name]


@pytest.mark.parametrize(
    ("name", "content", "hint", "flags"),
    [
        ("c.csv", "wake me,alarm\nhi,greet", "or --header text,intent)", "--header text,intent"),
        ("c.data", "__label__a b\n__label__c d", "--format NAME", "--format text"),
        ("c.yaml", "a: [[b, c]]\nd: [[e, f], [g, h]]", "--field names one", "--field d --header text,intent"),
    ],
)
def test_init_names_the_flag_that_a_file_needs(write, command, name, content, hint, flags):
    write({name: content, f"train{name}": content})
    assert hint in command("init", name)[1]
    assert "2 cases, 2 seeds" in command("init", name, *flags.split(), "--seeds", f"train{name}")[1]


def test_init_takes_a_function(write, command):
    write({"convert.py": "def load():\n    return [{'text': 'a', 'intent': 'b'}]"})
    assert "Wrote convert.routing.yaml: 1 case" in command("init", "convert.py:load")[1]


def test_init_says_which_column_became_which_key(write, command):
    write({"c.csv": "who,Label,Query,slots.room\nme,a,b,hall"})
    line = "c.csv: `text` from 'Query', `intent` from 'Label', `slots` from 'slots.room'; ignored: 'who'"
    assert line in command("init", "c.csv")[1]


def test_init_tells_of_leaks(write, command):
    write({"c.csv": TABLE, "act.txt": "Lamp 1 on!"})
    output = command("init", "c.csv", "--seeds", "act.txt")[1]
    assert output.index("the seeds hold 1 of the cases") < output.index("--route-update")

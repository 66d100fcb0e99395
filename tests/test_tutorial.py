"""The guide, step by step: its files are written, its `sh` blocks are run, and its output is compared."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

GUIDE = Path(__file__).parents[1] / "docs/guide"
OFFLINE = ["first-hour.md", "logs.md", "review.md", "improving.md"]
WITH_A_MODEL = ["agent.md", "noise.md"]
BLOCK = re.compile(r"(?:`(\S+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def untimed(text):
    """A latency differs from run to run, and moves the columns beside it."""
    return [re.sub(r"[\d.]+( / [\d.]+)+ [µm]?s", "TIME", " ".join(line.split())) for line in text.splitlines()]


class Reader:
    """Does what the pages say, in a folder of their own."""

    def __init__(self, folder, **variables):
        self.folder = folder
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        self.environment |= {f"GIT_{who}_{what}": "a" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
        self.environment |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "COLUMNS": "120"}
        self.environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_routecontract.entry"}
        self.environment |= variables

    def run(self, command):
        done = subprocess.run(
            ["sh", "-c", command], cwd=self.folder, env=self.environment, text=True, capture_output=True, check=False
        )
        assert done.returncode == command.endswith("# fails"), f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout

    def follow(self, page):
        """A file is named before its block, or on its first line. A block with no language is output."""
        for name, language, block in BLOCK.findall((GUIDE / page).read_text("utf-8")):
            first_line = re.match(r"# ([\w./]+\.\w+)\n", block)
            if language == "sh":
                output = "".join(map(self.run, block.splitlines()))
            elif not language:
                printed = iter(untimed(output))
                assert all(line in printed for line in untimed(block)), f"{page} shows:\n{block}\n{output}"
            elif first_line or language in ("csv", "json"):
                path = self.folder / (first_line[1] if first_line else name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(block, "utf-8")


def test_every_page_with_commands_is_followed():
    pages = {page.name for page in GUIDE.glob("*.md") if "```sh\n" in page.read_text("utf-8")}
    assert pages == {*OFFLINE, *WITH_A_MODEL}


def test_the_readme_works_as_it_says(tmp_path):
    Reader(tmp_path).follow("../../README.md")


def test_the_offline_pages_work_as_they_say(tmp_path):
    reader = Reader(tmp_path)
    for page in OFFLINE:
        reader.follow(page)

    reader.run("git update-ref refs/remotes/origin/main main")
    reader.environment |= {"CI": "true", "GITHUB_BASE_REF": "main"}
    steps = yaml.safe_load((tmp_path / ".github/workflows/routing.yml").read_bytes())["jobs"]["routing"]["steps"]
    reader.run(next(step["run"] for step in steps if step.get("run", "").startswith("pytest")))
    assert "small talk moves to another service" in (tmp_path / "route-report/summary.md").read_text("utf-8")


def model(request):
    prompt, text = (message["content"] for message in request["messages"])
    calls = [("lights", {"on": True})] if "lights" in text else []
    door = re.search(r"unlock the (\w+)", text)
    if door and ("Always" in prompt or not text.endswith("?")):
        calls.append(("unlock", {"door": door[1]}))
    return calls or "I cannot tell."


def test_the_pages_on_an_agent_work_as_they_say(tmp_path, server):
    pytest.importorskip("pydantic_ai")
    server.replies(model)
    reader = Reader(tmp_path, OPENAI_BASE_URL=server.url, OPENAI_API_KEY="unused", NO_PROXY="127.0.0.1")
    for page in WITH_A_MODEL:
        reader.follow(page)
    assert server.seen

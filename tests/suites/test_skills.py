import pytest

from pytest_routecontract.core.errors import InputError
from pytest_routecontract.suites.load import load_suite


@pytest.fixture
def tools(tmp_path):
    def load(text):
        (tmp_path / "pdf").mkdir()
        (tmp_path / "pdf/SKILL.md").write_bytes(text.encode())
        (tmp_path / "s.routing.yaml").write_text("tools: '*/SKILL.md'\ncases: [{text: x, calls: []}]")
        return load_suite(tmp_path / "s.routing.yaml").tools

    return load


def test_a_file_from_windows(tools):
    text = "\ufeff---\r\nname: slides\r\ndescription: >-\r\n  Makes\r\n  slides\r\n---\r\n# A\n---\n"
    assert tools(text) == [{"name": "slides", "description": "Makes slides"}]


@pytest.mark.parametrize(
    ("lines", "description"),
    [
        ("description: Reads PDFs.\nwhen_to_use: For forms.", "Reads PDFs. For forms."),
        ("name:\ndescription:\nwhen_to_use: For forms.", "For forms."),
        ("description: Reads PDFs.\ndisable-model-invocation: false", "Reads PDFs."),
        ("description: 'Reads: PDFs'  # short\nargument-hint: [source] [target]", "Reads: PDFs"),
        (
            "description: Use for: PDFs,\n  and: forms\n# a comment\nallowed-tools: [\n  Read,\n]",
            "Use for: PDFs, and: forms",
        ),
        ('description: "PDF" in a message\nwhen_to_use: >-\n  For\n  forms.', '"PDF" in a message For forms.'),
    ],
)
def test_front_matter_that_agents_accept(tools, lines, description):
    assert tools(f"---\n{lines}\n---") == [{"name": "pdf", "description": description}]


def test_a_flag_that_is_neither_true_nor_false(tools):
    with pytest.raises(InputError, match=r"SKILL\.md: in `disable-model-invocation`.*Write true or false"):
        tools("---\ndisable-model-invocation: ture\n---")


def test_a_skill_that_the_model_may_no_longer_invoke_fails_its_cases(project):
    project.write("skills/pdf/SKILL.md", "---\ndescription: Reads PDFs.\n---")
    project.write("skills/deploy/SKILL.md", "---\ndescription: Use to: ship\ndisable-model-invocation: true\n---")
    project.suite([{"id": name, "text": name, "intent": name} for name in ("pdf", "deploy")], tools="skills/*/SKILL.md")
    project.answer(pdf="pdf", deploy="deploy")
    project.run()
    assert project.failures() == {"router[deploy]", "ratchet[router]"}

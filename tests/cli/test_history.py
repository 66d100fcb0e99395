import json
import shutil
from pathlib import Path


def test_a_merge_and_a_rename_are_followed_and_a_copy_is_not(repo):
    project = repo.project
    project.answer()
    project.record()
    repo.commit("Learn blank pages")
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-ff", "--message=Merge", "-")
    renamed = project.baseline().with_name("[new] дом.routing.router.jsonl")
    project.baseline().rename(renamed)
    repo.commit("Rename")
    shutil.copy(renamed, renamed.with_name("demo.routing.other.jsonl"))
    repo.commit("Add a router")

    rows = json.loads(project.command("history", "--json")[1])
    assert [(Path(row["baseline"]).stem, row["subject"], row["right"]) for row in rows] == [
        (renamed.stem, "Record", 4),
        (renamed.stem, "Merge", 5),
        (renamed.stem, "Rename", 5),
        ("demo.routing.other", "Add a router", 5),
    ]

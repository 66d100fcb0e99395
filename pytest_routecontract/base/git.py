"""Reading a repository through the git command: which commit is the base, and what its files hold."""

import contextlib
import io
import os
import re
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..core.english import quoted
from ..core.errors import InputError, Place
from ..sources.files import FORMATS
from ..suites.discovery import checkout_of
from .services import how_to_get_history

# Git sets these for a hook. They are right only in the hook's own folder, and never in a submodule.
_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")

_FILE_MODE = "100"
_SUBMODULE_MODE = "160000"
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class GitError(InputError):
    """It is about no one file."""

    def __init__(self, message: str) -> None:
        super().__init__(Path(), message)
        self.args = (message,)


def existing_folder(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.is_dir())


def is_checked_out(submodule: Path) -> bool:
    return (submodule / ".git").exists()


@dataclass(frozen=True)
class Repository:
    top: Path

    @classmethod
    def around(cls, path: Path) -> "Repository":
        folder = existing_folder(path.resolve())
        if checkout_of(folder) is None and "GIT_DIR" not in os.environ:
            remedy = "Run this in a clone. In a container, install git before the checkout, and keep the .git folder."
            raise GitError(f"{folder} is not in a git repository. {remedy}")
        return cls(Path(cls(folder).text("rev-parse", "--show-toplevel")).resolve())

    # Running git

    def run(self, *arguments: str, given: bytes = b"", may_fail: bool = False) -> bytes:
        """With `may_fail`, a failure gives no output."""
        environment = dict(os.environ)
        environment.pop("GIT_LFS_SKIP_SMUDGE", None)
        if checkout_of(self.top) is not None:
            for name in _SET_FOR_HOOKS:
                environment.pop(name, None)
        try:
            command = ["git", *arguments]
            done = subprocess.run(command, cwd=self.top, env=environment, input=given, capture_output=True, check=False)
        except OSError as error:
            raise GitError(f"cannot run git: {error.strerror}. Install git, and put it on the PATH.") from None
        if done.returncode == 0:
            return done.stdout
        if may_fail:
            return b""
        raise GitError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")

    def text(self, *arguments: str, may_fail: bool = False) -> str:
        return os.fsdecode(self.run(*arguments, may_fail=may_fail)).removesuffix("\n")

    def fields(self, command: str, *arguments: str) -> list[str]:
        """The output in the form in which git leaves file names as they are."""
        return self.text(command, "-z", *arguments).split("\0")[:-1]

    # Files

    def blobs(self, ids: Mapping[Path, str]) -> dict[Path, bytes]:
        """Each file's content as git stores it. For a file in Git LFS, that is only a pointer."""
        if not ids:
            return {}
        request = "".join(f"{blob}\n" for blob in ids.values())
        output = io.BytesIO(self.run("cat-file", "--batch", given=request.encode()))
        contents = {}
        for path, blob in ids.items():
            size = output.readline().split()[-1]
            if not size.isdigit():
                raise GitError(f"this clone lacks the object {blob}. Run `git fetch --refetch`, or clone it anew.")
            contents[path] = output.read(int(size))
            output.readline()
        return contents

    def content(self, path: Path, blob: str) -> bytes:
        """One file as a checkout would write it, after filters such as that of Git LFS."""
        name = path.relative_to(self.top).as_posix()
        try:
            content = self.run("cat-file", "--filters", f"--path={name}", blob)
            if content.startswith(_LFS_POINTER):  # today's .gitattributes need not name a file that was in LFS then
                content = self.run("lfs", "smudge", "--", name, given=content)
        except GitError as error:
            remedy = "If it is in Git LFS, install git-lfs, and run `git lfs fetch --all`."
            raise GitError(f"cannot read an earlier {Place(path)}. {remedy}\n{error}") from None
        if content.startswith(_LFS_POINTER):
            raise GitError(f"Git LFS did not fetch an earlier {Place(path)}. Run `git lfs fetch --all`.")
        return content

    def files(self, pattern: str, *, tracked: bool) -> list[Path]:
        """Those in the working tree and its submodules that git tracks, or else those that it would add."""
        which = ["--cached"] if tracked else ["--others", "--exclude-standard"]
        paths = []
        for repository in self.with_submodules:
            paths += [repository.top / name for name in repository.fields("ls-files", *which, "--", pattern)]
        return [path for path in paths if path.is_file()]

    # Submodules

    @cached_property
    def pins(self) -> dict[Path, str]:
        """For each submodule, the commit that the index gives it."""
        pins = {}
        for entry in self.fields("ls-files", "--stage"):
            if entry.startswith(_SUBMODULE_MODE):
                about, _, name = entry.partition("\t")
                pins[self.top / name] = about.split()[1]
        return pins

    @cached_property
    def with_submodules(self) -> list["Repository"]:
        """This one, and those that are checked out in it at any depth."""
        found = [self]
        for folder in filter(is_checked_out, self.pins):
            found += Repository(folder).with_submodules
        return found

    def outermost(self) -> "Repository":
        """The repository that has this one as a submodule, at any depth, or else this one."""
        outer = self.text("rev-parse", "--show-superproject-working-tree")
        if not outer:
            return self
        return Repository(Path(outer).resolve()).outermost()

    def has(self, path: Path) -> bool:
        """Whether this repository or a submodule of it is the one that would track the path."""
        tops = [repository.top for repository in self.with_submodules]
        return path.is_relative_to(self.top) and checkout_of(path) in (None, *tops)

    # Commits

    @property
    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def find_commit(self, ref: str) -> str:
        """Its id, which is empty if git does not know the name."""
        return self.text("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}", may_fail=True)

    def commit_named(self, ref: str) -> str:
        """A clone in CI may have a branch only as `origin/NAME`, or only as `NAME`."""
        branch = ref.removeprefix("origin/")
        for name in (ref, f"origin/{branch}", branch):
            commit = self.find_commit(name)
            if commit:
                return commit
        if ref == "HEAD":
            raise GitError("this repository has no commit yet. Commit the baselines first.")
        is_commit = re.fullmatch("[0-9a-f]{7,}", ref)
        fetch = f"git fetch origin {ref if is_commit else quoted(f'{branch}:refs/remotes/origin/{branch}')}"
        if self.is_shallow:
            remedy = f"{how_to_get_history()} If the clone has one branch alone, also run `{fetch}`."
            raise GitError(f"git does not know the base {ref!r}, and this clone is shallow. {remedy}")
        raise GitError(f"git does not know the base {ref!r}. Correct the name, or run `{fetch}`.")

    def merge_base(self, ref: str) -> "Commit":
        """The commit that --route-base=REF compares with. A submodule's base is what the outer base pins it to."""
        if not ref.strip() or ref.endswith("/"):
            raise GitError(f"{ref!r} names no branch. Give one, as in --route-base=origin/main")
        notes = []
        repository = self.outermost()
        if Path.cwd().is_relative_to(self.top) and repository != self and not repository.find_commit(ref):
            notes.append(f"the base is the submodule's own, since the repository around it does not know {ref!r}")
            repository = self

        base = repository.text("merge-base", *map(repository.commit_named, ["HEAD", ref]), may_fail=True)
        if base:
            return Commit(repository, base, ref, tuple(notes))
        if repository.is_shallow:
            raise GitError(
                f"this clone is shallow, and lacks the commit where HEAD left {ref!r}. {how_to_get_history()}"
            )
        raise GitError(f"HEAD and {ref!r} have no commit in common. Name the branch that this one will be merged into.")


@dataclass(frozen=True)
class Commit:
    """A commit, with the commits that it pins its submodules to."""

    repository: Repository
    id: str
    ref: str
    """The name by which the user led to it."""
    notes: tuple[str, ...] = ()
    """What a reviewer should know of how it was chosen."""

    @cached_property
    def _tree(self) -> tuple[dict[str, str], dict[Path, str]]:
        """The id of each plain file by its name from the top, and the commit of each submodule."""
        blobs, pins = {}, {}
        for entry in self.repository.fields("ls-tree", "-r", self.id):
            about, _, name = entry.partition("\t")
            mode, _, object_id = about.split()
            if mode.startswith(_FILE_MODE):
                blobs[name] = object_id
            elif mode == _SUBMODULE_MODE:
                pins[self.repository.top / name] = object_id
        return blobs, pins

    @property
    def pins(self) -> dict[Path, str]:
        return self._tree[1]

    @cached_property
    def with_submodules(self) -> list["Commit"]:
        """This one, and those of its submodules that this clone has."""
        found = [self]
        for folder, pin in self.pins.items():
            if is_checked_out(folder) and Repository(folder).find_commit(pin):
                found += Commit(Repository(folder), pin, self.ref).with_submodules
        return found

    def blob_of(self, path: Path) -> str | None:
        """The id of a file that is in no submodule."""
        if not path.is_relative_to(self.repository.top):
            return None
        return self._tree[0].get(path.relative_to(self.repository.top).as_posix())

    def files_in(self, folder_name: str) -> list[Path]:
        """Those in every folder of that name."""
        paths = []
        for commit in self.with_submodules:
            top, names = commit.repository.top, commit._tree[0]
            paths += [top / name for name in names if f"/{top.name}/{name}".split("/")[-2] == folder_name]
        return paths

    def read(self, path: Path) -> bytes | None:
        for commit in self.with_submodules:
            blob = commit.blob_of(path)
            if blob:
                return commit.repository.content(path, blob)
        return None

    def read_many(self, paths: Collection[Path]) -> dict[Path, bytes]:
        """Those that the commit has. Of the files in Git LFS, which can be huge, only a suite's formats are fetched."""
        contents: dict[Path, bytes] = {}
        for commit in self.with_submodules:
            blobs = {path: commit.blob_of(path) for path in paths}
            contents |= commit.repository.blobs({path: blob for path, blob in blobs.items() if blob})
        for path, content in contents.items():
            if content.startswith(_LFS_POINTER) and path.suffix.lower() in FORMATS:
                with contextlib.suppress(GitError):  # a suite that needs this file will say that it cannot be loaded
                    contents[path] = self.read(path) or content
        return contents

    @cached_property
    def changed(self) -> set[Path]:
        """The tracked files that the working tree has changed, added or deleted since."""
        paths = set()
        for commit in self.with_submodules:
            repository = commit.repository
            names = repository.fields("diff", "--name-only", "--no-renames", "--ignore-submodules", commit.id, "--")
            paths |= {repository.top / name for name in names}
        return paths


@contextlib.contextmanager
def past_tree(commit: Commit, folders: Collection[Path]) -> Iterator[Path]:
    """A copy of the working tree as it was at the commit. What has not changed since is only linked.

    `folders` are those of the suites. They are made real, so that `..` does not lead out of the copy.
    """
    top = commit.repository.top
    old_files = commit.read_many(commit.changed)
    real_folders: set[Path] = set()
    for leaf in {*folders, *(path.parent for path in commit.changed)}:
        real_folders.update(folder for folder in (leaf, *leaf.parents) if folder.is_relative_to(top))

    with tempfile.TemporaryDirectory(prefix="routecontract-") as scratch:
        root = Path(scratch).resolve() / top.name
        for folder in sorted(real_folders):
            was_a_file = not old_files.keys().isdisjoint([folder, *folder.parents])
            if was_a_file:
                continue
            copy = root / folder.relative_to(top)
            copy.mkdir()
            for path in folder.iterdir() if folder.is_dir() else ():
                if path not in commit.changed and path not in real_folders and path.name != ".git":
                    (copy / path.name).symlink_to(path, path.is_dir())
        for path, content in old_files.items():
            (root / path.relative_to(top)).write_bytes(content)
        yield root

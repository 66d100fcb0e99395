"""The CI services: whether a run is in one, and which variables name a pull request's base there."""

import json
import os
from pathlib import Path
from typing import NamedTuple


class Service(NamedTuple):
    name: str
    sign: str
    """A variable that it always sets."""
    bases: tuple[str, ...]
    """The variables with the base's commit or branch, the most exact first. Only a pull request sets them."""
    whole_history: str
    """How to have it clone the base."""


SERVICES = (
    Service("GitHub", "GITHUB_ACTIONS", ("GITHUB_BASE_REF",), "give actions/checkout `fetch-depth: 0`"),
    Service(
        "GitLab",
        "GITLAB_CI",
        # Only a pipeline for the merged result has the first. There, the second is too old.
        (
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA",
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
            "CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME",
        ),
        "set `GIT_DEPTH: 0`",
    ),
    Service(
        "Azure Pipelines", "TF_BUILD", ("SYSTEM_PULLREQUEST_TARGETBRANCH",), "give the checkout step `fetchDepth: 0`"
    ),
    Service(
        "Bitbucket",
        "BITBUCKET_BUILD_NUMBER",
        ("BITBUCKET_PR_DESTINATION_COMMIT", "BITBUCKET_PR_DESTINATION_BRANCH"),
        "set `clone: {depth: full}`",
    ),
    Service(
        "Buildkite",
        "BUILDKITE",
        ("BUILDKITE_PULL_REQUEST_BASE_BRANCH",),
        "take `--depth` out of BUILDKITE_GIT_CLONE_FLAGS and BUILDKITE_GIT_FETCH_FLAGS",
    ),
    Service("Jenkins", "JENKINS_URL", ("CHANGE_TARGET",), "turn off the shallow clone, and fetch the target branch"),
)


def in_ci() -> bool:
    is_flagged = os.environ.get("CI", "").lower() not in ("", "0", "false")
    return is_flagged or bool(os.environ.get("BUILD_NUMBER") or os.environ.get("TF_BUILD"))


def pull_request_base() -> str | None:
    """A commit, or a branch of `origin`. None outside a pull request."""
    for service in SERVICES:
        for variable in service.bases:
            value = os.environ.get(variable)
            if value:
                is_commit = variable.endswith(("_SHA", "_COMMIT"))
                return value if is_commit else f"origin/{value.removeprefix('refs/heads/')}"
    return _base_in_merge_queue()


def _base_in_merge_queue() -> str | None:
    """GitHub sets no GITHUB_BASE_REF for a merge queue, but its event names the commit that the group is built on."""
    try:
        event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        return str(event["merge_group"]["base_sha"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def how_to_get_history() -> str:
    running = [service for service in SERVICES if any(map(os.environ.get, (service.sign, *service.bases)))]
    lines = [f"On {service.name}, {service.whole_history}." for service in running or SERVICES[:2]]
    return " ".join(["Run `git fetch --unshallow`.", *lines])

"""Draft cases for a person to review."""

import argparse
import os
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

from ..core.english import counted
from ..core.errors import InputError, Place, RouterError, conceal, relative
from ..core.plain import json_object
from ..models.replies import ModelReply
from ..routers.chat import ChatClient
from ..routing.cases import ENOUGH_CASES
from ..routing.suite import RoutingSuite
from ..suites.cases import read_log
from ..suites.load import load_suite
from ..tuning.drafts import Draft, DraftFile
from ..tuning.drafts_from_log import (
    HARD,
    Line,
    distinct_but_for_digits,
    log_keys,
    pick_drafts,
    read_line,
    with_commonest_answers,
    without_personal_data,
)
from ..tuning.drafts_from_model import Writer, tools_with_few_cases
from .console import positive, progress, say
from .init import add_source_flags, as_flags, sources_of

_SECONDS_FOR_A_REPLY = 600

_NO_TEXT = "with no text"
_NO_ANSWERS = (
    "the log has no answers, so the picks are texts unlike the suite and each other. "
    "If it has some, name their column with --column intent=NAME"
)
_BLANK_ANSWERS = "If a blank answer means no call, add --if-blank no_call. If it means to ask, add --if-blank clarify"
_ABOUT_PICKS = (
    "An answer in the file is what the router said, and may be wrong.",
    f"The lines with the tag {HARD} are hard on purpose: the accuracy on them is not the accuracy in production.",
    "Names, postal addresses and other personal data are not recognised. Remove them before you commit the file.",
)
_MODELS_ERR = ("A model wrote these. Check that a user would say each text, and that it states each argument.",)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("suite", type=Path, metavar="SUITE", help="a routing suite")
    origin = parser.add_mutually_exclusive_group(required=True)
    origin.add_argument(
        "--from",
        dest="logs",
        nargs="+",
        action="extend",
        type=Path,
        metavar="LOG",
        help="pick lines from this log",
    )
    origin.add_argument("--server", metavar="URL", help="have a chat model write cases for the tools that have few")
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="a new .csv, .xlsx, .yaml or .jsonl")
    parser.add_argument("-n", dest="count", type=positive, default=100, help="the most drafts to write (default: 100)")

    server = parser.add_argument_group("with --server")
    server.add_argument("--model", metavar="NAME", help="the model's name on the server")
    server.add_argument("--api-key-env", metavar="NAME", help="the environment variable that holds the server's key")
    server.add_argument(
        "--body", type=_fields, default={}, metavar="JSON", help="fields to set in each request. null removes one"
    )
    add_source_flags(parser)


def _fields(argument: str) -> dict[str, Any]:
    fields = json_object(argument)
    if fields is None:
        raise argparse.ArgumentTypeError("""write a JSON object, such as '{"temperature": 0.7}'""")
    return fields


def run(args: argparse.Namespace) -> int:
    if not os.path.lexists(args.suite):
        raise InputError(args.suite, "there is no such suite. To start from none, make this file, with `cases: []`")
    suite = load_suite(args.suite, may_be_empty=True)
    if not isinstance(suite, RoutingSuite):
        raise InputError(args.suite, "only a routing suite can have drafts. Name a NAME.routing.yaml")
    file = DraftFile(args.out, suite)
    if args.logs:
        return _from_log(suite, file, args)
    return _from_model(suite, file, args)


def _from_log(suite: RoutingSuite, file: DraftFile, args: argparse.Namespace) -> int:
    log = list(without_personal_data(suite, _read_log(suite, file, args)))
    # Repeats go first, so that a second run does not take the repeat of a line that the first has drafted.
    unrepeated = with_commonest_answers(log)
    distinct = distinct_but_for_digits(unrepeated)
    new_lines = list(compress(distinct, file.usable([line.forms for line in distinct])))
    file.left_out["repeated"] += len(log) - len(unrepeated)
    file.left_out["repeated with other digits"] += len(unrepeated) - len(distinct)
    picks = pick_drafts(suite, new_lines, args.count, progress) if new_lines else []

    labels = set(suite.labels)
    if suite.declared_labels is None:
        labels.update(label for line in log for label in line.labels)
    say(f"Read {counted(len(log) + file.left_out[_NO_TEXT], 'line')}.")
    stand_ins = Counter(kind for line in picks for kind in line.stand_ins)
    replaced = [f"  replaced by a stand-in: {counted(count, kind)}" for kind, count in stand_ins.most_common()]
    _finish(suite, file, [line.draft for line in picks], labels, [*replaced, *_ABOUT_PICKS])
    return 0


def _read_log(suite: RoutingSuite, file: DraftFile, args: argparse.Namespace) -> list[Line]:
    def concealed(message: str) -> str:
        """A message may quote a line of the log, and that line may be a sealed case."""
        return conceal(message) if file.sealed_suites else message

    log = []
    notes: list[str] = []
    bad_scores: list[str] = []
    try:
        # The log's name is relative to the current folder, and not to the suite.
        records = read_log(sources_of(args.logs, args), Place(Path("--from")), log_keys(suite), notes)
        for place, record in progress(records, "reading the log"):
            if record.get("text"):
                log.append(read_line(suite, place, record, bad_scores))
            else:
                file.left_out[_NO_TEXT] += 1
    except InputError as error:
        raise InputError(error.place, concealed(f"{error.message}{as_flags(error)}")) from None

    if bad_scores:
        notes.append(f"the scores of {counted(len(bad_scores), 'line')} are not used. The first is {bad_scores[0]}")
    unanswered = sum(not line.labels for line in log)
    if log and unanswered == len(log):
        notes.append(_NO_ANSWERS)
    elif unanswered:
        notes.append(f"{unanswered} of {len(log)} lines have no answer, and stay blank if picked. {_BLANK_ANSWERS}")
    say(*(f"warning: {concealed(note)}" for note in notes))
    return log


def _from_model(suite: RoutingSuite, file: DraftFile, args: argparse.Namespace) -> int:
    if not suite.labels:
        raise InputError(suite.path, "the suite has nothing to write cases for. Give it `tools` or `labels`")
    tools = tools_with_few_cases(suite)
    drafts: list[Draft] = []
    problem = None
    with _client(args) as client:
        say(f"Tools and labels with fewer than {ENOUGH_CASES} cases or drafts: {len(tools)}.")
        writer = Writer(suite, partial(_complete, client, args), file.left_out)
        # What is written before a failure was paid for, and is kept.
        try:
            for position, (tool, count) in enumerate(progress(tools, "writing cases")):
                if len(drafts) >= args.count:
                    say(f"Stopped with {len(tools) - position} of them still to do. Raise -n for more.")
                    break
                for draft in writer.drafts_for(tool, count):
                    if all(file.usable([[draft]])):
                        drafts.append(draft | {"note": f"written by {args.model or 'a model'}"})
        except RouterError as error:
            problem = str(error)
            if "body=" in problem:
                problem += " (here: --body, with null for None)"
        except KeyboardInterrupt:
            problem = "interrupted"

    if problem:
        say(f"error: {problem}")
    _finish(suite, file, drafts[: args.count], suite.labels, _MODELS_ERR)
    nothing_was_usable = bool(tools) and not drafts
    return int(problem is not None or nothing_was_usable)


def _client(args: argparse.Namespace) -> ChatClient:
    api_key = None
    if args.api_key_env:
        api_key = os.environ.get(args.api_key_env)
        if not api_key:
            raise InputError(args.suite, "the variable that --api-key-env names is not set. Put the server's key in it")
    try:
        return ChatClient(args.server, api_key=api_key, timeout=_SECONDS_FOR_A_REPLY)
    except ValueError as error:
        raise InputError(args.suite, f"with --server, {error}") from None


def _complete(client: ChatClient, args: argparse.Namespace, request: dict[str, Any]) -> ModelReply:
    body = {"model": args.model, **request, **args.body}
    return client.complete({name: value for name, value in body.items() if value is not None}).reply


def _finish(
    suite: RoutingSuite, file: DraftFile, drafts: list[Draft], labels: Iterable[str], cautions: Iterable[str]
) -> None:
    say(*(f"  left out: {count} {reason}" for reason, count in file.left_out.most_common() if count))
    if not drafts:
        say("There are no new drafts, so nothing was written.")
        return
    file.write(drafts, sorted(labels))
    say(
        f"Wrote {file.path}: {counted(len(drafts), 'draft')}.",
        *cautions,
        "",
        "Next:",
        f"1. Add {relative(file.path, suite.path.parent)} to `cases` in {suite.path}.",
        "2. Read each row. Correct its answer and clear its `unreviewed` cell, or delete the row.",
        "   Until then it is no case.",
    )

"""Say whether run B is better than run A, on the cases that both answered."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..core.errors import InputError
from ..ratchet.compare import compare
from ..ratchet.side import Side
from ..report.blocks import Block, Notice
from ..report.change import Change
from ..report.pairs import pair_notices
from ..report.subject import Subject
from ..report.terminal import blocks_of, rendered
from .console import show, width
from .stored import add_suite_option, names_of, stored_sides


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("a", type=Path, help="the observations of run A, or their folder")
    add("b", type=Path, help="the same of run B")
    add_suite_option(parser)
    add("--routers", nargs=2, metavar=("IN_A", "IN_B"), help="which to compare; by default, those with the same name")
    add("-v", "--verbose", action="store_true", help="list every case on which they differ")


def run(args: argparse.Namespace) -> int:
    in_a, in_b = stored_sides(args.a, args.suite), stored_sides(args.b, args.suite)
    pairs = [(a, b) for a, b in _pairs(in_a, in_b, args.routers) if set(a.written).intersection(b.written)]
    if not pairs:
        problem = f"A has {names_of(in_a)}, and B has {names_of(in_b)}, with no case to compare"
        raise InputError(args.b, f"{problem}. Give two runs of one suite, and name their --routers if they differ.")
    for index, (a, b) in enumerate(pairs):
        show([Notice("")] * bool(index))
        show(rendered(_blocks(a, b, verbose=args.verbose), width(), args.verbose))
    return 0


def _pairs(in_a: Sequence[Side], in_b: Sequence[Side], routers: list[str] | None) -> list[tuple[Side, Side]]:
    same_suite = [(a, b) for a in in_a for b in in_b if a.suite.path == b.suite.path]
    if routers:
        return [(a, b) for a, b in same_suite if [a.router, b.router] == routers]
    if len(same_suite) == 1:
        return same_suite
    return [(a, b) for a, b in same_suite if a.router == b.router]


def _blocks(a: Side, b: Side, *, verbose: bool) -> Iterator[Block]:
    # Both are judged by today's suite.
    subject, a = Subject(b.suite, b.suite.name), replace(a, suite=b.suite)
    yield from blocks_of(Change(subject, compare(a, b), "run", verbose))
    yield from pair_notices(subject, compare(replace(a, router="A"), replace(b, router="B")), in_full=True)

#!/usr/bin/env python3
"""Counts the calls, tokens and right answers of runs of the agent trial, and compares the arms."""

import argparse
import base64
import json
import os
import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean
from unittest import mock

import tiktoken
from tiktoken_ext import openai_public  # type: ignore[import-untyped]
from workspaces import faults_of_change, kind_of
from wrapper import Json

# A function's comment or decorator, or a paragraph's heading, counts as part of it.
SLACK_LINES = 3


@dataclass
class Tally:
    arm: str
    calls: Counter[str] = field(default_factory=Counter)
    tokens: Counter[str] = field(default_factory=Counter)
    tools: Counter[str] = field(default_factory=Counter)
    tasks_by_kind: dict[str, list[str]] = field(default_factory=dict)
    right: int = 0
    wrong: list[str] = field(default_factory=list)


def o200k() -> tiktoken.Encoding:
    """With the vocabulary that sectio's build downloaded, as tiktoken's own needs the internet."""
    cargo = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    file = next(cargo.glob("registry/src/*/tiktoken-rs-*/assets/o200k_base.tiktoken"), None)
    if file is None:
        sys.exit("the vocabulary is missing; run `cargo fetch`")
    ranks = {base64.b64decode(line.split()[0]): rank for rank, line in enumerate(file.read_text().splitlines())}
    with mock.patch.object(openai_public, "load_tiktoken_bpe", return_value=ranks):
        return tiktoken.Encoding(**openai_public.o200k_base())


def read_jsonl(file: Path) -> list[Json]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def is_right(answer: str, task: Json) -> bool:
    place = re.match(r"(?:\./)?(\S+?):(\d+)", answer)
    if not place:
        return False
    return any(
        place[1] == known["path"] and known["start"] - SLACK_LINES <= int(place[2]) <= known["end"]
        for known in task["answers"]
    )


def tally(run: Path, encoding: tiktoken.Encoding) -> Tally:
    """A call costs its tool's name, its arguments as JSON and its output. Only a first answer counts."""
    settings = json.loads((run / "settings.json").read_text())
    result = Tally(settings["arm"])
    answers: dict[str, str] = {}
    for call in read_jsonl(run / "log.jsonl"):
        if call["tool"] == "answer":
            answers.setdefault(call["task"], call["arguments"]["answer"])
            continue
        sent = call["tool"] + json.dumps(call["arguments"], ensure_ascii=False, separators=(",", ":"))
        result.calls[call["task"]] += 1
        result.tools[call["tool"]] += 1
        result.tokens[call["task"]] += len(encoding.encode_ordinary(sent + call["output"]))
    for file in settings["task_files"]:
        for task in read_jsonl(Path(file)):
            result.tasks_by_kind.setdefault(kind_of(task), []).append(task["id"])
            answer = answers.get(task["id"], "no answer")
            if kind_of(task) == "change":
                faults = faults_of_change(task, Path(settings["roots"][task["id"]]))
            else:
                faults = [] if is_right(answer, task) else [answer]
            if faults:
                result.wrong.append(f"{task['id']}: {'; '.join(faults)}")
            else:
                result.right += 1
    return result


def compare(label: str, own: list[Tally], shell: list[Tally], tasks: list[str]) -> None:
    """Prints what some tasks cost in each run, and the ratio of the arms' means."""
    figures = []
    for measure in ("tokens", "calls"):
        ours = [sum(getattr(run, measure)[task] for task in tasks) for run in own]
        theirs = [sum(getattr(run, measure)[task] for task in tasks) for run in shell]
        figures.append(f"{measure} {mean(ours) / mean(theirs):.2f} ({ours} to {theirs})")
    print(f"{label}: {', '.join(figures)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN")
    parser.add_argument("--by-task", action="store_true", help="also each task's calls and tokens")
    args = parser.parse_args()
    encoding = o200k()
    tallies = [tally(run, encoding) for run in args.runs]

    for run, result in zip(args.runs, tallies, strict=True):
        print(
            f"{run.name} ({result.arm}): {result.calls.total()} calls, {result.tokens.total()} tokens, "
            f"{result.right} of {result.right + len(result.wrong)} right; {dict(result.tools)}"
        )
        for wrong in result.wrong:
            print(f"    wrong, {wrong}")
    if args.by_task:
        for task in sorted(tallies[0].calls):
            print(f"{task:5}", *(f"{result.calls[task]:3} {result.tokens[task]:6}" for result in tallies), sep=" |")

    shell = [result for result in tallies if result.arm == "shell"]
    for arm in ("sectio", "both"):
        own = [result for result in tallies if result.arm == arm]
        if shell and own:
            kinds = shell[0].tasks_by_kind
            compare(f"{arm} against shell", own, shell, [task for tasks in kinds.values() for task in tasks])
            for kind, tasks in kinds.items():
                compare(f"    {len(tasks)} to {kind}", own, shell, tasks)


if __name__ == "__main__":
    main()

"""How many drafts pass `check`, and how many have the shape that their description was meant to have.

python benchmarks/drafting.py [--set held|tuning] [--model PROVIDER:MODEL] [--plans FILE]

Without --model it takes the built-in model that is on this computer. --plans keeps one model's plans, so
that a change to the weighing or the keywords is scored without asking again.

The shapes in drafting.tsv are model-labelled. The prompt, the keywords and the weighing may be tuned on the
set `tuning` alone. `held` was written by another model instance, which had not seen them.
"""

import argparse
import csv
import json
import statistics
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from studio.project.check import check
from studio.project.overrides import model_from
from studio.runtime.drafting.asking import is_small, plan_from
from studio.runtime.drafting.building import built
from studio.runtime.drafting.cues import reading_of
from studio.runtime.drafting.plan import Plan, Source, Start, Task
from studio.runtime.drafting.settling import settled
from studio.runtime.drafting.weighing import weighed
from studio.runtime.home import Home
from studio.runtime.kinds import CATALOGUE
from studio.runtime.runs import Runtime

Shape = tuple[str, str, list[str]]


def cases(which: str) -> dict[str, Shape]:
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["set"] == which]
    return {row["description"]: (row["reads"], row["runs"], row["steps"].split()) for row in rows}


def shape_of(plan: Plan) -> Shape:
    plan, _ = settled(plan)
    return plan.reads, plan.runs, [task.do for task in plan.tasks]


def plans_in(file: Path | None) -> dict[str, Plan | None]:
    kept = json.loads(file.read_bytes()) if file and file.exists() else {}
    return {words: plan and _plan(*plan) for words, plan in kept.items()}


def _plan(reads: Source, runs: Start, tasks: list[Any], name: str, beyond: list[str]) -> Plan:
    steps = tuple(Task(do, words, tuple(names)) for do, words, names in tasks)
    return Plan(reads, runs, steps, name, tuple(beyond))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--set", choices=("held", "tuning"), default="held")
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--plans", type=Path)
    options = parser.parse_args()
    model, meant, answers = model_from(options.model), cases(options.set), plans_in(options.plans)
    sound, right, seconds = Counter[str](), Counter[str](), []
    with Runtime(Home.find()) as runtime:
        for words, shape in meant.items():
            if words not in answers:
                start = time.perf_counter()
                asking = partial(plan_from, model=model, words=words, progress=lambda text: None)
                answers[words] = runtime.performer.errand(asking).result()
                seconds.append(time.perf_counter() - start)
                if options.plans:
                    options.plans.write_text(json.dumps(answers), encoding="utf-8")
            answer = answers[words]
            small, reading = is_small(model, runtime.library), reading_of(words)
            plans = {
                "model alone": answer or Plan(),
                "keywords alone": weighed(None, reading, words, is_small=small)[0],
                "both": weighed(answer, reading, words, is_small=small)[0],
                "both, were its size unknown": weighed(answer, reading, words, is_small=False)[0],
            }
            print(words)
            for way, plan in plans.items():
                problems = check(built(plan, words, model).project, CATALOGUE)
                sound[way] += all(problem.severity != "error" for problem in problems)
                right[way] += shape_of(plan) == shape
                if shape_of(plan) != shape:
                    print(f"    {way}: {shape_of(plan)}, not {shape}", flush=True)
    for way in sound:
        print(f"{way}: {sound[way]} of {len(meant)} pass check, {right[way]} have the intended shape")
    if len(seconds) > 1:
        later = statistics.median(seconds[1:])
        print(f"The model took {seconds[0]:.1f} s at first, then a median of {later:.1f} s")


if __name__ == "__main__":
    main()

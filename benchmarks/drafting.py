"""How many drafts pass `check`, and how many have the shape that their description was meant to have.

python benchmarks/drafting.py [--set held|tuning] [--model PROVIDER:MODEL]

Without --model it takes the built-in model that is on this computer. The shapes in drafting.tsv are
model-labelled. The prompt and the keywords may be tuned on the set `tuning`, and never on `held`.
"""

import argparse
import csv
import statistics
import time
from collections import Counter
from functools import partial
from pathlib import Path

from studio.project.check import check
from studio.project.overrides import model_from
from studio.runtime.drafting.asking import is_small, plan_from
from studio.runtime.drafting.building import built
from studio.runtime.drafting.cues import reading_of
from studio.runtime.drafting.plan import Plan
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


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--set", choices=("held", "tuning"), default="held")
    parser.add_argument("--model", default="builtin")
    options = parser.parse_args()
    model, meant = model_from(options.model), cases(options.set)
    sound, right, seconds = Counter[str](), Counter[str](), []
    with Runtime(Home.find()) as runtime:
        for words, shape in meant.items():
            start = time.perf_counter()
            asking = partial(plan_from, model=model, words=words, progress=lambda text: None)
            answer = runtime.performer.errand(asking).result()
            seconds.append(time.perf_counter() - start)
            small, reading = is_small(model, runtime.library), reading_of(words)
            plans = {
                "model alone": answer or Plan(),
                "keywords alone": weighed(None, reading, words, is_small=small)[0],
                "both": weighed(answer, reading, words, is_small=small)[0],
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
    print(
        f"The model took {seconds[0]:.1f} s at first, then a median of {statistics.median(seconds[1:]):.1f} s"
    )


if __name__ == "__main__":
    main()

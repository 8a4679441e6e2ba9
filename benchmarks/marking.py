"""Mark simulated scripts with one mistake, two mistakes or random answers, and time `mark` on 300 students.

Run with: python -m benchmarks.marking [FIRST_SEED]
"""

import csv
import resource
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import exactstat as es
from exactstat.api.marks import StudentResult
from tests.exercises.marking import simulator

COMMAND = [sys.executable, "-c", "from exactstat.cli.main import main; main()", "mark"]
ASSIGNMENT_COUNT, CLASS_SIZE, TIMED_CLASS_SIZE = 40, 25, 300


def iterate_marked_scripts(
    first_seed: int, directory: Path, simulate_student: Callable[..., Any]
) -> Iterator[tuple[int, Any, StudentResult]]:
    """Yield the seed of each simulated student's assignment, their script and their marks."""
    for seed in range(first_seed, first_seed + ASSIGNMENT_COUNT):
        assignment, scripts = simulator.simulate_class(seed, CLASS_SIZE, simulate_student)
        records = [{"student": index, **script.answers} for index, script in enumerate(scripts)]
        students = es.mark(assignment.save(directory), records).students.values()
        for script, student in zip(scripts, students, strict=True):
            yield seed, script, student


def score_scripts(first_seed: int, directory: Path) -> Counter[str]:
    counts = Counter[str]()
    for seed, script, student in iterate_marked_scripts(first_seed, directory, simulator.simulate_script):
        penalized = [answer for answer in student.answers.values() if answer.score != answer.maximum]
        if [(answer.quantity, answer.verdict) for answer in penalized] == [
            (script.affected_columns[0], "incorrect")
        ]:
            counts["lost marks only at the first answer that the mistake changed"] += 1
        elif len(penalized) == 1 and penalized[0].quantity in script.affected_columns:
            counts["lost marks only at a later answer that it changed"] += 1
        else:
            counts["lost other marks" if penalized else "lost no marks"] += 1
            print(f"seed {seed}, {script.mistake} in {script.affected_columns[0]}: {penalized}")
        if penalized and script.mistake not in (simulator.SLIP, simulator.WRONG_DECISION):
            counts[
                "common mistakes named"
                if penalized[0].mistake == script.mistake
                else "common mistakes not named"
            ] += 1
    return counts


def count_verdicts(first_seed: int, directory: Path, simulate_student: Callable[..., Any]) -> Counter[str]:
    """Count the verdicts of the answers that show a new mistake, and the other answers that lose marks."""
    counts = Counter[str]()
    for _, script, student in iterate_marked_scripts(first_seed, directory, simulate_student):
        for column, answer in student.answers.items():
            if column in script.faulty_columns:
                counts[f"wrong answers with the verdict {answer.verdict}"] += 1
            elif not answer.score:
                counts["other answers that lost marks"] += 1
    return counts


def print_counts(title: str, counts: Counter[str]) -> None:
    print(title)
    for outcome, count in sorted(counts.items()):
        print(f"{count:>5} {outcome}", flush=True)


def measure_cpu_seconds(template: Path, answers: Sequence[Mapping[str, object]]) -> float:
    """Return the time of the whole command, which also writes the grade sheet and the feedback."""
    with open(template.parent / "answers.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, ["student", *answers[0]])
        writer.writeheader()
        writer.writerows({"student": index, **row} for index, row in enumerate(answers))
    options = ["--seed", "1", "--grades", "grades.xlsx", "--feedback", "feedback", "-o", "report.txt"]
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([*COMMAND, template.name, "answers.csv", *options], cwd=template.parent, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start


def iterate_classes(directory: Path) -> Iterator[tuple[str, Path, Sequence[Mapping[str, object]]]]:
    """Yield the name, the template and the answers of classes in which every student makes a mistake."""
    for seed, name in enumerate(["one-way", "blocks", "regression", "factorial"]):
        assignment, scripts = simulator.simulate_class(seed, TIMED_CLASS_SIZE)
        yield name, assignment.save(directory), [script.answers for script in scripts]

    names = ["SSTR", "SSE", "MSTR", "MSE", "F", "p_value"]
    template = directory / "variants.md"
    template.write_text(f'---\ngenerate: one-way\n---\n::: {{.part ask="{",".join(names)}"}}\nTest.\n:::\n')
    answers = []
    for number, variant in enumerate(
        es.exercise("one-way", count=TIMED_CLASS_SIZE, seed=1).to_dict()["exercises"], 1
    ):
        values = {name: float(variant["answers"][name]["decimal"]) for name in names}
        values[names[number % len(names)]] *= 1.3
        answers.append({"variant": number, **{name: f"{value:.4g}" for name, value in values.items()}})
    yield "one-way, a variant each", template, answers


def main() -> None:
    first_seed = int(sys.argv[1]) if sys.argv[1:] else 0
    with TemporaryDirectory() as directory:
        print_counts("One mistake", score_scripts(first_seed, Path(directory)))
        for title, simulate_student in (
            ("Two mistakes", simulator.simulate_two_mistakes),
            ("Random answers", simulator.simulate_random_answers),
        ):
            print_counts(title, count_verdicts(first_seed, Path(directory), simulate_student))
        for name, template, answers in iterate_classes(Path(directory)):
            seconds = measure_cpu_seconds(template, answers)
            print(f"{name}: {len(answers)} rows of {len(answers[0])} columns in {seconds:.1f} s of CPU")


if __name__ == "__main__":
    main()

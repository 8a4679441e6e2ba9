"""Speed and accuracy of `solve`, `complete` and `audit`.

    python -m benchmarks.printouts [FITS]

FITS is the number of seeded random fits in the accuracy study, 1,000 by default. Each is printed by
statsmodels and by exactstat, and then audited as it is, with blanks, and with one error.
"""

import random
import sys
import time
from collections import Counter
from statistics import median

import exactstat as es
from tests.printouts.simulation import (
    generate_fit,
    generate_printouts,
    insert_typo,
    locate_printed_numbers,
    replace_spans,
    run_printout_trial,
)
from tests.printouts.worked_examples import run_trial

TIMED_FITS = 30
LINES_PER_PAGE = 50
PAGES = 100


def measure_milliseconds(function, *arguments, **options):
    start = time.perf_counter()
    str(function(*arguments, **options))
    return 1000 * (time.perf_counter() - start)


def build_handout():
    """Worked solutions and printouts, each of a different fit."""
    lines, seed = [], 10_000
    while len(lines) < PAGES * LINES_PER_PAGE:
        kind, data, formula = generate_fit(random.Random(seed))
        steps = (es.regress if kind == "regression" else es.anova)(data, formula).steps()
        lines += [*steps.render("markdown").split("\n"), *generate_printouts(seed + 1)[0].text.split("\n")]
        seed += 2
    return "\n".join(lines[: PAGES * LINES_PER_PAGE])


def measure_commands():
    """Every printout is new, so that no tail area is remembered from an earlier one."""
    times = {name: [] for name in ("solve, with steps", "audit, clean", "audit, one slip", "complete")}
    for seed in range(TIMED_FITS + 1):
        rng = random.Random(seed)
        problem = {"SSTR": rng.randint(1, 400), "SST": 460, "k": rng.randint(2, 6), "n": rng.randint(9, 90)}
        clean, wrong, blanked = (generate_printouts(20_000 + 3 * seed + index)[0].text for index in range(3))
        line, span, number = rng.choice(list(locate_printed_numbers(wrong)))
        wrong = replace_spans(wrong, [(line, span, insert_typo(number, rng) or "99")])
        blanked = replace_spans(
            blanked,
            [(line, span, "?") for line, span, _ in rng.sample(list(locate_printed_numbers(blanked)), 5)],
        )
        times["solve, with steps"].append(
            measure_milliseconds(lambda p: es.solve("one-way", **p).steps(), problem)
        )
        times["audit, clean"].append(measure_milliseconds(es.audit, text=clean))
        times["audit, one slip"].append(measure_milliseconds(es.audit, text=wrong))
        times["complete"].append(measure_milliseconds(es.complete, text=blanked))
    # The first of each pays for the imports.
    return {name: durations[1:] for name, durations in times.items()}


def main():
    fits = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(f"{'task':28}{'median ms':>12}{'slowest ms':>12}")
    for name, durations in measure_commands().items():
        print(f"{name:28}{median(durations):12.1f}{max(durations):12.1f}")
    print(f"{f'audit, {PAGES} pages':28}{measure_milliseconds(es.audit, text=build_handout()):12.0f}")

    peer_counts, exactstat_counts = Counter(), Counter()
    for seed in range(fits):
        for counts, printed in zip((peer_counts, exactstat_counts), generate_printouts(seed), strict=True):
            counts.update(run_printout_trial(printed, seed))
    print(f"\n{'':28}{'statsmodels':>12}{'exactstat':>12}")
    for name in dict.fromkeys([*peer_counts, *exactstat_counts]):
        print(f"{name:28}{peer_counts[name]:12,}{exactstat_counts[name]:12,}")

    print("\nWorked examples")
    for name, count in sum(map(run_trial, range(fits)), Counter()).items():
        print(f"{name:36}{count:8,}")


if __name__ == "__main__":
    main()

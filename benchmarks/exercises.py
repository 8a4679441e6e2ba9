"""Time the whole `exercise` command, start-up included, for 200 variants and for a refusal.

Run with: python benchmarks/exercises.py
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

COMMAND = [sys.executable, "-c", "from exactstat.cli.main import main; main()", "exercise"]
REFUSED = "one-way --range 1..5 -o sheet.md"
REQUESTS = [
    "one-way -o all.json",
    "one-way --size 4,5,6 -o all.json",
    "blocks -o all.json",
    "regression -o all.json",
    "regression --predictors 2 -o all.json",
    "table -o all.json",
    "one-way -o sheet.md --key key.md",
    "one-way -o quiz.xml",
    REFUSED,
]


def measure_seconds(request: str, directory: Path) -> float:
    start = perf_counter()
    arguments = [*COMMAND, *request.split(), "--count", "200", "--seed", "7"]
    process = subprocess.run(arguments, cwd=directory, capture_output=True, text=True, check=False)
    if process.returncode != (2 if request == REFUSED else 0):
        raise SystemExit(f"{request} ended with status {process.returncode}. {process.stderr}")
    return perf_counter() - start


def main() -> None:
    print(f"{'exercise ... --count 200 --seed 7':<48}{'Time':>8}")
    with TemporaryDirectory() as directory:
        for request in REQUESTS:
            name = request + " (refused)" * (request == REFUSED)
            print(f"{name:<48}{min(measure_seconds(request, Path(directory)) for _ in range(2)):>6.2f} s")


if __name__ == "__main__":
    main()

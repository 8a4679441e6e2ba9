"""Time checking the whole library, and the `proof` command, start-up included.

Run with: python benchmarks/lessons.py
"""

import subprocess
import sys
from tempfile import TemporaryDirectory
from time import perf_counter

from exactstat.examples import DATA_SETS
from exactstat.proofs.frontend.library import get_library_directory

COMMAND = [sys.executable, "-c", "from exactstat.cli.main import main; main()"]
SALES = [str(DATA_SETS["sales"].path), "sales ~ population"]

# Each request, with the status that it should end in.
REQUESTS = {
    "check derivations": (["check", "--strict", str(get_library_directory())], 0),
    "proof": (["proof"], 0),
    "proof gauss-markov": (["proof", "gauss-markov"], 0),
    "proof t-squared-is-f --data sales.csv": (["proof", "t-squared-is-f", "--data", *SALES], 0),
    "proof pythagoras --drop intercept": (["proof", "pythagoras", "--drop", "intercept"], 1),
    "proof --book -o book.html": (["proof", "--book", "-o", "book.html"], 0),
}


def main() -> None:
    print(f"{'exactstat ...':<44}{'Time':>9}")
    with TemporaryDirectory() as directory:
        for name, (arguments, status) in REQUESTS.items():
            start = perf_counter()
            done = subprocess.run([*COMMAND, *arguments], cwd=directory, capture_output=True, check=False)
            if done.returncode != status:
                raise SystemExit(f"{name} ended with status {done.returncode}. {done.stderr.decode()}")
            print(f"{name:<44}{perf_counter() - start:>7.2f} s")


if __name__ == "__main__":
    main()

"""Time each job of the web page, at a usual size and at ten times that, in elapsed time over loopback.

    python -m benchmarks.page [TEXT]      # only the rows whose name contains TEXT

Each job has a server of its own, so its first request pays for whatever is loaded on demand. Memory is the
peak of the largest worker, sampled during the requests.
"""

import json
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from io import StringIO

import psutil

import exactstat as es
from benchmarks.features import generate_factorial, generate_regression, rng, write_csv

SAMPLE_INTERVAL_SECONDS = 0.02

TEMPLATE = '---\ngenerate: one-way\n---\n{{ data }}\n\n::: {.part ask="SSE"}\nFind it.\n:::\n'


def format_csv(data):
    write_csv(data, buffer := StringIO())
    return buffer.getvalue()


def build_regression_fields(scale, **options):
    data = format_csv(generate_regression(100 * scale, 5))
    return {"method": "regress", "data": data, "formula": "y ~ .", **options}


def build_anova_fields(scale, **options):
    data = format_csv(generate_factorial(4 * scale, a=3, b=4))
    return {"method": "anova", "data": data, "formula": "y ~ a*b", **options}


def build_printout_fields(scale):
    printouts = (str(es.regress(generate_regression(30, 3), "y ~ .")) for _ in range(scale))
    return {"task": "audit", "printout": "\n\n".join(printouts)}


def build_derivation_fields(scale):
    shifts = rng.integers(2, 999, 5 * scale)
    chains = (f"$$ (a + {shift})^2 = a^2 + {2 * shift} a + {shift**2} $$" for shift in shifts)
    return {"derivation": "\n\n".join(["```given\na : real\n```", *chains])}


def build_marking_fields(scale):
    answers = "".join(f"student{index},1,{rng.integers(999)}\n" for index in range(30 * scale))
    return {"template": TEMPLATE, "seed": "1", "show": "marks", "answers": f"student,variant,SSE\n{answers}"}


def build_givens(**givens):
    return "\n".join(f"{name} = {value}" for name, value in givens.items())


# Each row's job, and a function from the multiple of the usual size to the fields of its form.
JOBS = {
    "preview, 100 × 5": ("preview", build_regression_fields),
    "preview, 20,000 × 5": ("preview", lambda scale: build_regression_fields(200 * scale)),
    "regression, 100 × 5": ("analyse", build_regression_fields),
    "the same with diagnostics": ("analyse", lambda scale: build_regression_fields(scale, diagnostics="on")),
    "the same worked, with plots": ("analyse", lambda scale: build_regression_fields(scale, steps="on")),
    "factorial with Tukey, 48 rows": (
        "analyse",
        lambda scale: build_anova_fields(scale, pairs="tukey", factor="b"),
    ),
    "the same as a PDF": ("analyse", lambda scale: build_anova_fields(scale, steps="on", format="pdf")),
    "audit, one printout": ("printout", build_printout_fields),
    "solve, 4 groups": (
        "solve",
        lambda scale: {
            "model": "one-way",
            "givens": build_givens(k=4 * scale, n=999, SST=900, SSE=rng.integers(899)),
        },
    ),
    "power, sample size": (
        "power",
        lambda scale: {"model": "one-way", "givens": build_givens(means="11,12,15", sd=3 * scale, power=0.9)},
    ),
    "critical value of q": (
        "tail",
        lambda scale: {
            "command": "critical",
            "distribution": f"q({4 * scale},{rng.integers(9, 99)})",
            "area": "0.05",
        },
    ),
    "check, 5 steps": ("check", build_derivation_fields),
    "derive": ("derive", lambda scale: {"expression": f"Var({scale} b)", "use": "linear-model"}),
    "library of proofs": ("library", lambda _: {}),
    "one proof": ("proofs", lambda _: {"lesson": "pythagoras"}),
    "exercises, 20 worked keys": (
        "exercises",
        lambda scale: {"kind": "one-way", "count": str(20 * scale), "show": "steps"},
    ),
    "marking, 30 students": ("assignment", build_marking_fields),
}


@contextmanager
def start_server():
    """Yield the server's process and port, once its workers are idle."""
    command = [sys.executable, "-m", "exactstat", "serve", "--port", "0", "--no-browser"]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline())[1])
            while not server.children() or any(worker.cpu_percent(0.2) for worker in server.children()):
                time.sleep(SAMPLE_INTERVAL_SECONDS)
            yield server, port
        finally:
            server.send_signal(signal.SIGINT)


def time_request(port, job, fields):
    body, start = json.dumps(fields), time.perf_counter()
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", f"/run/{job}", body, {"Content-Type": "application/json"})
        response = json.load(connection.getresponse())
    if response.get("error"):
        raise SystemExit(f"The job {job} failed: {response['error']}")
    return time.perf_counter() - start


def measure_request(server, port, job, fields):
    """Return the seconds that one request takes, and the peak megabytes of the largest worker."""
    peak_bytes = 0
    with ThreadPoolExecutor(1) as executor:
        request = executor.submit(time_request, port, job, fields)
        is_done = False
        while not is_done:
            is_done = bool(wait([request], SAMPLE_INTERVAL_SECONDS).done)
            with suppress(psutil.Error):
                peak_bytes = max([peak_bytes, *(worker.memory_info().rss for worker in server.children())])
    return request.result(), peak_bytes / 2**20


def main():
    name_filter = sys.argv[1] if len(sys.argv) > 1 else ""
    print(f"{'':34}{'first request':>18}{'next request':>18}{'× 10':>18}")
    for name, (job, build_fields) in JOBS.items():
        if name_filter in name:
            with start_server() as (server, port):
                usages = [measure_request(server, port, job, build_fields(scale)) for scale in (1, 1, 10)]
            columns = "".join(f"{seconds:8.3f} s{megabytes:5.0f} MB" for seconds, megabytes in usages)
            print(f"{name:34}{columns}", flush=True)


if __name__ == "__main__":
    main()

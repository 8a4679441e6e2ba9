import base64
import json
import select
import shlex
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from exactstat.cli.main import exactstat
from tests.web.server import COMMAND, SLOW_EXERCISE_FIELDS, start_server

SPARE_WORKER_COUNT = 1
TAIL_FIELDS = {"command": "tail", "distribution": "F(2,2)", "x": "7"}
DATA = "x\ty\tg\n1\t1\ta\n2\t2\ta\n3\t4\tb\n4\t7\tb\n"
REGRESSION_FIELDS = {"method": "regress", "data": DATA, "formula": "y ~ x"}
ANOVA_FIELDS = {"method": "anova", "data": DATA, "formula": "y ~ g"}
REPLAY_FIELDS = {"lesson": "pythagoras", "show": "replay", "data": DATA, "formula": "y ~ x"}
TEMPLATE = '---\ndata: data.txt\ncommand: regress\nformula: y ~ x\n---\n::: {.part ask="b1"}\nFit.\n:::\n'
GENERATING_TEMPLATE = '---\ngenerate: one-way\n---\n{{ data }}\n\n::: {.part ask="SSE"}\nFind it.\n:::\n'
MARKING_FIELDS = {"template": TEMPLATE, "data": DATA, "show": "marks", "answers": "student,b1\nAda,2\n"}
FILE_NAMES_BY_FIELD = {"template": "assignment.md"} | {
    field: f"{field}.txt" for field in ("data", "derivation", "printout", "given", "answers")
}


def get_worker_pids(server):
    children_path = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children")
    if not children_path.exists():
        pytest.skip("this system does not list a process's children")
    return set(children_path.read_text().split())


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def start_slow_request(server):
    connection = server.open_connection()
    headers = {"Content-Type": "application/json"}
    connection.request("POST", "/run/exercises", json.dumps(SLOW_EXERCISE_FIELDS), headers)
    return closing(connection)


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_server_accepts_same_origin_request(server, name):
    host = f"{name}:{server.port}"
    status, body, _ = server.send_request(
        "POST", "/run/tail", json.dumps(TAIL_FIELDS), Host=host, Origin=f"http://{host}"
    )
    assert status == 200 and "125" in json.loads(body)["html"]


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Host", "elsewhere.invalid:PORT"),
        ("Host", "localhost.elsewhere.invalid:PORT"),
        ("Host", "127.0.0.1"),
        ("Origin", "http://elsewhere.invalid"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
    ],
)
def test_server_rejects_foreign_host_and_origin(server, header, value):
    headers = {header: value.replace("PORT", str(server.port))}
    assert server.send_request("GET", "/", **headers)[0] == 403
    assert server.send_request("POST", "/run/tail", json.dumps(TAIL_FIELDS), **headers)[0] == 403


def test_server_listens_on_loopback_only(server):
    socket_table_path = Path("/proc/net/tcp")
    if not socket_table_path.exists():
        pytest.skip("this system does not list its sockets")
    rows = [line.split() for line in socket_table_path.read_text().splitlines()]
    listening_addresses = [
        row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{server.port:04X}")
    ]
    assert listening_addresses == [f"0100007F:{server.port:04X}"]


def test_server_rejects_non_json_content_type(server):
    assert (
        server.send_request("POST", "/run/tail", json.dumps(TAIL_FIELDS), **{"Content-Type": "text/plain"})[0]
        == 415
    )


def test_server_serves_only_static_files_without_caching(server):
    status, _, headers = server.send_request("GET", "/")
    assert (status, headers["Cache-Control"], headers["Set-Cookie"]) == (200, "no-store", None)
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    for path in ("/private.csv", "/../private.csv", "/static/../app.py"):
        assert server.send_request("GET", path)[0] == 404


@pytest.mark.parametrize(
    ("job", "fields"),
    [
        ("analyse", REGRESSION_FIELDS | {"data": "private.csv"}),
        ("analyse", REGRESSION_FIELDS | {"data": "-"}),
        ("analyse", REGRESSION_FIELDS | {"data_name": "private.csv", "data_content": ""}),
        ("analyse", REGRESSION_FIELDS | {"notation": "names.txt"}),
        ("preview", {"data": "private.csv"}),
        ("decode", {"document": "private.md"}),
        ("derive", {"expression": "a + a", "given": "private.md"}),
        ("derive", {"expression": "a + a", "use": "private"}),
        ("assignment", {"template": "private.md"}),
        ("assignment", {"template": TEMPLATE.replace("data.txt", "private.csv"), "data": DATA}),
        ("assignment", MARKING_FIELDS | {"answers": "private.csv"}),
        ("exercises", {"kind": "table", "show": "steps", "notation": "names.txt"}),
        ("check", {"derivation": "private.md"}),
        ("check", {"derivation": "."}),
        ("check", {"derivation": "```given\nuse private\n```\n$$ a = a $$"}),
        ("printout", {"task": "complete", "printout": "private.txt"}),
        ("printout", {"task": "audit", "printout": "private.txt"}),
        ("proofs", {"lesson": "private"}),
        ("proofs", REPLAY_FIELDS | {"data": "private.csv"}),
        ("proofs", {"lesson": "private.md"}),
    ],
)
def test_field_text_is_not_interpreted_as_path(server, server_directory, job, fields):
    initial_files = sorted(server_directory.iterdir())
    response = server.run_job(job, **fields)
    assert "70707" not in json.dumps(response) and not response.get("verdicts")
    assert response.get("field") != "" and not response.get("columns")
    assert sorted(server_directory.iterdir()) == initial_files


@pytest.mark.parametrize("body", ["", "[]", '{"x": 7}', '{"data": {"x": ["1"]}}', b"\xff"])
def test_server_requires_json_object_of_strings(server, body):
    assert "JSON object" in json.loads(server.send_request("POST", "/run/analyse", body)[1])["error"]


def test_server_rejects_oversized_request(server):
    chunked_body = iter([b" " * 1_000_000] * 14 + [b"{}"])
    for body in (b" " * 14_000_001, chunked_body):
        status, response, _ = server.send_request("POST", "/run/tail", body)
        assert status == 413 and b"10 MB" in response


@pytest.mark.parametrize(
    ("job", "fields", "field"),
    [
        ("analyse", REGRESSION_FIELDS | {"data": " "}, "data"),
        ("analyse", REGRESSION_FIELDS | {"data": DATA + "5\t1O\tb\n"}, "data"),
        ("analyse", REGRESSION_FIELDS | {"formula": "y ~ z"}, "formula"),
        ("analyse", REGRESSION_FIELDS | {"formula": "y ~ x +"}, "formula"),
        ("analyse", REGRESSION_FIELDS | {"alpha": "5"}, "alpha"),
        ("analyse", REGRESSION_FIELDS | {"digits": "many"}, "digits"),
        ("analyse", REGRESSION_FIELDS | {"test": "x = 1", "predict": "z=1", "diagnostics": "on"}, "predict"),
        ("analyse", REGRESSION_FIELDS | {"compare": "y ~ z", "predict": "x=1"}, "compare"),
        ("analyse", ANOVA_FIELDS | {"pairs": "lsd", "contrast": "a - q"}, "contrast"),
        ("analyse", ANOVA_FIELDS | {"method": "variance", "null": "-1"}, "null"),
        ("analyse", ANOVA_FIELDS | {"method": "variance", "formula": "y ~ g + I(x)"}, "formula"),
        ("proofs", REPLAY_FIELDS | {"formula": "y ~ z"}, "formula"),
        ("proofs", REPLAY_FIELDS | {"data": DATA + "5\t1O\tb\n"}, "data"),
        ("analyse", REGRESSION_FIELDS | {"steps": "on", "only": "absent"}, "only"),
        ("analyse", REGRESSION_FIELDS | {"data_name": "large.csv"}, "data"),
        ("analyse", REGRESSION_FIELDS | {"weights": "1/z"}, "weights"),
        ("analyse", ANOVA_FIELDS | {"pairs": "dunnett", "control": "q"}, "control"),
        ("analyse", {"method": "ttest", "layout": "statistics", "n": "9", "mean": "x", "sd": "3"}, "mean"),
        ("power", {"model": "paired", "givens": "sd = 5"}, "givens"),
        ("assignment", {"template": TEMPLATE}, "data"),
        ("assignment", MARKING_FIELDS | {"answers": "name,b1\nAda,2\n"}, "answers"),
        ("assignment", MARKING_FIELDS | {"template": TEMPLATE.replace("b1", "b9")}, "template"),
        ("assignment", MARKING_FIELDS | {"template": GENERATING_TEMPLATE, "default_seed": "5"}, "seed"),
        ("solve", {"model": "one-way", "givens": "SST 460"}, "givens"),
        ("solve", {"model": "one-way", "givens": "SST = 4 60"}, "givens"),
        ("tail", TAIL_FIELDS | {"distribution": "F(2)"}, "distribution"),
        ("tail", TAIL_FIELDS | {"command": "critical", "area": "5"}, "area"),
        ("exercises", {"kind": "regression", "x_range": "1"}, "x_range"),
        ("exercises", {"kind": "one-way", "range": "1..5", "count": "200"}, "count"),
    ],
)
def test_error_response_identifies_field(server, job, fields, field):
    assert server.run_job(job, **fields)["field"] == field


@pytest.mark.parametrize(
    ("job", "fields"),
    [
        (
            "analyse",
            REGRESSION_FIELDS | {"steps": "on", "predict": "x=2.5", "alpha": "0.1", "notation": "ssreg"},
        ),
        ("analyse", ANOVA_FIELDS | {"pairs": "tukey", "welch": "on", "contrast": "-a + b", "digits": "3"}),
        ("analyse", {"method": "anova", "layout": "wide", "data": "A,B\n1,4\n2,6\n3,\n"}),
        ("solve", {"model": "one-way", "givens": "means = 62, 66, 52\nn_per_group=5, MSE = 85/3"}),
        ("tail", {"command": "critical", "distribution": "t(12)", "area": "0.025"}),
        ("tail", {"command": "tail", "distribution": "z", "x": "-1.96"}),
        (
            "exercises",
            {"kind": "blocks", "story": 'Each "go" costs $5.', "show": "key", "range": "-9..40", "seed": "1"},
        ),
        ("exercises", {"kind": "table", "model": "regression", "show": "steps", "seed": "1"}),
        ("proofs", {"lesson": "pythagoras", "drop": "intercept"}),
        ("proofs", REPLAY_FIELDS),
        ("proofs", {"lesson": "pythagoras", "show": "handout"}),
        ("proofs", {"lesson": "pythagoras", "show": "key"}),
        ("analyse", ANOVA_FIELDS | {"method": "variance", "null": "2", "steps": "on"}),
        ("check", {"derivation": "```given\na : real\n```\n$$ a + a = 2 a = a $$"}),
        *(
            ("check", {"derivation": "```given\na : real\n```\n$$ a (a + 1) = a^2 + a $$", "show": view})
            for view in ("verbose", "steps", "givens", "handout", "key")
        ),
        ("analyse", REGRESSION_FIELDS | {"weights": "1/x", "predict": "x=1\nx=2", "family": "bonferroni"}),
        ("analyse", REGRESSION_FIELDS | {"steps": "on", "only": "SSE", "title": "Key", "exact": "on"}),
        ("analyse", ANOVA_FIELDS | {"random": "g"}),
        ("analyse", ANOVA_FIELDS | {"bartlett": "on"}),
        ("analyse", REGRESSION_FIELDS | {"exclude": "2"}),
        ("analyse", ANOVA_FIELDS | {"method": "ttest", "samples": "pooled", "alternative": "less"}),
        ("analyse", {"method": "ttest", "layout": "statistics", "n": "9", "mean": "-2", "sd": "3"}),
        ("analyse", ANOVA_FIELDS | {"method": "estimable", "formula": "~ g", "function": "g[a]\nmu + g[a]"}),
        ("power", {"model": "paired", "givens": "sd = 5\nn = 20\ndifference = 2", "alternative": "greater"}),
        ("derive", {"expression": "-E[b]", "use": "linear-model"}),
        (
            "derive",
            {"expression": "Var(c'b)", "use": "linear-model", "given": "c : vector(p)", "show": "key"},
        ),
        ("assignment", {"template": TEMPLATE, "data": DATA, "show": "scheme"}),
        ("assignment", {"template": GENERATING_TEMPLATE, "default_seed": "5", "count": "2"}),
        ("assignment", MARKING_FIELDS),
        ("printout", {"task": "complete", "printout": "Source df SS MS F\nA 2 8 ? ?\nError 3 6 ?\n"}),
        ("printout", {"task": "audit", "printout": "Source df SS MS F\nA 2 8.0 4.0 9.0\nError 3 6.0 2.0\n"}),
    ],
)
def test_displayed_command_reproduces_result(server, job, fields, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for field, name in FILE_NAMES_BY_FIELD.items():
        Path(name).write_text(fields.get(field, ""))
    _, *arguments = shlex.split(server.run_job(job, **fields)["commands"]["Command"])
    downloaded = base64.b64decode(server.run_job(job, **fields, format="text")["content"]).decode()
    assert CliRunner().invoke(exactstat, arguments).stdout.split() == downloaded.split()


def test_template_seed_takes_precedence_over_default_seed(server):
    template = GENERATING_TEMPLATE.replace("generate", "seed: 7\ngenerate")
    response = server.run_job("assignment", template=template, default_seed="5")
    assert response["commands"] == {"Command": "exactstat exercise assignment.md --seed 7"}


def test_slow_request_is_nonblocking_and_cancelled_on_disconnect(server):
    with start_slow_request(server) as slow_connection:
        assert "125" in server.run_job("tail", **TAIL_FIELDS)["html"]
        assert not select.select([slow_connection.sock], [], [], 0)[0]
        worker_pids = get_worker_pids(server)
    wait_until(lambda: len(worker_pids - get_worker_pids(server)) == 1)


def test_worker_is_killed_on_timeout(tmp_path):
    with start_server(tmp_path, "--time-limit", "1") as limited_server:
        assert "limit of 1 s" in limited_server.run_job("exercises", **SLOW_EXERCISE_FIELDS)["error"]
        assert len(get_worker_pids(limited_server)) == SPARE_WORKER_COUNT


def test_worker_is_killed_at_memory_limit(tmp_path):
    with start_server(tmp_path, "--memory-limit", "50") as limited_server:
        assert "limit of 50 MB" in limited_server.run_job("exercises", **SLOW_EXERCISE_FIELDS)["error"]
        assert len(get_worker_pids(limited_server)) == SPARE_WORKER_COUNT


def test_sigint_exits_cleanly_and_kills_workers(tmp_path, capfd):
    with start_server(tmp_path) as interrupted_server:
        slow_connection = start_slow_request(interrupted_server)
        interrupted_server.run_job("tail", **TAIL_FIELDS)
        wait_until(lambda: len(get_worker_pids(interrupted_server)) == 2 + SPARE_WORKER_COUNT)
        worker_pids = get_worker_pids(interrupted_server)
    with slow_connection as connection:
        assert b"stopped" in connection.getresponse().read()
    assert (interrupted_server.process.returncode, capfd.readouterr().err) == (0, "")
    assert not any(Path(f"/proc/{pid}").exists() for pid in worker_pids)


def test_serve_reports_port_in_use(server):
    command = [*COMMAND, "serve", "--no-browser", "--port", str(server.port)]
    process = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert process.returncode == 2 and "--port" in process.stderr

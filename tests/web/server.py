"""Run `exactstat serve` on a free loopback port, and send HTTP requests to it."""

import json
import re
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection

from tests.render.programs import require_dependencies

COMMAND = [sys.executable, "-P", "-c", "from exactstat.cli.main import main; main()"]

# This request takes almost a minute.
SLOW_EXERCISE_FIELDS = {
    "kind": "one-way",
    "count": "2000",
    "size": "66",
    "conclusion": "retain",
    "show": "steps",
}


@dataclass
class RunningServer:
    process: subprocess.Popen
    port: int

    def open_connection(self):
        return HTTPConnection("127.0.0.1", self.port, timeout=60)

    def send_request(self, method, path, body=None, **headers):
        with closing(self.open_connection()) as connection:
            connection.request(method, path, body, {"Content-Type": "application/json"} | headers)
            response = connection.getresponse()
            return response.status, response.read(), response.headers

    def run_job(self, job, **fields):
        return json.loads(self.send_request("POST", f"/run/{job}", json.dumps(fields))[1])


@contextmanager
def start_server(server_directory, *options):
    require_dependencies("psutil", "starlette", "uvicorn")
    command = [*COMMAND, "serve", "--port", "0", "--no-browser", *options]
    with subprocess.Popen(command, cwd=server_directory, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield RunningServer(process, int(re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())[1]))
        finally:
            process.send_signal(signal.SIGINT if sys.platform != "win32" else signal.SIGTERM)
            try:
                process.wait(15)
            finally:
                process.kill()

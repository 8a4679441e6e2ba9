"""Run pandoc on a JSON syntax tree, in which user text needs no escaping."""

import json
import re
import shutil
import subprocess
from typing import Any

from exactstat.errors import InputError

API_VERSION = [1, 23]
# pandoc reports an equation that it leaves as raw TeX only by a warning, which then gives this exit status.
WARNING_STATUS = 3
INSTALLATION_HINT = "Install it from https://pandoc.org/installing.html, or write .html or .tex instead."

type PandocNode = dict[str, Any]


def make_node(kind: str, content: Any = None) -> PandocNode:
    return {"t": kind} if content is None else {"t": kind, "c": content}


def convert_to_docx(blocks: list[PandocNode]) -> bytes:
    if (executable := shutil.which("pandoc")) is None:
        raise InputError(f"Writing Word needs pandoc 3, which is not on the PATH. {INSTALLATION_HINT}")
    tree = {"pandoc-api-version": API_VERSION, "meta": {}, "blocks": blocks}
    command = [executable, "--from=json", "--to=docx", "--output=-", "--fail-if-warnings"]
    process = subprocess.run(command, input=json.dumps(tree).encode(), capture_output=True, check=False)
    if process.returncode:
        version_output = subprocess.run(
            [executable, "--version"], capture_output=True, text=True, check=False
        ).stdout
        version = match[0] if (match := re.search(r"\d+(\.\d+)+", version_output)) else "unknown"
        message = process.stderr.decode(errors="replace").strip().split("\n")[0]
        if process.returncode == WARNING_STATUS:
            raise InputError(
                f"pandoc {version} cannot write this document correctly ({message}). {INSTALLATION_HINT}"
            )
        raise InputError(
            f"Writing Word needs pandoc 3, and version {version} failed ({message}). {INSTALLATION_HINT}"
        )
    return process.stdout

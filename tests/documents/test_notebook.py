import json

import pytest

from exactstat.documents.model import CodeBlock, RawBlock
from exactstat.documents.parser import parse_document
from exactstat.errors import InputError
from tests.documents.summaries import get_blocks, get_displays

CELLS = [
    {"cell_type": "markdown", "source": ["$\\def\\x{a}$ 😀 é\r\n", "$$\\x\n", '= \\beta " + Q$$']},
    {
        "cell_type": "code",
        "source": "print('$$b$$')",
        "outputs": [{"text": ["\x1b[1mF\x1b[0m 2\n"]}, {"data": {"text/html": "<table></table>"}}],
    },
    {"cell_type": "code", "source": "%%latex\n\\[c\\]", "outputs": []},
]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_locate_maps_to_raw_json(indent, ensure_ascii):
    text = json.dumps({"cells": CELLS}, indent=indent, ensure_ascii=ensure_ascii)
    math = next(parse_document(text, "notes.ipynb").iterate_math())
    line, column = math.map_location(math.span.start.advance_past(math.text[: math.text.index("Q")]))
    assert text.split("\n")[line - 1][column - 1] == "Q"
    assert (math.span.cell, math.macros[r"\x"].body) == (1, "a")


def test_cells_and_outputs():
    notebook = {"cells": CELLS, "metadata": {"kernelspec": {"language": "R"}}}
    document = parse_document(json.dumps(notebook), "notes.ipynb")
    assert get_displays(document) == ['\\x = \\beta " + Q', "c"]
    assert [(code.text, code.language, code.is_output) for code in get_blocks(document, CodeBlock)] == [
        ("print('$$b$$')", "r", False),
        ("F 2\n", "", True),
    ]
    assert [(table.format, table.span.cell) for table in get_blocks(document, RawBlock)] == [("html", 2)]


@pytest.mark.parametrize("text", ["", '{"cells": [', "[]", '{"cells": 3}'])
def test_invalid_notebook_raises_input_error(text):
    with pytest.raises(InputError, match=r"notes\.ipynb is not a"):
        parse_document(text, "notes.ipynb")

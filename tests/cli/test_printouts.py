import json

import pytest
from click.testing import CliRunner

from exactstat.cli.main import exactstat
from tests.render import programs

TABLE_TEMPLATE = """| Source | df | SS | MS | F |
|-|-|-|-|-|
| A | 2 | 520 | 260 | {f} |
| Error | 12 | 340 | 28.33 | |
"""


def invoke_cli(*arguments, **options):
    return CliRunner().invoke(exactstat, list(map(str, arguments)), catch_exceptions=False, **options)


@pytest.mark.parametrize(
    ("command", "text", "status"),
    [
        ("audit", TABLE_TEMPLATE.format(f="9.18"), 0),
        ("audit", TABLE_TEMPLATE.format(f="8.19"), 1),
        ("audit", "No numbers here.", 3),
        ("audit", "%PDF-1.7", 2),
        ("complete", TABLE_TEMPLATE.format(f="?"), 0),
        ("complete", TABLE_TEMPLATE.format(f="?").replace("260", "620"), 1),
        ("complete", TABLE_TEMPLATE.format(f="9.18"), 3),
    ],
)
def test_audit_and_complete_exit_status_matches_outcome(command, text, status):
    assert invoke_cli(command, "-", input=text).exit_code == status


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_audit_reads_windows_encodings_and_crlf(tmp_path, encoding):
    path = tmp_path / "notes.txt"
    path.write_bytes("Résumé\r\n\r\nMSE = 340 ÷ 12 = 23.83\r\n".encode(encoding))
    (finding,) = json.loads(invoke_cli("audit", path, "--format", "json").stdout)["findings"]
    assert (finding["line"], finding["printed"], finding["expected"]["exact"]) == (3, "23.83", "85/3")


def test_output_does_not_overwrite_input(tmp_path):
    path = tmp_path / "table.md"
    path.write_text(TABLE_TEMPLATE.format(f="?"))
    assert invoke_cli("complete", path, "-o", path).exit_code == 2
    assert "?" in path.read_text()


def test_audit_reads_word_tables_equations_and_prose(tmp_path):
    programs.require_dependencies("pandoc")
    notes = (
        TABLE_TEMPLATE.format(f="8.19")
        + "\n$$s = \\sqrt{\\frac{340}{12.0}} = 5.82$$\n\n*F*(2, 12) = 9.18, *p* < .001\n"
    )
    programs.run_program(
        "pandoc", "--from=markdown", "-o", "notes.docx", directory=tmp_path, stdin=notes.encode()
    )
    findings = json.loads(invoke_cli("audit", tmp_path / "notes.docx", "--format", "json").stdout)["findings"]
    assert [finding["printed"] for finding in findings] == ["8.19", "5.82", "<.001"]


def test_word_input_without_pandoc_reports_missing_program(tmp_path, monkeypatch):
    (tmp_path / "notes.docx").write_bytes(b"PK\3\4")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs pandoc" in invoke_cli("audit", tmp_path / "notes.docx").stderr

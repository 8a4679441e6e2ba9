import io
import sys

import pytest

from exactstat.data.text import decode_table, decode_text, read_text
from exactstat.errors import InputError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(encoding, end):
    text = "Größe;Preis in €\n1;2,5\n"
    assert decode_text(text.replace("\n", end).encode(encoding)) == text


def test_encoding_detection_reads_late_accent():
    text = "a,1\n" * 100_000 + "é,2\n"
    assert decode_text(text.encode("cp1252")) == text


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("é\r\n".encode())))
    assert read_text("-") == "é\n"


def test_unreadable_file_is_rejected(tmp_path):
    (tmp_path / "picture").write_bytes(bytes(range(256)) * 4)
    for name, cause in [
        ("absent", "no file"),
        (".", "directory"),
        ("picture", "not text"),
        ("x" * 999, "cannot"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_text(tmp_path / name)


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [
        ("Łódź Poznań Wrocław", "cp1250"),
        ("Plzeň České průměr", "cp1250"),
        ("Москва Киев", "cp1251"),
        ("Αθήνα Πάτρα", "cp1253"),
        ("Größe Müller", "cp1252"),
        ("Niño Café", "cp1252"),
        ("Łódź Москва", "utf-8"),
        ("Łódź Москва", "utf-16"),
    ],
)
def test_table_labels_keep_their_letters(labels, encoding):
    text = "g,y\n" + "".join(f"{label},1\n" for label in labels.split())
    assert decode_table(text.encode(encoding), "d.csv", None) == text


def test_ambiguous_code_page_requires_encoding_option():
    text = "g,y\nPlzeň,4\n"
    with pytest.raises(InputError, match=r"line 2.*--encoding cp1252.*--encoding cp1250"):
        decode_table(text.encode("cp1250"), "d.csv", None)
    assert decode_table(text.encode("cp1250"), "d.csv", "cp1250") == text

"""`strict` uses the given blocks and nothing else."""

import pytest

import exactstat as es
from tests.proofs.support import build_document

UNANNOTATED = "The model is $y = X\\beta + \\epsilon$.\n$$ H X = X $$\n"


@pytest.mark.parametrize(
    ("text", "inferred", "strict"),
    [
        (UNANNOTATED, ["proved"], ["unread"]),
        (
            build_document("a, b : real", "c = a + b", "c - b = a"),
            ["definition", "proved"],
            ["unread", "unread"],
        ),
        (build_document("a : real", "a + b = b + a"), ["proved"], ["unread"]),
        (build_document("a, b : real") + "\nSuppose $a = 0$.\n$$ a b = 0 $$", ["proved"], ["refuted"]),
        (build_document("a : real", "a + a = 2 a = 3 a"), ["proved", "refuted"], ["proved", "refuted"]),
        ("$$ 2 / 3 = 0.67 $$", ["rounded"], ["rounded"]),
    ],
    ids=["convention", "definition", "undeclared symbol", "supposition", "given symbols", "calculation"],
)
def test_strict_infers_nothing(text, inferred, strict):
    assert [step.verdict for step in es.check(text=text).steps] == inferred
    assert [step.verdict for step in es.check(text=text, strict=True).steps] == strict


@pytest.mark.parametrize(("is_strict", "expected"), [(False, 2), (True, 1)])
def test_strict_skips_files_without_given_block(tmp_path, is_strict, expected):
    (tmp_path / "given.md").write_text(build_document("a : real", "a + a = 2 a"), encoding="utf-8")
    (tmp_path / "unannotated.md").write_text(UNANNOTATED, encoding="utf-8")
    result = es.check(tmp_path, strict=is_strict)
    assert (result.verdict, len(result.files)) == ("proved", expected)

"""Files and standard input to bytes, and bytes to text."""

import codecs
import os
import sys

lazy import chardet

from exactstat.arithmetic.parsing import quote_text
from exactstat.errors import InputError
from exactstat.inputs import record_inputs
from exactstat.newlines import normalize_newlines

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
CODE_PAGES = ("cp1250", "cp1251", "cp1253", "cp1254", "gb18030", "cp932", "cp949")

# A few Western labels often score slightly higher in another code page. These bound the ratio of the two
# scores between which the user must choose.
AMBIGUOUS_RATIO = 1.25
CERTAIN_RATIO = 2.5


def source_name(path: str | os.PathLike[str]) -> str:
    """Return the name of `path` in messages."""
    return "standard input" if path == "-" else os.fspath(path)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """Read the file at `path`, or standard input for `-`."""
    if path == "-":
        return sys.stdin.buffer.read()
    name = os.fspath(path)
    try:
        with open(os.path.expanduser(name), "rb") as file:
            record_inputs(name)
            return file.read()
    except FileNotFoundError:
        raise InputError(f"There is no file {name!r}. Check its name and its directory.") from None
    except IsADirectoryError:
        raise InputError(f"{name!r} is a directory. Name a file in it.") from None
    except OSError as error:
        raise InputError(f"{name[:200]!r} cannot be read: {error.strerror}.") from None


def decode_text(content: bytes, name: str = "The file") -> str:
    """Decode UTF-8, UTF-16 or cp1252 `content`, and end every line with a line feed."""
    encoding = chardet.detect(content, include_encodings=ENCODINGS, max_bytes=len(content) + 1)["encoding"]
    return _decode_as(content, encoding, f"{name} is not text in UTF-8, UTF-16 or cp1252. Save it as UTF-8.")


def decode_table(content: bytes, name: str, encoding: str | None) -> str:
    """Decode a data file as `encoding`. If that is None, the labels may also be in another code page."""
    if encoding is not None:
        try:
            return _decode_as(content, encoding, f"{name} is not text in {encoding}. Correct --encoding.")
        except LookupError:
            raise InputError(
                f"--encoding {encoding!r} is unknown. Give one such as utf-8 or cp1250."
            ) from None

    results = chardet.detect_all(
        content, ignore_threshold=True, include_encodings=ENCODINGS + CODE_PAGES, max_bytes=len(content) + 1
    )
    scores = {
        codecs.lookup(result["encoding"]).name: result["confidence"]
        for result in results
        if result["encoding"]
    }
    encoding = next(iter(scores), None)
    if encoding in CODE_PAGES and scores[encoding] < CERTAIN_RATIO * scores.get("cp1252", 0):
        if scores[encoding] > AMBIGUOUS_RATIO * scores["cp1252"]:
            _reject_ambiguous_text(content, name, encoding)
        encoding = "cp1252"
    return _decode_as(
        content, encoding, f"{name} is not text in a known encoding. Specify it with --encoding."
    )


def _reject_ambiguous_text(content: bytes, name: str, encoding: str) -> None:
    for number, line in enumerate(content.splitlines(), 1):
        if not line.isascii() and (western := line.decode("cp1252")) != (other := line.decode(encoding)):
            raise InputError(
                f"In {name}, line {number} is {quote_text(western)} with --encoding cp1252, "
                f"and {quote_text(other)} with --encoding {encoding}. Specify which."
            )


def _decode_as(content: bytes, encoding: str | None, error_message: str) -> str:
    try:
        text = content.decode(encoding).removeprefix("\ufeff") if encoding else None
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        raise InputError(error_message)
    return normalize_newlines(text)


def read_text(path: str | os.PathLike[str]) -> str:
    """Read and decode the file at `path`, or standard input for `-`."""
    return decode_text(read_bytes(path), source_name(path))

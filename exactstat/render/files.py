"""Infer the output format from a file extension, and write files atomically."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from exactstat.errors import InputError
from exactstat.inputs import reject_input_overwrite

_FORMAT_BY_EXTENSION = {
    ".txt": "text",
    ".md": "markdown",
    ".markdown": "markdown",
    ".qmd": "markdown",
    ".tex": "latex",
    ".html": "html",
    ".htm": "html",
    ".pdf": "pdf",
    ".docx": "docx",
    ".json": "json",
    ".xml": "xml",
    ".zip": "qti",
}


def _get_extension(path: str | os.PathLike[str]) -> str:
    return os.path.splitext(path)[1].lower()


def has_format_extension(path: str | os.PathLike[str], format: str) -> bool:
    return _FORMAT_BY_EXTENSION.get(_get_extension(path)) == format


def infer_format(path: str | os.PathLike[str]) -> str:
    if (extension := _get_extension(path)) not in _FORMAT_BY_EXTENSION:
        raise InputError(
            f"Cannot infer the output format from the file name {os.fspath(path)}. "
            "Use the extension .txt, .md, .tex, .html, .json, .pdf or .docx."
        )
    return _FORMAT_BY_EXTENSION[extension]


def write_atomically(path: str | os.PathLike[str], content: bytes, input_paths: Iterable[str] = ()) -> None:
    """Write `content` to a temporary file, then rename it to `path`.

    Symbolic links are followed, and the permissions of an existing file are preserved.
    """
    target = os.path.expanduser(path)
    try:
        if os.path.exists(target) and not (os.path.isfile(target) and os.access(target, os.W_OK)):
            # A pipe or a device must not be replaced. A directory or a read-only file raises OSError.
            with open(target, "wb") as stream:
                stream.write(content)
        else:
            reject_input_overwrite(target, input_paths)
            _replace_file(os.path.realpath(target), content)
    except FileNotFoundError:
        directory = os.path.dirname(target)
        raise InputError(f"Cannot write {target}: directory {directory} does not exist.") from None
    except OSError as error:
        reason = (error.strerror or str(error)).lower()
        raise InputError(f"Cannot write {target}: {reason}. Choose another path.") from None


def _replace_file(target: str, content: bytes) -> None:
    temporary_path = os.path.join(os.path.dirname(target), f".exactstat-{os.urandom(6).hex()}.part")
    try:
        with open(temporary_path, "xb") as stream:
            with suppress(FileNotFoundError):
                os.chmod(temporary_path, stat.S_IMODE(os.stat(target).st_mode))
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(temporary_path, target)
    finally:
        with suppress(FileNotFoundError):
            os.remove(temporary_path)

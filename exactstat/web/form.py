"""The string fields of a request, and errors attributed to a field."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from exactstat.data.table import Upload
from exactstat.errors import InputError, format_list, suggest_choices

MAX_FILE_NAME_LENGTH = 100


class FieldError(InputError):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@contextmanager
def attribute_errors_to(field: str) -> Iterator[None]:
    """Convert an InputError in the block to a FieldError for `field`. A FieldError passes unchanged."""
    try:
        yield
    except FieldError:
        raise
    except InputError as error:
        raise FieldError(field, str(error)) from None


class RequestForm:
    def __init__(self, fields: Mapping[str, str]) -> None:
        self._fields = fields

    def get_text(self, name: str) -> str:
        return self._fields.get(name, "").strip()

    def require_text(self, name: str, hint: str) -> str:
        if not self.get_text(name):
            raise FieldError(name, f"This field is required. {hint}")
        return self.get_text(name)

    def get_choice(self, name: str, choices: Iterable[str], default: str | None = None) -> str:
        """Return the field `name`, restricted to `choices` so that it cannot be a file path."""
        value, choices = self.get_text(name), list(choices)
        if not value and default is not None:
            return default
        if value not in choices:
            raise FieldError(name, f"Invalid {name} {value[:40]!r}. {suggest_choices(value[:40], choices)}")
        return value

    def get_nonempty(self, *names: str) -> dict[str, str]:
        return {name: self.get_text(name) for name in names if self.get_text(name)}

    def get_lists(self, *names: str) -> dict[str, list[str]]:
        """Return the non-blank lines of each of `names`, for options that may be repeated."""
        return {
            name: [line.strip() for line in text.splitlines() if line.strip()]
            for name, text in self.get_nonempty(*names).items()
        }

    def get_flags(self, *names: str) -> dict[str, bool]:
        return {name: True for name in names if self.get_text(name)}

    def get_upload(self, name: str, default_file_name: str, hint: str) -> Upload:
        """Return the one file uploaded to the field `name`, or else its text as `default_file_name`."""
        uploads = self.get_uploads(name, default_file_name)
        if len(uploads) != 1:
            raise FieldError(name, "Choose one file." if uploads else f"This field is required. {hint}")
        return uploads[0]

    def get_uploads(self, name: str, default_file_name: str) -> list[Upload]:
        """Return the files in `NAME_name` and `NAME_content`, which have a line for each, or else the text of
        the field `name`. A file name is never opened.
        """
        if not (names_text := self.get_text(f"{name}_name")):
            # The byte-order mark makes the encoding unambiguous.
            content = self._fields.get(name, "").encode("utf-8-sig", errors="replace")
            return [Upload(default_file_name, content)] if self.get_text(name) else []
        file_names = [re.split(r"[/\\]", path)[-1][-MAX_FILE_NAME_LENGTH:] for path in names_text.split("\n")]
        try:
            contents = self._fields[f"{name}_content"].split("\n")
            return [
                Upload(file_name, base64.b64decode(content, validate=True))
                for file_name, content in zip(file_names, contents, strict=True)
            ]
        except KeyError, ValueError:
            raise FieldError(
                name, f"The page no longer holds {format_list(file_names)}. Choose the file again."
            ) from None

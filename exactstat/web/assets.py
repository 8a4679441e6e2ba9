"""Load the files that the server sends unchanged for every request."""

import re
from dataclasses import dataclass
from importlib.resources import files

from exactstat.render.formats.html import build_stylesheet

_STATIC_DIRECTORY = files("exactstat.web") / "static"
_INCLUDE_COMMENT = re.compile(r"<!-- include ([a-z-]+) -->")


@dataclass(frozen=True)
class StaticAsset:
    media_type: str
    content: str


def load_assets() -> dict[str, StaticAsset]:
    """Return every asset by URL path, so that no path from a request reaches the file system."""
    notes_stylesheet = files("exactstat.render.formats") / "notes.css"
    assets = {
        "/": StaticAsset("text/html", _expand_includes("index.html")),
        "/document.css": StaticAsset(
            "text/css", build_stylesheet("<math>") + notes_stylesheet.read_text("utf-8")
        ),
        "/page.css": StaticAsset("text/css", (_STATIC_DIRECTORY / "page.css").read_text("utf-8")),
    }
    return assets | {
        f"/{directory}/{file.name}": StaticAsset("text/javascript", file.read_text("utf-8"))
        for directory in ("scripts", "vendor")
        for file in (_STATIC_DIRECTORY / directory).iterdir()
        if file.name.endswith(".js")
    }


def _expand_includes(path: str) -> str:
    """Return the HTML at `path`, with each `<!-- include NAME -->` replaced by `forms/NAME.html`."""
    text = _STATIC_DIRECTORY.joinpath(path).read_text("utf-8")
    return _INCLUDE_COMMENT.sub(lambda match: _expand_includes(f"forms/{match[1]}.html"), text)

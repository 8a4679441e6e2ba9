"""Line ending normalisation, shared by every reader of text."""


def normalize_newlines(text: str) -> str:
    """Replace each CRLF and each lone CR in `text` with LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

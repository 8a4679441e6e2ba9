import io
import sys
import threading

import pytest

from exactstat.cli import progress as module
from exactstat.cli.progress import show_spinner


class FakeStream(io.StringIO):
    def __init__(self, is_terminal):
        super().__init__()
        self.is_terminal = is_terminal
        self.write_event = threading.Event()

    def isatty(self):
        return self.is_terminal

    def write(self, text):
        self.write_event.set()
        return super().write(text)


def test_spinner_is_shown_and_cleared_after_exception(monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream := FakeStream(is_terminal=True))
    monkeypatch.setattr(module, "SPINNER_DELAY_SECONDS", 0)
    with pytest.raises(KeyError), show_spinner("Reading big.csv"):
        stream.write_event.wait(10)
        raise KeyError
    *_, last_frame, blank_frame, remainder = stream.getvalue().split("\r")
    assert "Reading big.csv" in last_frame
    assert (blank_frame, remainder) == (" " * len(last_frame), "")


@pytest.mark.parametrize(("is_terminal", "delay_seconds"), [(True, 60), (False, 0)])
def test_spinner_is_hidden_before_delay_and_without_terminal(monkeypatch, is_terminal, delay_seconds):
    monkeypatch.setattr(sys, "stderr", stream := FakeStream(is_terminal))
    monkeypatch.setattr(module, "SPINNER_DELAY_SECONDS", delay_seconds)
    with show_spinner("Reading"):
        stream.write_event.wait(0.05)
    assert stream.getvalue() == ""


def test_spinner_is_hidden_while_input_is_typed(monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream := FakeStream(is_terminal=True))
    monkeypatch.setattr(sys, "stdin", FakeStream(is_terminal=True))
    monkeypatch.setattr(module, "SPINNER_DELAY_SECONDS", 0)
    with show_spinner("Reading", "-"):
        stream.write_event.wait(0.05)
    assert stream.getvalue() == ""

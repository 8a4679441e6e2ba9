import shutil

import pytest

from tests.render.programs import require_dependencies
from tests.web.browser import BrowserTab
from tests.web.server import start_server

CHROMIUM_FLAGS = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
)
TIMEOUT_MILLISECONDS = 30_000


@pytest.fixture(scope="session")
def server_directory(tmp_path_factory):
    """The server's working directory, with files that no request may read."""
    directory = tmp_path_factory.mktemp("served")
    (directory / "private.csv").write_text("x,y\n1,70707\n2,70708\n3,70710\n")
    (directory / "private.md").write_text("```given\na : real\n```\n$$ a + 70707 = 70707 + a $$\n")
    (directory / "private.txt").write_text("Source df SS MS F\nA 2 70707 ? ?\nError 3 6 ?\n")
    (directory / "names.txt").write_text("SSE = Leaked70707\n")
    (directory / "numpy.py").write_text(
        "raise SystemExit('a module in the working directory was imported')\n"
    )
    return directory


@pytest.fixture(scope="session")
def server(server_directory):
    with start_server(server_directory) as running_server:
        yield running_server


@pytest.fixture(scope="module")
def browser():
    """Playwright allows one instance at a time, and the font test starts its own."""
    require_dependencies("playwright", "chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS.split()
        )


@pytest.fixture
def tab(browser, server):
    """Yield a tab. Fail on a script error, a policy violation, an external request or persistent storage."""
    url, errors = f"http://127.0.0.1:{server.port}/", []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(TIMEOUT_MILLISECONDS)
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith((url, "blob:")) or errors.append(request.url)
        )
        yield BrowserTab(page, url)
        assert not errors
        assert context.storage_state() == {"cookies": [], "origins": []}

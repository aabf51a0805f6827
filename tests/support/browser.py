"""The system's Chromium on the served page. With STUDIO_SCREENS set to a folder, it keeps pictures there."""

import contextlib
import os
import shutil
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_MILLIS = 60_000
_SIZES = {"desktop": {"width": 1366, "height": 768}, "phone": {"width": 360, "height": 740}}
_FLAWS = """() => {
  const shown = [...document.querySelectorAll("input, textarea, select, button, a, summary")]
    .filter((one) => one.checkVisibility());
  const nameless = shown.filter((one) => !(one.ariaLabel || (one.labels?.[0] ?? one).textContent.trim()));
  const ids = [...document.querySelectorAll("[id]")].map((one) => one.id);
  const { scrollWidth, clientWidth } = document.documentElement;
  return [
    ...nameless.map((one) => `${one.outerHTML} has no name`),
    ...ids.filter((id, at) => ids.indexOf(id) !== at).map((id) => `${id} is there twice`),
    ...(scrollWidth > clientWidth ? ["the page scrolls sideways"] : []),
  ];
}"""


@contextlib.contextmanager
def chromium():
    """Without one on PATH, as on Windows and macOS, it is the installed Chrome."""
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    expect.set_options(timeout=_MILLIS)
    with sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=path, channel=None if path else "chrome", args=["--disable-gpu"]
        )


@contextlib.contextmanager
def visit(browser, served, fragment=None):
    """Fails afterwards on an error of a script, a breach of the policy, or a request to anywhere else."""
    trouble = []

    def note_message(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            trouble.append(message.text)

    def note_request(request):
        if not request.url.removeprefix("blob:").startswith(served.url) or served.token in request.url:
            trouble.append(request.url)

    with browser.new_context(viewport=_SIZES["phone"], reduced_motion="reduce") as context:
        context.set_default_timeout(_MILLIS)
        page = context.new_page()
        page.on("pageerror", lambda error: trouble.append(error.stack))
        page.on("console", note_message)
        page.on("request", note_request)
        try:
            page.goto(f"{served.url}/{f'#token={served.token}' if fragment is None else fragment}")
            yield page
        finally:
            assert not trouble, trouble


def look(page, name):
    """The tests use a phone's screen, which is the harder to fit and the quicker to draw."""
    folder = os.environ.get("STUDIO_SCREENS")
    for word in _SIZES if folder else ["phone"]:
        page.set_viewport_size(_SIZES[word])
        assert not (found := page.evaluate(_FLAWS)), f"{name}, {word}: {found}"
        for shade in ("dark", "light") if folder else ():
            page.emulate_media(color_scheme=shade)
            page.screenshot(path=Path(folder, f"page-{name}-{shade}-{word}.png"), full_page=True)

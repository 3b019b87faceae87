"""Chromium and Firefox behind the few things that a reader does. Each takes real pointer, touch and key events."""

import gc
import os
import shutil
import warnings
from contextlib import contextmanager

import pytest
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from playwright.sync_api import sync_playwright

HEIGHT = 900


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if not found and not os.environ.get("CI"):
        pytest.skip(f"{names[0]} is not installed")
    assert found
    return found


class Tab:
    def each(self, selector, expression):
        """A JavaScript expression of `it`, for each element."""
        return self.run(f"[...document.querySelectorAll(arguments[0])].map((it) => {expression})", selector)

    def one(self, selector, expression):
        return self.each(selector, expression)[0]

    def texts(self, selector):
        """Of the elements that can be seen."""
        texts = self.each(selector, "it.checkVisibility({visibilityProperty: true}) ? it.innerText : null")
        return [" ".join(text.split()) for text in texts if text is not None]

    def box(self, selector):
        return self.one(selector, "it.getBoundingClientRect().toJSON()")

    def centre(self, selector):
        """After scrolling to it."""
        self.run("document.querySelector(arguments[0]).scrollIntoView({block: 'center'})", selector)
        box = self.box(selector)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def press_on(self, selector, *keys):
        self.run("document.querySelector(arguments[0]).focus()", selector)
        self.press(*keys)

    def enter(self, selector, text):
        self.run("document.querySelector(arguments[0]).select()", selector)
        self.press_on(selector, *text, "Enter")

    def settle(self):
        """Until scrolling and resizing have been answered."""
        self.run("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done())))")


class ChromiumTab(Tab):
    def __init__(self, browser):
        self.browser, self.page, self.complaints = browser, None, []

    def open(self, url, width=1400, *, dark=False, script=True):
        """Whatever a test does, the page may log nothing, ask nothing and fetch nothing."""
        if self.page:
            self.page.close()
        self.page = self.browser.new_page(
            viewport={"width": width, "height": HEIGHT},
            color_scheme="dark" if dark else "light",
            java_script_enabled=script,
            has_touch=True,
        )
        for event in ("console", "pageerror", "dialog"):
            self.page.on(event, lambda happened: self.complaints.append(happened))
        self.page.on("request", lambda own: own.url.startswith((url, "data:")) or self.complaints.append(own))
        self.page.goto(url)
        self.frame = self.page.main_frame

    def enter_frame(self):
        (self.frame,) = self.page.main_frame.child_frames

    def leave_and_return(self):
        self.page.goto("about:blank")
        self.page.go_back()

    def run(self, expression, *arguments):
        return self.frame.evaluate(f"(all) => (function () {{ return {expression}; }})(...all)", list(arguments))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def point(self, x, y):
        self.page.mouse.move(x, y)

    def tap(self, x, y):
        self.page.touchscreen.tap(x, y)


class FirefoxTab(Tab):
    complaints = ()

    def __init__(self, marionette):
        self.marionette = marionette

    def open(self, url, width=1400, *, dark=False, script=True):
        own = self.marionette
        own.set_prefs({"layout.css.prefers-color-scheme.content-override": int(not dark), "javascript.enabled": script})
        with own.using_context("chrome"):  # The window cannot be as narrow as a phone, but the page in it can.
            own.execute_script("gBrowser.selectedBrowser.style.maxWidth = arguments[0]", [f"{width}px"])
        own.navigate("about:blank")
        own.navigate(url)

    def enter_frame(self):
        self.marionette.switch_to_frame(0)

    def leave_and_return(self):
        self.marionette.navigate("about:blank")
        self.marionette.go_back()

    def run(self, expression, *arguments):
        return self.marionette.execute_script(f"return {expression}", list(arguments))

    def press(self, *keys):
        sequence = self.marionette.actions.sequence("key", "keyboard")
        for key in keys:
            code = key if len(key) == 1 else getattr(Keys, key.upper().replace("ARROW", "ARROW_"))
            sequence.key_down(code).key_up(code)
        sequence.perform()

    def _pointer(self, kind, x, y):
        return self.marionette.actions.sequence("pointer", kind, {"pointerType": kind}).pointer_move(round(x), round(y))

    def point(self, x, y):
        self._pointer("mouse", x, y).perform()

    def tap(self, x, y):
        self._pointer("touch", x, y).pointer_down().pointer_up().perform()


@contextmanager
def chromium(folder):
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield ChromiumTab(playwright.chromium.launch(executable_path=path))


@contextmanager
def firefox(folder):
    """Through Mozilla's own client, since Playwright needs commands that the extended support release lacks."""
    # With no pages kept alive, Back reloads one and refills its inputs, which is the harder case.
    preferences = {"browser.sessionhistory.max_total_viewers": 0}
    path, log = program("firefox-esr", "firefox"), str(folder / "gecko.log")
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):  # It drops sockets as it waits.
        marionette = Marionette(
            bin=path, headless=True, port=0, prefs=preferences, workspace=str(folder), gecko_log=log
        )
        gc.collect()
    try:
        marionette.start_session()
        marionette.set_window_rect(width=1400, height=HEIGHT + 90)
        yield FirefoxTab(marionette)
    finally:
        marionette.cleanup()

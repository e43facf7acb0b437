"""Each lesson in Chromium: the time from letting go of a control to the last stroke of the new pictures.

The server is fresh and every setting is new to it, so nothing that is measured comes from an earlier visit.
"""

import statistics
from collections.abc import Callable, Iterator
from functools import partial

from playwright.sync_api import Locator, Page

from benchmarks.browser import chromium, served_app, settle
from benchmarks.timing import Row
from circpc_core.ui.lessons.catalogue import LESSONS

# Lessons whose other parts have controls of their own.
OTHER_PARTS = {7: ("?part=scores", "?part=checks"), 10: ("?study=hpv",)}
_PLACES = (0.0, 1.0, 0.3, 0.7, 0.15)

_WATCH = """() => {
    const times = (window.lessonTimes = {});
    document.addEventListener("pointerup", () => {
        Object.assign(times, { released: performance.now(), drawn: 0, progress: 0 });
    }, true);
    new MutationObserver((changes) => {
        const within = (change) => (change.target.closest ? change.target : change.target.parentElement)
            ?.closest('[class*="st-key-caption"], .st-key-conclusion');
        if (changes.some(within)) times.drawn = performance.now();
        if (!times.progress && document.querySelector('[data-testid="stProgress"]'))
            times.progress = performance.now();
    }).observe(document.body, { subtree: true, childList: true, characterData: true });
}"""


def _slide(slider: Locator, share: float) -> None:
    """Drag the thumb to this share of the way along."""
    page, track = slider.page, slider.bounding_box()
    thumb = slider.get_by_test_id("stSliderThumbValue").bounding_box()
    assert track and thumb
    level = thumb["y"] + thumb["height"] + 6
    page.mouse.move(thumb["x"] + thumb["width"] / 2, level)
    page.mouse.down()
    page.mouse.move(track["x"] + share * track["width"], level, steps=2)
    page.mouse.up()
    page.mouse.move(0, 0)


def moves(page: Page, places: tuple[float, ...]) -> Iterator[Callable[[], None]]:
    """Each slider to these places, then each choice to its other options."""
    for slider in page.get_by_test_id("stSlider").all():
        yield from (partial(_slide, slider, place) for place in places)
    for group in reversed(page.get_by_test_id("stButtonGroup").all()):
        yield from (option.click for option in group.get_by_role("radio").all() if not option.is_checked())


def _measure(page: Page, path: str) -> Iterator[tuple[float, bool]]:
    """Milliseconds to the finished pictures, or to a progress bar, and whether it was the bar."""
    page.goto(path)
    settle(page)
    page.evaluate(_WATCH)
    for move in moves(page, _PLACES):
        move()
        settle(page)
        times = page.evaluate("window.lessonTimes")
        if answered := times["progress"] or times["drawn"]:
            yield answered - times["released"], bool(times["progress"])


def run() -> list[Row]:
    rows = []
    with served_app() as url, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        for lesson in LESSONS:
            parts = ("", *OTHER_PARTS.get(lesson.number, ()))
            found = [one for part in parts for one in _measure(page, f"{url}/{lesson.url_path}{part}")]
            times, bars = [time for time, _ in found], sum(bar for _, bar in found)
            figure = (
                f"{statistics.median(times):.0f} ms median, {max(times):.0f} ms worst of {len(times)} moves"
            )
            figure += f"; {bars} of them to a progress bar" if bars else ""
            rows.append((f"Lesson {lesson.heading}", figure, "300 ms or less"))
    return rows

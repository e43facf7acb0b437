"""The Prior page in Chromium: frames drawn during a drag, and the time from release to a settled page."""

import statistics

from playwright.sync_api import Page

from benchmarks.browser import chromium, served_app, settle
from benchmarks.timing import Row

_CASES = {
    "uniform base, ψ": "/",
    "point-mass base, arc": "/?base=point-mass&scale=arc&u=120&alpha=0.3",
}

# One step of the slider on every animation frame. Only frames that show a new λ count.
_DRAG = """async (slider) => {
    const rate = slider.getRootNode().querySelector("[data-testid=rate]");
    const start = performance.now();
    let drawn = 0;
    for (let step = 0; step < 120; step++) {
        const before = rate.textContent;
        slider.value = 10 + Math.abs(60 - step);
        slider.dispatchEvent(new Event("input"));
        await new Promise(requestAnimationFrame);
        drawn += rate.textContent !== before;
    }
    const frames = (1000 * drawn) / (performance.now() - start);
    slider.dispatchEvent(new Event("change"));
    return frames;
}"""

# Settled: the panel has its new frames, and both the table and the chart below it have been redrawn.
_RELEASE = """async (slider, place) => {
    const panel = slider.closest(".panel");
    const parts = () => [
        panel.dataset.serial,
        document.querySelector(".prior-table")?.textContent,
        document.querySelector(".prior-histogram")?.innerHTML,
    ];
    const before = parts();
    slider.value = place;
    slider.dispatchEvent(new Event("input"));
    await new Promise(requestAnimationFrame);
    const start = performance.now();
    slider.dispatchEvent(new Event("change"));
    while (!parts().every((part, i) => part && part !== before[i])) {
        if (performance.now() - start > 20000) throw new Error("The page did not settle.");
        await new Promise(requestAnimationFrame);
    }
    return performance.now() - start;
}"""


def _measure(page: Page) -> tuple[float, float]:
    sliders, rates, times = page.get_by_role("slider").all(), [], []
    page.locator(".prior-histogram").wait_for()
    for slider in sliders:
        rates.append(slider.evaluate(_DRAG))
        settle(page)
    for turn in range(12):
        times.append(sliders[turn % 2].evaluate(_RELEASE, 21 + 4 * turn))
        settle(page)
    return min(rates), statistics.median(times)


def run() -> list[Row]:
    rows = []
    with served_app() as url, chromium() as browser:
        for name, path in _CASES.items():
            page = browser.new_page(viewport={"width": 1280, "height": 1300})
            page.goto(url + path)
            settle(page)
            frames, settling = _measure(page)
            rows.append((f"Dragging a prior slider ({name})", f"{frames:.0f} frames/s", "30 or more"))
            rows.append(
                (f"Release to a settled page ({name})", f"{settling:.0f} ms (median)", "150 ms or less")
            )
            page.close()
    return rows

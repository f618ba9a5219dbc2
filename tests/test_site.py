import shutil
from pathlib import Path

import pytest
from conftest import make_record
from playwright.sync_api import sync_playwright

from advmnist.leaderboard.store import Store

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("google-chrome") or shutil.which("chromium")):
        pytest.skip("needs Chromium, which .ci/run installs")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    store = Store(Path("board"))
    store.check()
    for split in ("standard", "influence_worst"):
        store.add(make_record(HOSTILE, split, wrong=9_000))
    store.refresh()
    page, troubles = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", lambda dialog: troubles.append(dialog))
    address = Path("board/index.html").resolve().as_uri()
    page.on("request", lambda request: request.url == address or troubles.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert not troubles


def names(page):
    return page.locator("#board tbody tr:visible th button").all_inner_texts()


def test_the_table_sorts_by_keyboard_and_filters(page):
    assert names(page)[-1] == HOSTILE
    heading = page.locator("[data-by=standard] button")
    heading.press("Enter")
    assert names(page)[0] == "bestcnn"
    heading.press("Enter")
    assert names(page)[0] == HOSTILE
    page.fill("#filter", "FOREST")
    assert names(page) == ["forest"]


def test_a_run_shows_its_digits_confusions_and_command(page):
    page.locator("#board tbody th button", has_text="onerror").press("Enter")
    assert page.inner_text("#command") == f"advmnist-bench --model {HOSTILE}"
    assert page.locator("#bars .bar").count() == 10
    assert sum(int(text) for text in page.locator("#confusion td.right").all_inner_texts()) == 1_000


def test_the_plot_and_galleries_are_drawn_and_fit_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.locator("#plot circle").count() == len(names(page))
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 14
    page.wait_for_function("document.documentElement.scrollWidth <= 360")

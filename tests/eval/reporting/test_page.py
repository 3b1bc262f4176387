"""The page in a real browser, opened as a file with the network off."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from bgmbench.eval import report, run
from tests.eval.planting import choose_items, write_items
from tests.support import edit, listener

MARKUP = "</div><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
FRAGILE = f'fragile "{MARKUP}'


def is_right(row):
    """Clean: q0 is wrong. Jazz gains it, and rock loses q1 and q2."""
    return int(row["answer"]) not in {"jazz": (), "rock": (0, 1, 2), "unstored": range(8)}.get(row["genre"], (0,))


@pytest.fixture(scope="module")
def browser(require):
    require(chromium := shutil.which("chromium"), "needs chromium on PATH")
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(scope="module")
def folder(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    sturdy = listener(tiny, lambda row: (row["genre"], row["item_id"]) != ("jazz", "q9"), "sturdy")
    run(tiny, listener(tiny, is_right, FRAGILE), folder / "a")
    run(tiny, sturdy, folder / "b")
    run(tiny, sturdy, folder / "b", settings=["quiz"], snr_db=[0])
    edit(folder / "a/responses.jsonl", "The answer is 999.", f"{MARKUP} The answer is 999.")
    for name in "ab":
        edit(folder / name / "run.json", "Tune 1", MARKUP)
    return report([folder / "a", folder / "b"], folder / "out").folder


@pytest.fixture
def page(browser, folder):
    with browser.new_context(offline=True, viewport={"width": 1200, "height": 800}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        page.goto((folder / "index.html").as_uri())
        yield page
        assert not faults


def column(page, number):
    return page.locator(f".ranking:visible td:nth-child({number})").all_inner_texts()


def test_it_opens_with_the_finding_and_a_leaderboard_that_sorts_by_number(page):
    expect(page.locator(".finding:visible")).to_contain_text("Across 2 models and 2 settings, music at +10 dB SNR")
    expect(page.locator(".ranking:visible")).to_be_in_viewport(ratio=1)
    assert (column(page, 3), column(page, 5)) == (["sturdy", FRAGILE], ["100.0", "70.0"])
    for heading, number, cells in (("Clean", 5, ["70.0", "100.0"]), ("Change", 6, ["−3.3", "+8.3"])):
        for expected in (cells, cells[::-1]):
            page.locator(".ranking:visible").get_by_role("button", name=heading).click()
            assert column(page, number) == expected


def test_every_figure_loads_and_every_link_has_its_target(page, folder):
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == 10 and all(widths)
    for link in page.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))"):
        assert page.locator(link).count() if link[0] == "#" else link.startswith("https:") or (folder / link).is_file()


def test_another_snr_can_be_chosen(page):
    page.select_option("#view", label="+0 dB SNR")
    assert column(page, 3) == ["sturdy"]
    expect(page.locator("#summary-excerpt img:visible")).to_have_attribute("src", "figures/flips_0db.svg")


def test_the_explorer_filters_and_steps_through_the_flips(page):
    def choose(**choices):
        for name, value in choices.items():
            page.select_option(f"select[name={name}]", value)
        return page.locator("#position").inner_text()

    assert choose(model=FRAGILE) == "1 of 7"
    assert choose(setting="quiz") == "1 of 4"
    assert choose(direction="right to wrong") == "1 of 2"
    first = page.locator(".flip:visible").inner_text()
    page.click("#next")
    assert page.locator(".flip:visible").inner_text() != first and page.is_disabled("#next")
    clean, mix = page.locator(".flip:visible .verdict").all_inner_texts()
    assert clean in ("Right read as 1", "Right read as 2") and mix == "Wrong read as 999"
    assert choose(genre="jazz") == "None in the sample"
    expect(page.locator(".flip:visible")).to_have_count(0)


def test_both_clips_play_and_one_at_a_time(page):
    page.click("h1")  # a browser plays nothing before a gesture
    clean, mix = page.locator(".flip:visible audio").all()
    play = "async audio => { audio.loop = true; await audio.play(); return audio.duration }"
    assert clean.evaluate(play) == mix.evaluate(play) >= 1
    expect(clean).to_have_js_property("paused", True)
    expect(mix).to_have_js_property("paused", False)


def test_responses_titles_and_names_stay_text(page):
    assert page.evaluate("window.ran") is None and page.locator("script").count() == 1
    for place in (".response", ".credit", ".flip h3", "#track_matrix td"):
        assert any(MARKUP in text for text in page.locator(place).all_text_contents())


@pytest.mark.parametrize("width", [1200, 390])
def test_nothing_is_wider_than_the_window(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    clean, mix = (side.bounding_box() for side in page.locator(".flip:visible .side").all())
    assert (clean["y"] == mix["y"]) is (width == 1200)


def test_a_suites_page_fits_a_phone_keeps_names_as_text_and_opens_its_full_tables(page, tmp_path):
    items = choose_items({"word": MARKUP}, 10, [2, 3])
    folder = report(write_items(tmp_path / "run", items, lambda key, item: "A", FRAGILE), tmp_path / "out").folder
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((folder / "index.html").as_uri())
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == 2 and all(widths) and page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate("window.ran") is None and MARKUP in page.locator("#dimensions-excerpt").inner_text()
    expect(page.locator("#candidates table")).to_be_hidden()
    page.click("#candidates-excerpt a.rows")
    expect(page.locator("#candidates table")).to_be_visible()

import pytest
from made_up_runs import MadeUpRun

from mtmkl.report.figures.style import FONT_POINTS
from mtmkl.report.page import SCREEN_PIXELS_PER_INCH
from mtmkl.report.registry import TABLES

CLASSES = ["<b>", "猫", "NA", "007", "=1+1", "</script>", '" onclick="x', "W" * 90]

pytestmark = pytest.mark.filterwarnings("ignore:Glyph .* missing")  # where no font has 猫


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    noise = {"M_2mkl": 1.0, "B_ave": 2.0, "B_2mkl": 2.0}
    pictures = {"performance", "class_gain", "relation_graph"}
    run = MadeUpRun(tmp_path_factory.mktemp("run"), noise, CLASSES).write(*TABLES, *pictures)
    # Alone in a folder, as after being mailed.
    return run.report().rename(tmp_path_factory.mktemp("inbox") / "report.html")


@pytest.fixture(params=[360, 1200], ids=["phone", "desktop"])
def opened(browser, page, request):
    screen = {"width": request.param, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get(page.as_uri())
    yield browser
    assert browser.get_log("browser") == []  # no script error, and no request for another file


def select(within, selector):
    return within.find_elements("css selector", selector)


def column(table, number):
    return [cell.text for cell in select(table, f"td:nth-child({number})")]


def test_the_page_is_whole_and_fits_the_screen(opened):
    for summary in select(opened, "summary"):
        summary.click()
    (root,) = select(opened, "html")
    assert root.get_property("scrollWidth") <= root.get_property("clientWidth")
    assert [image.get_property("naturalWidth") > 0 for image in select(opened, "img")] == [True] * 3
    assert not select(opened, "b, i, u, [onclick]")
    assert len(select(opened, "script")) == 1
    text = root.text
    for expected in [*CLASSES, "<i>.jpg cut off", "features.step 4", "numpy 2.1", "fit 2 12.5"]:
        assert expected in text


def test_the_first_screen_is_plain_words_and_one_figure(opened):
    (header,) = select(opened, "header")
    assert len(select(header, "img")) == 1
    assert not any(word in header.text for word in ("M_2mkl", "B_ave", "kernel"))
    questions = [heading.text for heading in select(opened, "h2")][:5]
    assert questions == [link.text for link in select(header, "p a")]


def test_a_click_on_a_heading_sorts_by_value(opened):
    next(fold for fold in select(opened, "summary") if "in detail" in fold.text).click()
    (table,) = select(opened, "table[aria-label^='Test AP, averaged']")
    before = dict(zip(column(table, 1), column(table, 2), strict=True))
    for descending in (True, False):
        select(table, "th button")[1].click()
        assert column(table, 2) == sorted(before.values(), key=float, reverse=descending)
        assert dict(zip(column(table, 1), column(table, 2), strict=True)) == before


def test_a_click_or_a_key_on_a_class_shows_what_it_uses(opened):
    nodes = {node.get_attribute("aria-label"): node for node in select(opened, "svg g")}
    assert set(nodes) == set(CLASSES)

    def shown():
        (panel,) = [panel for panel in select(opened, ".uses > *") if panel.is_displayed()]
        assert len(select(opened, "polyline.chosen")) == 1
        return select(panel, ".caption")[0].text, column(panel, 1)[0]

    nodes["猫"].click()
    assert shown() == ("What 猫 uses most", "NA")
    nodes["<b>"].send_keys(" ")
    assert shown() == ("What <b> uses most", "猫")


def test_every_error_is_there_to_search_for(opened):
    (table,) = select(opened, ".table:has(a[href='tables/mistakes.csv'])")
    rows = opened.execute_script("return arguments[0].querySelectorAll('tbody tr').length", table)
    assert rows == int(select(table, "output")[0].text) > 100
    select(table, "input")[0].send_keys("17.JPG")
    shown = [row.text for row in select(table, "tbody tr:not([hidden])")]
    assert len(shown) == int(select(table, "output")[0].text) > 0
    assert all("17.jpg" in text for text in shown)


def test_figure_text_stays_legible_and_what_is_cut_says_so(opened):
    for image in select(opened, "figure img")[:2]:
        width = image.size["width"]
        assert (
            FONT_POINTS
            / 72
            * SCREEN_PIXELS_PER_INCH
            * width
            / int(image.get_dom_attribute("width"))
            > 10
        )
        opened.execute_script("arguments[0].click()", image)
        assert image.size["width"] > 1.5 * width
    cues = opened.execute_async_script(
        """requestAnimationFrame(() => requestAnimationFrame(() => arguments[0](
            [...document.querySelectorAll("main > * > * > .scrolls")].map((box) =>
                [box.scrollWidth > box.clientWidth + 1, !box.previousElementSibling.hidden]))))"""
    )
    assert [True, True] in cues and all(is_cut == is_said for is_cut, is_said in cues)


def test_a_dark_screen_and_a_printout(opened):
    def emulate(media, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        opened.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media, "features": features})
        return select(opened, "body")[0].value_of_css_property("background-color")

    try:
        assert emulate("screen", "dark") == "rgba(22, 24, 27, 1)"
        assert emulate("print", "dark") == "rgba(255, 255, 255, 1)"
        a4 = {"width": 700, "height": 1000, "deviceScaleFactor": 1, "mobile": False}
        opened.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", a4)
        opened.execute_script("dispatchEvent(new Event('beforeprint'))")
        assert not select(opened, "details:not([open])")
        boxes = "return [...document.querySelectorAll('.scrolls')].map((box) => box.scrollWidth)"
        assert max(opened.execute_script(boxes)) <= 700
    finally:
        emulate("", "light")

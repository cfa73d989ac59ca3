import re
import subprocess
import sys

import numpy as np
import psutil
import pytest
from browser import browser, page  # noqa: F401
from label_files import Blank, marked
from page_client import decoded, make_images
from PIL import Image

expect = pytest.importorskip("playwright.sync_api").expect

PATIENCE = 300_000  # milliseconds; the first preview may have to compile every kernel
RASTER = Blank((96, 128))


class Server:
    def __init__(self, folder):
        command = [sys.executable, "-m", "texseg", "label", "images", "--labels", "labels", "--no-browser"]
        self.process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
        self.address = re.search(r"http://\S+", self.process.stdout.readline())[0]

    def kill(self):
        with self.process:
            self.process.kill()


@pytest.fixture
def server(tmp_path):
    make_images(tmp_path, "a", "b #1")
    running = Server(tmp_path)
    yield running
    running.kill()


@pytest.fixture
def tab(page, server):  # noqa: F811
    page.context.set_default_timeout(PATIENCE)
    expect.set_options(timeout=60_000)
    page.goto(server.address)
    page.wait_for_selector("#image-name:visible")
    return page


def on_canvas(tab, x, y):
    """The middle of a pixel of the fitted image."""
    box = tab.locator("canvas").bounding_box()
    scale = min((box["width"] - 32) / 128, (box["height"] - 32) / 96)
    return box["width"] / 2 + (x + 0.5 - 64) * scale, box["height"] / 2 + (y + 0.5 - 48) * scale


def click(tab, x, y, **options):
    tab.locator("canvas").click(position=dict(zip("xy", on_canvas(tab, x, y), strict=True)), **options)
    expect(tab.locator("#save-state")).not_to_have_text("Saving…")


def add_class(tab, name, *clicks):
    tab.fill("#class-name", name)
    tab.keyboard.press("Enter")
    expect(tab.locator("#classes .chosen .name")).to_have_text(name)
    for place in clicks:
        click(tab, *place)


def shown_colour(tab, x, y):
    script = """async ([x, y]) => {
        await new Promise(requestAnimationFrame);
        return [...document.querySelector("canvas").getContext("2d").getImageData(x, y, 1, 1).data];
    }"""
    return "#" + bytes(tab.evaluate(script, on_canvas(tab, x, y))[:3]).hex()


def test_label_two_classes_see_the_overlay_reload_and_run_the_folder(tab, server, tmp_path):
    listening = psutil.Process(server.process.pid).net_connections()
    assert {own.laddr.ip for own in listening} == {"127.0.0.1"}
    add_class(tab, "red", (10, 10), (40, 80))
    add_class(tab, "<b>blue", (100, 20), (120, 70))
    assert not tab.locator("#classes b").count()

    responses = []
    tab.context.on("response", lambda response: responses.append(response))
    tab.reload()
    tab.wait_for_selector("canvas[data-preview=refined]")
    # The last one: the page before the reload may have had an answer on its way, whose body is gone.
    refined = [own for own in responses if "preview/refined" in own.url][-1].json()
    tab.locator("#opacity").fill("100")
    assert (shown_colour(tab, 25, 40), shown_colour(tab, 90, 50)) == ("#e69f00", "#0072b2")
    expect(tab.locator(".fraction").first).to_have_text(re.compile(r"(4[5-9]|5[0-4])\.\d%"))
    tab.keyboard.press("o")
    assert shown_colour(tab, 25, 40) != "#e69f00"

    tab.click("#run")
    expect(tab.locator("#run-state")).to_contain_text(re.compile("[Ff]inish"), timeout=PATIENCE)
    assert tab.locator("#failures li").all_inner_texts() == []
    results = tmp_path / "results"
    assert (results / "classes.csv").read_text() == "id,name,colour\n1,red,#e69f00\n2,<b>blue,#0072b2\n"
    with tab.context.expect_page() as report:
        tab.click("#report")
    expect(report.value.locator("body")).to_contain_text("b #1")
    with report.value.expect_download() as table:
        report.value.click("a[href='areas.csv']")
    assert "b #1" in table.value.path().read_text()
    tab.click("#images a >> nth=1")
    tab.wait_for_selector("canvas[data-preview=saved]")

    (tmp_path / "images" / "b #1.png").unlink()
    expect(tab.locator("#run")).to_have_text("Run 1 image")
    tab.click("#run")
    tab.wait_for_function("() => document.querySelector('#run').textContent == 'Stop'")  # at every frame
    expect(tab.locator("#run-state")).to_contain_text(re.compile("[Ff]inish"), timeout=PATIENCE)
    assert tab.locator("#failures li").all_inner_texts() == []
    written = Image.open(results / "guided" / "labels" / "a.png")
    assert np.array_equal(decoded(refined["overlay"]).convert("RGB"), written.convert("RGB"))


def test_brush_erase_undo_a_second_tab_and_a_killed_server_lose_nothing(tab, server, tmp_path):
    file = tmp_path / "labels" / "a.csv"
    add_class(tab, "one", (5, 5), (60, 60))
    other = tab.context.new_page()
    other.goto(server.address)
    expect(other.locator("#undo")).to_be_enabled()
    click(other, 100, 90)
    click(tab, 60, 60, button="right")
    assert marked(file, RASTER) == {(5, 5): "one", (100, 90): "one"}

    tab.keyboard.press("b")
    box = tab.locator("canvas").bounding_box()
    for step, x in ((tab.mouse.down, 20), (tab.mouse.up, 40)):
        tab.mouse.move(*np.add(on_canvas(tab, x, 30), (box["x"], box["y"])))
        step()
    expect(tab.locator("#save-state")).to_have_text("Saved in a.csv")
    assert {(20, 30), (30, 28), (30, 32), (42, 30)} <= marked(file, RASTER).keys()
    tab.keyboard.press("Control+z")
    expect(other.locator("#redo")).to_be_enabled()

    tab.keyboard.press("c")
    tab.mouse.wheel(0, -400)  # the pixel under the pointer stays under it
    expect(tab.locator("#fit")).to_have_text(re.compile(r"1\d{3}%"))
    click(tab, 40, 30)
    server.kill()
    expect(tab.locator("#notice")).to_contain_text("not answering")
    assert marked(file, RASTER) == {(5, 5): "one", (100, 90): "one", (40, 30): "one"}


def test_a_narrow_window_needs_no_sideways_scrolling(tab):
    add_class(tab, "a class with a very long name indeed, far too long for any panel")
    for width in (360, 900):
        tab.set_viewport_size({"width": width, "height": 700})
        assert tab.evaluate("document.documentElement.scrollWidth") == width
        assert tab.locator("canvas").bounding_box()["height"] > 300

from dataclasses import replace
from urllib.request import url2pathname

import pytest
from browser import browser, page  # noqa: F401
from skimage.data import immunohistochemistry

from texseg.io.writers import write_picture
from texseg.methods import get_method
from texseg.outcomes import Failure, Outcome, RunSummary
from texseg.report import render
from texseg.report.curve import score_curve
from texseg.report.wording import duration

# ruff: noqa: F811  The tests take the imported fixtures by name.

AWKWARD = "<b>x\" onload='a' {{ 1 }} & µ#3"


@pytest.fixture
def out(tmp_path):
    write_picture(tmp_path / "thumbnail.jpg", immunohistochemistry(), 320)
    return tmp_path


def classified(image, confidence, **more):
    return Outcome(
        image,
        "cfs-sc",
        (512, 512),
        {2: 100, 7: 300},
        pixel_area=0.125,
        unit="µm",
        confidence=confidence,
        next_clicks=[(17, 230)],
        downsample=2,
        selected_features=["contrast RG", "Gabor 45°"],
        score_curve=[3.0, 1.0, 2.0],
        seconds={"features": 0.25, "select": 0.05},
        files={"overlays": f"cfs-sc/overlays/{image}.png"},
        thumbnails={"overlay": "thumbnail.jpg", "confidence": "thumbnail.jpg"},
        **more,
    )


def partitioned(image):
    thumbnails = dict.fromkeys(("overlay", "detextured", "boundaries"), "thumbnail.jpg")
    return Outcome(image, "mdscct", (512, 512), {1: 5, 2: 5, 3: 5}, thumbnails=thumbnails)


def summary_of(outcomes, failures=(), names=("stroma", "gland")):
    classes = {2: (names[0], "#e69f00"), 7: (names[1], "#0072b2")}
    settings = {outcome.method: {"window": 23, "bands": [4, 3, 2]} for outcome in outcomes} or {"guided": {}}
    return RunSummary(list(outcomes), list(failures), classes, settings, {"texseg": "9.8.7"})


def show(page, summary, out):
    """Open the report, and return the addresses that it asked for."""
    (out / "report.html").write_text(render(summary, out), encoding="utf-8")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((out / "report.html").as_uri())
    return asked


def test_a_run_is_shown_whole_and_offline(page, out):
    truth = {"measures": {"accuracy": 97.5, "pri": 0.9}, "evaluation": {"confusion": [[2, 2, 3], [2, 7, 1]]}}
    outcomes = [
        classified("sure", 0.9, group="treated", **truth),
        partitioned("sure"),
        classified("unsure", 0.4, group="treated"),
        classified("strange", 0.95, group="control", unfamiliar=True),
    ]
    failures = [Failure("cut", method, "cut.png ends early.") for method in ("cfs-sc", "mdscct")]
    assert show(page, summary_of(outcomes, failures), out) == [(out / "report.html").as_uri()]

    assert page.locator(".tile b").all_text_contents() == ["strange", "unsure", "sure"]
    assert page.locator(".tile:has(.flag) b").all_text_contents() == ["strange"]
    assert page.locator("#failures li").all_text_contents() == ["cut cfs-sc, mdscctcut.png ends early."]
    assert "treated\t2\t25.0%\t25.0% to 25.0%" in page.inner_text("#fractions")
    assert "cfs-sc\t1\t97.5%\t0.900" in page.inner_text("#measures")
    assert "900 ms" in page.inner_text("#times")
    assert get_method("cfs-sc").citations[0] in page.inner_text("#methods")
    assert all(fact in page.text_content("#methods") for fact in ("9.8.7", "4,3,2"))

    page.locator(".tile").last.click()
    card = page.locator("article:target")
    for fact in ("stroma\t12.5 µm²\t25.0%", "17, 230", "contrast RG", "3 regions", "De-textured image"):
        assert fact in card.inner_text()
    left, right = (result.bounding_box() for result in card.locator(".result").all())
    assert left["y"] == right["y"]
    assert card.locator(".curve polyline").is_visible()
    ring, picture = (card.locator(f".confidence {part}").bounding_box() for part in ("circle", "img"))
    assert (ring["y"] + ring["height"] / 2 - picture["y"]) / picture["height"] == pytest.approx(
        115 / 512, 0.01
    )
    assert card.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)") == [320] * 5


def test_the_sentences_about_a_pooled_run_stand_apart(out):
    summary = replace(summary_of([classified("a", 0.9), classified("b", 0.8)]), pooled=True)
    text = " ".join(render(summary, out).split())
    assert "served every image. Nothing failed." in text and "to all images. Class fractions" in text


def test_users_text_stays_text_and_links_reach_their_files(page, out):
    outcomes = [classified(AWKWARD, 0.5, group=AWKWARD), classified("b", 0.6)]
    show(page, summary_of(outcomes, [Failure(AWKWARD, None, AWKWARD)], (AWKWARD, "=1+1")), out)
    assert page.locator(".legend li").all_text_contents() == [AWKWARD, "=1+1"]
    assert (
        page.locator("#failures span").inner_text() == page.locator(".tile b").first.text_content() == AWKWARD
    )
    assert page.locator("[onload]").count() == 0
    target = page.locator(".files a").first.evaluate("link => link.pathname")
    assert url2pathname(target) == str(out / outcomes[0].files["overlays"])


def test_nothing_overflows_a_narrow_screen(page, out):
    page.set_viewport_size({"width": 360, "height": 700})
    long = "a" * 120
    outcomes = [classified(long, 0.5, group=long), partitioned(long), classified("b", 0.6)]
    show(page, summary_of(outcomes, [Failure(long, None, long)], (long, "b")), out)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_thousand_images_all_appear_in_a_small_file(out):
    text = render(summary_of([classified(f"image {index}", 0.5) for index in range(1000)]), out)
    assert text.count('class="tile"') == 1000
    assert len(text) < 20_000_000
    assert 'href="cfs-sc/overlays/image%20999.png"' in text


def test_an_interval_is_shown_within_0_and_100_percent(out):
    outcomes = [classified("a", 0.5), replace(classified("b", 0.5), pixels={2: 9, 7: 1})]
    assert "0.0% to 100.0%" in render(summary_of(outcomes), out)


def test_a_run_in_which_everything_failed_gives_the_reasons(out):
    assert "a.png is empty." in render(summary_of([], [Failure("a", None, "a.png is empty.")]), out)


def test_missing_thumbnails_and_unnamed_classes_do_not_stop_the_report(tmp_path):
    text = render(replace(summary_of([classified("a", 0.5), classified("b", 0.5)]), classes={}), tmp_path)
    assert "<img" not in text
    assert "75.0%" in text


def test_the_curve_marks_the_selection_and_skips_what_is_not_finite():
    curve = score_curve(replace(classified("a", 1), score_curve=[3.0, 1.0, float("inf"), float("nan"), 2.0]))
    assert (curve.points, curve.chosen) == ("48.0,10.0 114.0,110.0 312.0,60.0", (114, 110))
    assert score_curve(replace(classified("a", 1), score_curve=[1.0])) is None


def test_durations_take_a_fitting_unit():
    assert [duration(seconds) for seconds in (0, 0.25, 1.26, 45, 600, 9000)] == [
        *("0 ms", "250 ms", "1.3 s"),
        *("45 s", "10 min", "2.5 h"),
    ]

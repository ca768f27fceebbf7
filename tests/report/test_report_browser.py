"""The page in headless Chromium. Every test also fails on a request or a script error."""

import csv
import random
import shutil
from collections import Counter

import pytest

from reviewspan.report.facts import GENERAL

playwright = pytest.importorskip("playwright.sync_api", reason="the dev extra brings playwright")
expect = playwright.expect

HOSTILE = "</script><img src=x onerror=document.title=1><!--"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if not (path := next(found, None)):
        pytest.skip("no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def open_report(browser, report, tmp_path):
    contexts, requests, errors = [], [], []
    address = (tmp_path / "report.html").as_uri()

    def run(*words, **options):
        assert report(*words) == 0
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.on("console", lambda message: errors.append(message.text))  # a blocked request, too
        page.goto(address)
        if options.get("java_script_enabled", True):
            page.wait_for_selector("#app")
        return page

    yield run
    for context in contexts:
        context.close()
    assert (requests, errors) == ([address], [])


@pytest.fixture
def stays(record):
    chance = random.Random(0)
    polarities = {"cold": "negative", "dirty": "negative", "fine": "neutral", "clean": "positive"}
    aspects = ["pool", "pool", "Pool", "Café", "ac", "beach", None]
    records = []
    for _ in range(300):
        said = [(chance.choice(aspects), chance.choice(list(polarities))) for _ in range(3)]
        text = "😀 " + ", ".join(f"{aspect or 'so'} {opinion}" for aspect, opinion in said)
        hotel, day = chance.choice(["Dune", "Reef"]), f"2024-0{chance.choice('1239')}-15"
        pairs = [(aspect, opinion, polarities[opinion]) for aspect, opinion in said]
        records.append(record(text, *pairs, hotel=hotel, date=day))
    return records


def count(records, polarity, opinion=None):
    """The reviews of each aspect, counted straight from the records."""
    counts = Counter()
    for fields in records:
        terms = [fields["text"][term["start"] : term["end"]].lower() for term in fields["terms"]]
        counts.update(
            {
                GENERAL.lower() if pair["aspect"] is None else terms[pair["aspect"]]
                for pair in fields["pairs"]
                if pair["polarity"] == polarity and opinion in (None, terms[pair["opinion"]])
            }
        )
    return counts


def ranking(page):
    names = page.locator(".aspects .what .name").all_inner_texts()
    figures = page.locator(".aspects .side:not(.quiet) b").all_inner_texts()
    shown = dict(zip(map(str.lower, names), map(int, figures), strict=True))
    assert list(shown.values()) == sorted(shown.values(), reverse=True)
    return shown


def search(page, words):
    page.get_by_label("Search").fill(words)
    expect(page.locator("#summary")).to_contain_text(f"“{words}”")


def test_clicks_filters_and_search_give_exact_counts(open_report, extracted, stays):
    page = open_report(extracted(*stays), "--by", "hotel", "--date", "date")
    assert ranking(page) == count(stays, "negative")

    page.locator(".aspects summary").first.click()
    pool = count(stays, "negative")["pool"]
    expect(page.locator(".tally")).to_have_text(f"Showing 5 of {pool} reviews.")
    expect(page.locator(".detail")).to_contain_text("Counted together: pool")
    page.locator(".chip", has_text="dirty").click()
    page.locator(".detail .more:visible").click()
    dirty = count(stays, "negative", "dirty")["pool"]
    expect(page.locator(".tally")).to_have_text(f"Showing 10 of {dirty} reviews.")
    assert set(page.locator("mark").all_inner_texts()) == {"pool", "Pool", "dirty"}

    march = [stay for stay in stays if stay["meta"]["date"] == "2024-03-15"]
    page.locator(".detail").get_by_text("Show the numbers").click()
    months = page.locator(".detail tr")
    expect(months.nth(3)).to_contain_text(f"{count(march, 'negative')['pool']} of {len(march)}")
    expect(months.nth(4)).to_contain_text("no reviews")

    reef = [stay for stay in stays if stay["meta"]["hotel"] == "Reef"]
    bar = page.locator(".detail .share", has_text="Reef")
    expect(bar).to_contain_text(f"({count(reef, 'negative')['pool']} of {len(reef)})")
    bar.click()
    assert ranking(page) == count(reef, "negative")
    page.get_by_role("combobox", name="From").select_option(label="Feb 2024")
    page.get_by_role("combobox", name="To").select_option(label="Mar 2024")
    spring = [stay for stay in reef if "2024-02" < stay["meta"]["date"] < "2024-04"]
    assert ranking(page) == count(spring, "negative")
    expect(page.locator("#summary")).to_contain_text(f"{len(spring)} of 300 reviews")

    search(page, "COLD")
    assert ranking(page) == count(spring, "negative", "cold")
    search(page, "cafe dir")
    assert ranking(page) == {"café": count(spring, "negative", "dirty")["café"]}
    search(page, "ac")
    assert list(ranking(page)) == ["ac"]
    search(page, "clean")
    expect(page.locator("#ranking")).to_have_text("Nothing here; look under Praise.")
    search(page, "(so")
    expect(page.locator("#ranking")).to_have_text("No topic or opinion matches.")
    search(page, "😀")
    expect(page.locator("#text-matches .tally")).to_contain_text(f"of {len(spring)} reviews")

    page.get_by_text("Clear search and filters").click()
    page.get_by_role("button", name="Praise", exact=True).click()
    assert ranking(page) == count(stays, "positive")


def test_hostile_text_stays_text(open_report, extracted, record):
    text = f"{HOSTILE} ={HOSTILE}"
    stays = [
        record(text, (HOSTILE, f"={HOSTILE}", "negative"), **{HOSTILE: hotel})
        for hotel in (HOSTILE, "$title")
    ]
    page = open_report(extracted(*stays), "--by", HOSTILE, "--show", HOSTILE, "--title", HOSTILE)
    page.locator(".aspects summary").click()
    search(page, HOSTILE)
    assert page.locator("blockquote").all_inner_texts() == [text] * 4
    assert page.locator("h1").inner_text() == page.title() == HOSTILE
    assert page.locator("img").count() == 0 and page.locator("script").count() == 3


def test_the_download_is_the_commands_table(open_report, table, extracted, stays, record):
    path = extracted(*stays, record('=1+"1" @bad', ('=1+"1"', "@bad", "negative")))
    page = open_report(path, "--quotes", 20)
    with page.expect_download() as download:
        page.get_by_text("Download this table").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.DictReader(file)) == table(path)
    page.locator(".aspects summary").first.click()
    pool = count(stays, "negative")["pool"]
    expect(page.locator(".tally")).to_contain_text(f"of {pool} reviews. This page holds")


def test_a_phone_and_a_keyboard_reach_a_long_review(open_report, extracted, record):
    text = f"{'ok ' * 300}pool cold {'x' * 600}"
    stay = record(text, ("pool", "cold", "negative"), hotel="Grand" * 30)
    page = open_report(extracted(stay), "--by", "hotel", viewport={"width": 320, "height": 640})
    for _ in ["search", "hotel", "complaints", "praise", "mentions", "the first row"]:
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    quote = page.locator("blockquote")
    expect(quote).to_contain_text("pool cold")
    assert len(quote.inner_text()) < len(text) / 3
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(quote).to_have_text(text)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_without_pairs_the_page_counts_terms_and_says_why(open_report, extracted, record):
    page = open_report(extracted(record("pool cold", ("pool", "cold", None)) | {"pairs": None}))
    expect(page.locator("#notes")).to_contain_text("cannot tell complaints from praise")
    assert ranking(page) == {"pool": 1}
    page.get_by_role("button", name="Sentiment").click()
    page.locator(".aspects summary").click()
    expect(page.locator("mark")).to_have_text("cold")


def test_without_scripts_the_table_still_shows(open_report, extracted, stays):
    page = open_report(extracted(*stays), java_script_enabled=False)
    cells = page.locator("#plain tr").nth(1).inner_text().split()
    assert cells[:2] == ["pool", str(count(stays, "negative")["pool"])]

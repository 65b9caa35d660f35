"""The HTML page, driven in headless Chromium."""

import shutil

import pytest
import sample_documents as samples
from playwright.sync_api import expect, sync_playwright
from sample_documents import AWKWARD_START, show
from test_trace_operators import model

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser, slowdiff):
    """Opens a document's page. The test fails if that logs an error or loads anything else."""
    faults, pages = [], []

    def open_document(document, **options):
        path = slowdiff.write("page.html", show(slowdiff, document, "html"))
        page = browser.new_page(**options)
        pages.append(page)
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent))
        page.goto(path.as_uri())
        assert not faults
        return page

    yield open_document
    for page in pages:
        page.close()
    assert not faults


def names(page):
    return page.locator(".case > th").all_text_contents()


def open_all(page):
    page.evaluate("document.querySelectorAll('[aria-expanded=false]').forEach(b => b.click())")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def left_and_right(locator):
    box = locator.bounding_box()
    return box["x"], box["x"] + box["width"]


def test_a_diff_opens_on_the_worst_regression_with_its_causes(open_page):
    page = open_page(samples.diff())
    assert names(page)[0] == "store/op=set"
    opened = page.locator(".opened").first
    expect(opened.locator(".causes")).to_contain_text("sendto: 1 -> 5 per call")
    expect(opened.locator("svg .area")).to_have_count(2)
    expect(page.locator(".timeline .bar", has_text="solve_kernel")).to_have_count(8)


def test_intervals_are_drawn_against_the_threshold(open_page):
    page = open_page(samples.diff())

    def edges(name):
        row = page.locator(".case", has_text=name)
        return *left_and_right(row.locator(".band")), *left_and_right(row.locator(".stroke"))

    band_left, band_right, left, right = edges("copy/size=1")
    assert band_left < left < right < band_right
    _, _, left, right = edges("copy/size=3")
    assert left < band_right < right
    assert edges("store/op=set")[2] > band_right
    assert edges("copy/size=2")[3] < band_left


def test_the_flame_graph_shows_gains_and_losses_and_zooms(open_page):
    flame = open_page(samples.diff()).locator(".flame")
    grown = flame.get_by_role("button", name="encode_field +1 us")
    assert "--slower" in grown.get_attribute("style")
    assert "--faster" in flame.get_by_role("button", name="buffer −400 ns").get_attribute("style")
    grown.press("Enter")
    assert left_and_right(grown) == pytest.approx(left_and_right(flame))
    expect(flame.get_by_role("button", name="receive")).to_have_count(0)
    flame.get_by_role("button", name="all").click()
    expect(flame.get_by_role("button", name="receive")).to_have_count(1)


def test_sweeps_mark_cliffs_and_crossovers(open_page):
    sweep = open_page(samples.report()).locator(".sweeps figure")
    expect(sweep.locator("polyline")).to_have_count(2)
    for tone, first_point in ((".bad", 4), (".warning", 2)):
        points = [sweep.locator("circle").nth(first_point + step) for step in (0, 1)]
        between = [sum(left_and_right(point)) / 2 for point in points]
        assert left_and_right(sweep.locator(f"{tone} .band")) == pytest.approx(between, abs=1)


def test_history_marks_its_change_points(open_page):
    chart = open_page(samples.history()).get_by_role("img", name="History of parse")
    expect(chart.locator("circle")).to_have_count(30)
    expect(chart.locator(".bad text")).to_have_text("+40%")


def test_thousands_of_cases_sort_and_filter_a_batch_at_a_time(open_page):
    page = open_page(samples.large_diff(3000))
    expect(page.get_by_role("status")).to_have_text("showing 200 of 3001")
    assert names(page)[0] == "suite/case=2997"
    page.locator("thead button", has_text="case").click()
    assert names(page)[:4] == ["suite/broken", "suite/case=0", "suite/case=1", "suite/case=2"]
    page.locator(".more").click()
    assert len(names(page)) == 400
    page.locator("input[type=search]").fill("case=299 parse_header")
    assert names(page) == ["suite/case=2991", "suite/case=2994", "suite/case=2997"]
    page.locator("thead button", has_text="change").click()
    assert names(page)[0] == "suite/case=2997"
    page.locator("input[type=search]").fill("")
    page.locator(".controls button", has_text="1 failed").click()
    assert names(page) == ["suite/broken"]


@pytest.mark.parametrize("kind", ["report", "diff", "bisection", "history"])
def test_users_text_stays_text_and_fits_a_phone(open_page, kind):
    page = open_page(samples.awkward_documents()[kind], viewport={"width": 360, "height": 700})
    open_all(page)
    expect(page.locator("main")).to_contain_text(AWKWARD_START)
    assert page.locator("img").count() == 0
    assert page.title().endswith("slowdiff")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_figures_of_zero_and_missing_ones_draw_cleanly(open_page):
    cases = [samples.case("zero", 0, size=size) for size in (0, 1)]
    cases += [{"id": "bare", "status": "ok"}, samples.case("one", 1, process={"samples": [1]})]
    flat = {**samples.history(), "cases": [{"id": "flat", "values": [0, None, 0]}, {"id": "none"}]}
    gone = samples.diff_of([samples.compared("gone", "faster", 0)])
    for document in (samples.report_of(cases), flat, gone):
        page = open_page(document)
        open_all(page)
        assert "NaN" not in page.locator("main").inner_html()


def test_the_page_follows_the_colour_scheme_and_reads_without_scripts(open_page):
    page = open_page(samples.diff(), color_scheme="dark", java_script_enabled=False)
    expect(page.locator("pre")).to_contain_text("sendto: 1 -> 5 per call")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 22)")


def test_a_hunk_has_the_colours_of_a_diff_and_marks_the_blamed_line(open_page):
    cause = samples.changed_line()
    restating = {
        "kind": "syscalls",
        "message": "write: 1 -> 9",
        "share": 1,
        "source": cause["source"],
    }
    case = samples.compared("sum", "slower", 2, findings=[cause, restating], accepted=True)
    links = {"src/sum.c:12": "https://forge.example/sum.c#L12"}
    page = open_page(samples.diff_of([case], source_links=links, command="slowdiff ab"))
    expect(page.locator("h1")).to_have_text(
        "Verdict: slower (accepted) · sum 2.00× · changed code at src/sum.c:12"
    )
    expect(page.locator(".state")).to_have_text("accepted")
    expect(page.locator(".command")).to_have_text("slowdiff ab")
    expect(page.locator(".hunk .added")).to_have_css("background-color", "rgb(211, 245, 219)")
    expect(page.locator(".hunk .removed")).to_have_css("background-color", "rgb(255, 220, 217)")
    expect(page.locator(".hunk .blamed code")).to_have_text(samples.LONG_LINE)
    expect(page.get_by_role("link")).to_have_attribute("href", links["src/sum.c:12"])
    expect(page.locator(".causes details:not([open])")).to_contain_text("write: 1 -> 9")


def test_library_frames_fold_until_they_are_sought_or_opened(open_page):
    stacks = [
        {"frames": ["main", "qsort", "msort", "merge", "compare"], "base": 1e-6, "head": 3e-6},
        {"frames": ["main", "inflate", "sum"], "base": 1e-6, "head": 2e-6},
    ]
    libraries = ["qsort", "msort", "merge", "inflate", "sum"]
    case = samples.compared("sum", "slower", 2, stacks=stacks, library_frames=libraries)
    page = open_page(samples.diff_of([{**case, "findings": [samples.changed_line()]}]))

    def frames():
        return {
            title.split(":")[0]
            for title in page.locator(".flame .bar").evaluate_all(
                "bars => bars.map(bar => bar.title)"
            )
        }

    folded = {"all", "main", "qsort", "compare", "inflate", "sum"}
    assert frames() == folded
    page.get_by_label("Find a function").fill("MERGE")
    expect(page.locator(".flame .found")).to_have_text("merge +2 us")
    expect(page.locator("[aria-live]")).to_have_text("1 us → 3 us per call (+2 us)")
    page.get_by_label("Find a function").fill("")
    page.get_by_label("fold libraries").uncheck()
    assert frames() == folded | {"msort", "merge"}
    page.get_by_label("fold libraries").check()
    page.locator(".flame .folded").click()
    assert frames() == {"all", "qsort", "msort", "merge", "compare"}


def test_a_program_that_is_all_libraries_starts_unfolded(open_page):
    stacks = [{"frames": ["...", "eval", "lookup"], "base": 1e-6, "head": 3e-6}]
    case = samples.compared("sum", "slower", 2, stacks=stacks, library_frames=["eval", "lookup"])
    page = open_page(samples.diff_of([case]))
    expect(page.get_by_label("fold libraries")).not_to_be_checked()
    expect(page.locator(".flame .bar").last).to_have_text("lookup +2 us")


def test_a_timeline_is_coloured_by_what_grew_and_ranges_go_by_their_own_time(open_page):
    name = "void at::native::solve<" + "Tile<128>, " * 30 + "Last>(float*)"
    base, head = samples.activity(name), samples.activity(name)
    head["kernels"][0]["seconds"] *= 3
    for side, own in ((base, 1e-3), (head, 3e-3)):
        side["ranges"] = [
            {"name": "wrapper", "count": 4, "seconds": own + 1e-4, "self_seconds": 1e-4},
            {"name": "aten::mm", "count": 4, "seconds": own, "self_seconds": own},
        ]
    case = samples.compared("trace", "slower", 2, base_gpu=base, head_gpu=head)
    page = open_page(samples.diff_of([case]))
    kernel, copy = (
        page.locator(f".timeline .bar[title^={word}]").last for word in ("void", "host")
    )
    expect(kernel).to_have_text("solve")
    assert "--slower) 80%" in kernel.get_attribute("style")
    assert "--slower) 0%" in copy.get_attribute("style")
    page.get_by_role("button", name="solve +1 ms").click()
    expect(page.locator(".timeline .found")).to_have_count(8)
    view = page.get_by_role("group", name="Timeline").bounding_box()["width"]
    assert kernel.bounding_box()["width"] > view / 10
    copy.click()
    assert copy.bounding_box()["width"] > view / 4
    early = page.locator(".timeline .bar[title^=host]").nth(1)
    early.dispatch_event("click")
    scroller = page.get_by_role("group", name="Timeline")
    assert sum(left_and_right(early)) == pytest.approx(sum(left_and_right(scroller)), abs=4)
    rows = page.locator("section", has_text="Own time on the host").last.locator("tbody tr")
    expect(rows.first.locator("td")).to_have_text(
        ["aten::mm", "1", "1", "250 us", "750 us", "+500 us"]
    )
    expect(rows.last.locator("td").last).to_have_text("+0 s")


def test_two_traces_share_an_axis_above_their_operators(open_page, slowdiff):
    sides = [slowdiff.write(f"{time}.json", model(forward=time)) for time in (500, 2000)]
    page = open_page(slowdiff.json("diff", *sides, exits=1))
    base, head = (
        side.locator(".bar[title^='gemm_a']").bounding_box()
        for side in page.locator(".timeline .side").all()
    )
    assert head["x"] == pytest.approx(base["x"], abs=1)
    assert head["width"] == pytest.approx(4 * base["width"], rel=0.05)
    row = (
        page.get_by_role("row")
        .filter(has_text="aten::mm")
        .filter(has_text="500 us")
        .last.locator("> *")
    )
    expect(row).to_have_text(["aten::mm", "1", "1", "500 us", "2.00 ms", "+1.50 ms"])

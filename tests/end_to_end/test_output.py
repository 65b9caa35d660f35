"""The terminal table, Markdown and JUnit XML. Markdown is read with GitHub's own parser."""

import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import cmarkgfm
import pytest
import sample_documents as samples
from sample_documents import AWKWARD, AWKWARD_START, show

KINDS = ["report", "diff", "bisection", "history"]
FORMATS = ["table", "markdown", "junit", "html"]
COMMENT_LIMIT = 65_536


class Rendered(HTMLParser):
    """Markdown as GitHub renders it."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.inside, self.text, self.linkable = set(), [], "", ""
        unsafe = cmarkgfm.cmark.Options.CMARK_OPT_UNSAFE
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, options=unsafe))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.inside.append(tag)

    def handle_endtag(self, tag):
        assert self.inside.pop() == tag

    def handle_data(self, data):
        self.text += data.replace("\u200b", "")
        if "code" not in self.inside:
            self.linkable += data


def words(text):
    return " ".join(text.split())


def row(table, *starts):
    pattern = r"^" + r"\s+".join(map(re.escape, starts)) + r"\s.*$"
    return words(re.search(pattern, table, re.MULTILINE)[0])


def test_a_report_fits_80_columns_with_every_figure(slowdiff):
    table = show(slowdiff, samples.report())
    assert max(map(len, table.splitlines())) <= 80
    assert "\x1b" not in table
    expected = "loop 1048576 6.29 ms ±3.0% 18.9 ms 5.70 ms 100 MiB 8.15 G 27.4×"
    assert row(table, "loop", "1048576") == expected
    assert row(table, "mapped", "1048576").endswith(" 1.00×")
    assert "~1.50 ms" in row(table, "cpu", "batched")


def test_gpu_cases_show_the_four_numbers_and_name_a_stand_in(slowdiff):
    table = words(show(slowdiff, samples.report()))
    assert "cold context handle 1st run launch wall device" in table
    assert "270 ms 200 ms 50.0 ms 20.0 ms 11.0 us 500 us 440 us" in table
    assert "solve_kernel" in table
    assert "Not a real GPU" in table
    real = {**samples.report(), "environment": {"gpu.name": "Example GPU"}}
    assert "Not a real GPU" not in show(slowdiff, real)


def test_a_report_says_what_did_not_run(slowdiff):
    table = show(slowdiff, {**samples.report(), "partial": True})
    assert table.startswith("Partial report: 18 measured, 1 failed, 5 skipped")
    assert "crash/depth=9\n  killed by SIGSEGV\n  │ one\n  │ last words\n" in table
    assert table.count("needs 9 GiB of memory") == 1
    assert "syscalls not measured: ptrace is forbidden" in table


def test_only_variants_that_do_the_same_work_get_a_ratio(slowdiff):
    cases = [
        samples.case("store", 1e-3, op="set", send="buffered"),
        samples.case("store", 5e-3, op="set", send="per_field"),
        samples.case("store", 9e-3, op="scan", send="buffered"),
    ]
    table = show(slowdiff, samples.report_of(cases))
    assert re.findall(r"[\d.]+×", table) == ["1.00×", "5.00×"]


def test_parameters_that_do_not_fit_become_headings(slowdiff):
    cases = [
        samples.case("table", 1e-3, layout=layout, op=op, start=start)
        for layout in ("concatenated_blocks", "single")
        for op in ("gather", "embedding_backward")
        for start in (0, 2**32)
    ]
    table = show(slowdiff, samples.report_of(cases))
    assert max(map(len, table.splitlines())) <= 80
    assert table.count("100 MiB") == len(cases)
    assert table.count("op=embedding_backward") == 1


def test_a_diff_starts_with_the_worst_regression_and_its_causes(slowdiff):
    diff = samples.diff()
    table = show(slowdiff, diff)
    assert table.startswith("Verdict: slower · store/op=set 4.90× · system calls: sendto")
    assert "\ncases  2 slower, 1 failed, 1 lost," in table
    assert row(table, "store/op=set") == "store/op=set 2.60 us 12.7 us 4.90× 4.80× to 5.00×"
    in_order = [
        "store/op=set",
        "85% system calls: sendto: 1 -> 5 per call",
        diff["cases"][1]["id"],
        "killed by SIGSEGV",
        "no CUDA driver",
        "could resolve a change of 16%; --budget 42s would likely decide",
        "library.libopenblas: 0.3.21 → 0.3.27",
        "Same (1)",
    ]
    assert sorted(in_order, key=words(table).index) == in_order


@pytest.mark.parametrize(
    ("metric", "shown"), [("memory", "2.00 MiB 4.00 MiB"), ("items_per_second", "2.10 M 4.19 M")]
)
def test_units_follow_the_metric(slowdiff, metric, shown):
    case = samples.compared("one", "slower", 2, base=2 << 20, head=4 << 20)
    assert shown in words(show(slowdiff, samples.diff_of([case], metric=metric)))


def test_bisection_and_history(slowdiff):
    bisection = show(slowdiff, samples.bisection())
    assert bisection.startswith(f"First slow commit: {'c' * 40}\nSend each field at once\n")
    assert "bbbbbbbbbb skipped Break it no build" in words(bisection)
    assert "sendto" in bisection
    history = show(slowdiff, samples.history())
    assert re.search(r"^parse .* [▁▂]+█+ ", history, re.MULTILINE)
    assert "+40% slower from run 27 (night-27.json)" in words(history)
    assert "+25% slower by creep from run 2 " in words(history)


def test_markdown_folds_all_but_the_trouble(slowdiff):
    unfolded, *folded = show(slowdiff, samples.diff(), "markdown").split("<details>")
    for text in ("store/op=set", "sendto", "killed by SIGSEGV", "no CUDA driver"):
        assert text in Rendered(unfolded).text
    assert "copy/size=1" not in unfolded
    assert "copy/size=1" in "".join(folded)


def test_markdown_of_a_huge_diff_fits_a_comment_and_keeps_the_worst(slowdiff):
    markdown = show(slowdiff, samples.large_diff(3000), "markdown")
    assert COMMENT_LIMIT / 2 < len(markdown) <= COMMENT_LIMIT
    text = Rendered(markdown).text
    for kept in ("suite/case=2997", "parse_header", "exited with status 7", "Same (2000)"):
        assert kept in text
    assert re.search(r"and \d+ more", text)


@pytest.mark.parametrize("name", ["plain", "<" * 5000, "e" + "\u0301" * 50_000], ids=len)
def test_markdown_of_any_report_fits_a_comment(slowdiff, name):
    count = 1000 if name == "plain" else 40
    cases = [samples.case(f"{name}{n}", 1e-3, size=1) for n in range(count)]
    cases += [samples.not_run(f"{name}-{n}", "failed", name, stderr_tail=name) for n in range(40)]
    markdown = show(slowdiff, samples.report_of(cases), "markdown")
    assert len(markdown) <= COMMENT_LIMIT
    assert "Failed (40)" in markdown
    assert not Rendered(markdown).inside


def outcomes(xml):
    suite = ElementTree.fromstring(xml).find("testsuite")
    tests = suite.findall("testcase")
    assert int(suite.get("tests")) == len(tests)
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        assert int(suite.get(total)) == len(suite.findall(f"testcase/{tag}"))
    tags = {test.get("name"): [child.tag for child in test] for test in tests}
    return {name: found[0] for name, found in tags.items() if found and found[0] != "system-out"}


def test_junit_fails_where_the_gate_does(slowdiff):
    diff = samples.diff()
    xml = show(slowdiff, diff, "junit")
    assert outcomes(xml) == {
        **dict.fromkeys(["store/op=set", diff["cases"][1]["id"], "scan"], "failure"),
        "crash": "error",
        "copy/size=3": "skipped",
    }
    failure = ElementTree.fromstring(xml).find(".//testcase[@name='store/op=set']/failure")
    assert "4.90×" in failure.get("message")
    assert "sendto: 1 -> 5" in failure.text
    assert outcomes(show(slowdiff, samples.history(), "junit")) == {"parse": "failure"}
    report = outcomes(show(slowdiff, {**samples.report(), "partial": True}, "junit"))
    assert report["crash/depth=9"] == report["whole run"] == "error"


@pytest.mark.parametrize("kind", KINDS)
def test_users_text_stays_text(slowdiff, kind):
    document = samples.awkward_documents()[kind]
    table = show(slowdiff, document)
    assert AWKWARD_START in table
    assert not re.search(r"[\x00-\x09\x0b-\x1f\u202e]", table)
    assert len(table) < 8000

    rendered = Rendered(show(slowdiff, document, "markdown"))
    assert AWKWARD_START in rendered.text
    assert not rendered.inside
    assert not rendered.tags & {"script", "img", "a", "em", "h1"}
    assert not re.search(r"@\w|#\d", rendered.linkable)
    if kind != "bisection":
        assert (
            "|</script><img src=x onerror=document.title=1> @octocat #12 `x` *y*" in rendered.text
        )

    root = ElementTree.fromstring(show(slowdiff, document, "junit"))
    names = [test.get("name") for test in root.iter("testcase")]
    assert AWKWARD_START in "".join([*names, *root.itertext()])

    assert show(slowdiff, document, "html").count("</script>") == 2
    json.loads(show(slowdiff, document, "json"))


def test_an_awkward_name_survives_a_real_run(slowdiff):
    outputs = [word for end in ("json", "md", "xml", "html") for word in ("-o", f"out.{end}")]
    options = ["--name", AWKWARD, "--budget", "50ms", "--no-explain", *outputs]
    assert AWKWARD_START in slowdiff("run", *options, "--", "true").stdout
    saved = {path.suffix: path.read_text("utf-8") for path in slowdiff.folder.glob("out.*")}
    assert json.loads(saved[".json"])["cases"][0]["id"].startswith(AWKWARD[:11])
    assert AWKWARD_START in Rendered(saved[".md"]).text
    test = ElementTree.fromstring(saved[".xml"]).find(".//testcase")
    assert test.get("name").startswith(AWKWARD_START)
    assert "<img" not in saved[".html"]


@pytest.mark.parametrize("output", FORMATS)
def test_a_base_of_zero_has_no_ratio_and_says_why(slowdiff, output):
    for name, median in (("base.json", 0), ("head.json", 1e-3)):
        slowdiff.write(name, samples.report_of([samples.case("free", median)]))
    arguments = ["base.json", "head.json"]
    [case] = slowdiff.json("diff", *arguments, exits=4)["cases"]
    assert case.get("ratio") is None
    text = slowdiff("diff", *arguments, "--format", output, exits=4).stdout
    assert words(case["reason"])[:30] in words(text)
    assert "no ratio" in text
    if output != "html":
        assert not re.search(r"\b(nan|inf)\b", text, re.IGNORECASE)


@pytest.mark.parametrize("output", FORMATS)
def test_no_output_is_a_command_to_a_ci_runner(slowdiff, output):
    names = ["::error::a", "\u00a0::warning::b", "c ##[error]d", "##vso[task.complete]"]
    cases = [samples.case(name, 1e-3) for name in names]
    cases.append(samples.not_run("e", "failed", "::error::f " * 30, stderr_tail="\n".join(names)))
    text = show(slowdiff, samples.report_of(cases), output)
    assert not re.search(r"^\s*::\w+::|##(vso)?\[", text, re.MULTILINE)
    if output == "json":
        assert [case["id"] for case in json.loads(text)["cases"]] == [*names, "e"]
    if output == "junit":
        assert [test.get("name") for test in ElementTree.fromstring(text).iter("testcase")] == [
            *names,
            "e",
        ]


def test_no_error_or_listed_id_is_a_command_to_a_ci_runner(slowdiff):
    said = slowdiff("show", "a\n::error::b ##[error]c", exits=2).stderr
    assert "\n\\::error::b #\\#[error]c" in said
    path = slowdiff.write("s.json", {"name": "::error::a", "command": "true"})
    listed = slowdiff("list", path).stdout
    assert listed == "\\::error::a\n"
    assert slowdiff("list", path, "--filter", listed.strip()).stdout == listed


def test_markdown_links_no_issue_or_address(slowdiff):
    reason = "GH-12 gh-13 WWW.example.com <me@example.com>"
    report = samples.report_of([samples.not_run("a", "failed", reason)])
    markdown = show(slowdiff, report, "markdown")
    assert reason in Rendered(markdown).text
    assert not re.search("gh-|www|example", Rendered(markdown).linkable, re.IGNORECASE)
    assert "me</code><code>&#64;" in markdown

"""What a reviewer reads first: the headline, the causes, accepted cases, links and the command."""

from html import unescape
from xml.etree import ElementTree

import cmarkgfm
import pytest
import sample_documents as samples
from sample_documents import LONG_LINE, changed_line, compared, diff_of, show
from test_output import Rendered, outcomes, words

FAILED = {"id": "crash", "verdict": "failed", "reason": "killed by SIGSEGV\nits last words"}
SAME = compared("idle", "same", 1)


def slower(name="sum", ratio=2, *findings, **fields):
    return compared(name, "slower", ratio, findings=list(findings), **fields)


def finding(kind, message, share=1, **fields):
    return {"kind": kind, "message": message, "share": share, **fields}


@pytest.mark.parametrize(
    ("verdict", "cases", "headline"),
    [
        (
            "slower",
            [slower("small", 1.2), slower("sum", 3, changed_line()), FAILED],
            "slower · sum 3.00× · changed code at src/sum.c:12",
        ),
        (
            "slower",
            [slower("sum", 1.3, changed_line(0.3))],
            "slower · sum +30% · changed code at src/sum.c:12 (30% of it)",
        ),
        (
            "slower",
            [slower("sum", 2, finding("gpu_new_kind", "f(a, b) grew, about all of it"))],
            "slower · sum 2.00× · GPU new kind: f(a, b) grew",
        ),
        (
            "slower",
            [slower("sum", 2, finding("unexplained", "no probe ran"))],
            "slower · sum 2.00× · no cause found",
        ),
        (
            "slower",
            [slower("meant", 9, accepted=True), slower("sum", 2)],
            "slower · sum 2.00×",
        ),
        ("slower", [slower("meant", 9, accepted=True), SAME], "slower (accepted) · meant 9.00×"),
        (
            "slower",
            [slower("meant", 9, accepted=True), FAILED],
            "slower (accepted) · crash failed · killed by SIGSEGV",
        ),
        (
            "slower",
            [slower("sum", 2, finding("page_faults", "page faults: 1 -> 9, about all of it"))],
            "slower · sum 2.00× · page faults: 1 -> 9",
        ),
        (
            "slower",
            [slower("sum", 2, changed_line(None), changed_line(None, line=40))],
            "slower · sum 2.00× · one of 2 changes to the code",
        ),
        ("failed", [SAME, FAILED], "failed · crash · killed by SIGSEGV"),
        ("same", [SAME, {"id": "old", "verdict": "removed"}], "same · old removed"),
        ("faster", [SAME, compared("sum", "faster", 0.8)], "faster · sum -20%"),
        ("same", [SAME, compared("other", "same", 1)], "same (2 same)"),
    ],
)
def test_the_first_line_has_the_worst_case_its_size_and_its_cause(
    slowdiff, verdict, cases, headline
):
    document = diff_of(cases, verdict)
    assert show(slowdiff, document).splitlines()[0] == f"Verdict: {headline}"
    heading = show(slowdiff, document, "markdown").splitlines()[0]
    assert Rendered(heading).text.strip().endswith(f"Verdict: {headline}")
    assert f"<title>Verdict: {headline} · slowdiff" in unescape(show(slowdiff, document, "html"))


def test_a_long_id_and_path_give_way_to_the_cause(slowdiff):
    cause = changed_line()
    cause["source"]["file"] = "deep/" * 20 + "sum.c"
    table = show(slowdiff, diff_of([slower("suite/" + "x" * 100 + "/n=9", 2, cause)]))
    first = table.splitlines()[0]
    assert len(first) == 80
    assert first.endswith("/n=9 2.00× · changed code at sum.c:12")


def test_the_changed_line_is_whole_beside_the_one_that_it_replaced(slowdiff):
    document = diff_of([slower("sum", 2, changed_line())])
    table = show(slowdiff, document)
    assert max(map(len, table.splitlines())) <= 80
    assert f'now runs "{LONG_LINE}", most in sorted - total += cached; + {LONG_LINE}' in words(
        table
    )
    assert "for (;;)" not in table
    assert LONG_LINE in show(slowdiff, document, "junit")


def test_a_line_that_was_only_added_stands_once_in_a_terminal(slowdiff):
    cause = changed_line(hunk=f"@@ -11,1 +11,2 @@\n {{\n+  {LONG_LINE}")
    assert words(show(slowdiff, diff_of([slower("sum", 2, cause)]))).count(LONG_LINE) == 1


def test_findings_that_restate_the_first_are_folded(slowdiff):
    first = changed_line()
    restating = finding("syscalls", "write: 4 -> 900 per call, from sum", source=first["source"])
    package = finding("environment", "libc: 1 -> 2, and more", source=first["source"])
    callee = finding("hot_function", "qsort in libc, called from sum", 0.1)
    document = diff_of([slower("sum", 2, first, restating, callee, package)])
    table = words(show(slowdiff, document))
    assert (
        "↳ seen as system calls: write: 4 -> 900 per call; time in code: qsort in libc ↳ env"
        in table
    )
    assert package["message"] in table
    assert (
        restating["message"]
        in ElementTree.fromstring(show(slowdiff, document, "junit")).find(".//failure").text
    )


@pytest.mark.parametrize("output", ["table", "markdown"])
def test_a_cause_that_cases_share_stands_once(slowdiff, output):
    cases = [slower(f"sum/n={n}", 2 + n, changed_line(0.8)) for n in range(3)]
    cases[0]["findings"].append(finding("page_faults", "faults of its own", 0.2))
    cases += [
        slower("elsewhere", 3.5, changed_line(line=40)),
        slower("little", 1.5, changed_line(0.2)),
    ]
    text = words(show(slowdiff, diff_of(cases), output))
    shared, rest = text.split("Slower, with one cause (3)")[1].split("Slower (2)")
    assert shared.count("now runs") == shared.count("total += cached") == 1
    assert all(case["id"] in shared for case in cases[:3])
    assert "faults of its own" in shared
    assert rest.count("now runs") == 2


def test_symptoms_of_one_sort_are_not_one_cause(slowdiff):
    def occupancy(now):
        return finding("gpu_counter", f"occupancy 89% -> {now}%", evidence={"cause": "occupancy"})

    cases = [slower("copy", 9, occupancy(3)), slower("scale", 2, occupancy(22))]
    assert "Slower (2)" in show(slowdiff, diff_of(cases))


def test_an_accepted_case_is_shown_and_fails_nothing(slowdiff):
    cases = [slower("meant", 2, changed_line(), accepted=True), {**FAILED, "accepted": True}]
    document = diff_of(cases)
    for output in ("table", "markdown"):
        unfolded = words(show(slowdiff, document, output).split("<details>")[0])
        assert "1 failed, 1 accepted" in unfolded
        assert "now runs" in unfolded.split("Accepted (1)")[1]
    xml = show(slowdiff, document, "junit")
    assert outcomes(xml) == {"crash": "error"}
    assert "accepted" in ElementTree.fromstring(xml).find(".//*[@name='meant']/system-out").text


def test_markdown_has_the_hunk_the_link_and_the_command(slowdiff):
    command = "slowdiff ab --git 1a2b..3c4d --build 'make -j' -- ./sum"
    document = diff_of(
        [slower("sum", 2, changed_line())],
        command=command,
        builds={"base": "kept", "head": "built"},
        source_links={"src/sum.c:12": "https://forge.example/a (b)/sum.c?x=1&copy;#L12"},
    )
    markdown = show(slowdiff, document, "markdown")
    page = cmarkgfm.github_flavored_markdown_to_html(markdown)
    url = "https://forge.example/a%20%28b%29/sum.c?x=1&amp;copy;#L12"
    assert f'<a href="{url}">src/sum.c:12</a>' in page
    assert f'<pre lang="sh"><code>{command}\n' in page
    assert '<pre lang="diff"><code>@@ -11,3 +11,3 @@\n     for (;;) {\n-        total' in page
    assert f"+        {LONG_LINE}\n" in page
    assert "build base kept, head built" in words(Rendered(markdown).text)


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "file:///etc/passwd", "//host/a", " http://a"]
)
@pytest.mark.parametrize("output", ["markdown", "html"])
def test_only_web_addresses_are_linked(slowdiff, url, output):
    document = diff_of([slower("sum", 2, changed_line())], source_links={"src/sum.c:12": url})
    assert url.strip() not in show(slowdiff, document, output)


def test_a_huge_comment_keeps_its_command(slowdiff):
    markdown = show(slowdiff, {**samples.large_diff(3000), "command": "x" * 3000}, "markdown")
    assert len(markdown) <= 65_536
    assert "x" * 3000 in markdown

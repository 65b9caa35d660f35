"""What a diff names in public traces, as they are and with planted regressions."""

import pytest
from pytest import approx
from trace_corpus import CORPUS, WHOLE
from trace_edits import Trace


@pytest.mark.parametrize("name", CORPUS)
def test_a_planted_regression_is_the_first_finding(slowdiff, public_data, name):
    regression = CORPUS[name]
    sides = regression.write(public_data, slowdiff.folder)
    [case] = slowdiff.json("diff", *sides, "--metric", regression.metric, exits=(0, 1))["cases"]
    assert regression.is_named_by(case), (case["verdict"], case["findings"][:2])


@pytest.mark.parametrize("name", WHOLE)
def test_jitter_is_no_finding(slowdiff, public_data, name):
    base = public_data / "kineto" / f"{name}.json.gz"
    trace = Trace(base)
    trace.jitter(seed=name)
    head = trace.write(slowdiff.folder / "head.json")
    for metric in ("wall", "gpu"):
        [case] = slowdiff.json("diff", base, head, "--metric", metric)["cases"]
        assert case["verdict"] in ("same", "inconclusive")
        assert case["findings"] == []


def test_two_cards_are_compared_by_operator(slowdiff, public_data):
    sides = [public_data / "kineto" / f"vit_{card}.json.gz" for card in ("h100", "mi300")]
    [case] = slowdiff.json("diff", *sides, "--metric", "gpu", exits=1)["cases"]
    memsets = 4.4e-6  # GPU time too, beside the kernels'
    assert (case["base"], case["head"]) == approx((1221e-6 + memsets, 1716e-6), abs=1e-6)
    grown = [
        (evidence["operator"], evidence["head_seconds"] - evidence["base_seconds"])
        for evidence in (finding["evidence"] for finding in case["findings"][:2])
    ]
    assert grown == [
        ("aten::_flash_attention_forward", approx(252e-6, abs=1e-6)),
        ("aten::addmm", approx(207e-6, abs=1e-6)),
    ]
    file = "transformers/models/vit/modeling_vit.py"
    assert case["findings"][0]["source"] == {"function": "forward", "file": file, "line": 252}
    assert case["findings"][-1]["message"].startswith("gpu.name: ")
    assert "another variant of at::native::vectorized" in case["findings"][2]["message"]


@pytest.mark.parametrize(("name", "count", "ms"), [("before", 4010, 535.2), ("after", 3587, 488.8)])
def test_nsight_exports_give_their_kernels(slowdiff, public_data, name, count, ms):
    [case] = slowdiff.json("show", public_data / "nsys" / f"{name}.sqlite.gz")["cases"]
    gpu = case["gpu"]
    assert (gpu["kernel_count"], gpu["kernel_seconds"]) == (count, approx(ms / 1e3, abs=1e-4))
    assert len(case["processes"][0]["samples"]) == 1
    assert "aten::addmm" in {row.get("operator") for row in gpu["work"]}

"""A PyTorch program whose GPU work is known, for gpu-check to trace. judge.cpp has the counts."""

import torch  # type: ignore[import-not-found]

values = torch.zeros(1 << 20, device="cuda")
for _ in range(25):
    torch.cuda.nvtx.range_push("step")
    values.add_(1)
    torch.cuda.nvtx.range_pop()
assert values.cpu().eq(25).all()

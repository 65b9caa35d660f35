"""Trains a small network on the GPU, and never waits for it."""

import torch  # type: ignore[import-not-found]

layers = [torch.nn.Linear(4096, 4096) for _ in range(4)]
network = torch.nn.Sequential(*layers).to("cuda", torch.bfloat16)
optimizer = torch.optim.SGD(network.parameters(), 1e-4)
batch = torch.rand(8192, 4096, device="cuda", dtype=torch.bfloat16)


def step() -> None:
    scores = network(batch)
    loss = scores.mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


if __name__ == "__main__":
    for _ in range(300):
        step()

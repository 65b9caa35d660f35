"""Waits for JAX, whose calls return before their work is done, on a CPU too."""

from __future__ import annotations

import contextlib
import sys
from typing import Any, Callable


def holds_arrays(value: object) -> bool:
    # Never imported from here: that would change what is measured.
    if jax := sys.modules.get("jax"):
        with contextlib.suppress(Exception):  # such as a dict whose keys cannot be sorted
            leaves = jax.tree_util.tree_leaves(value)
            return any(hasattr(type(leaf), "block_until_ready") for leaf in leaves)
    return False


def fence_for(jax: Any, device: Any) -> Callable[[], object]:
    operand = jax.device_put(0, device)
    # Compiled ahead, so that jax.clear_caches() in the statement does not bring that back.
    increment = jax.jit(lambda number: number + 1).lower(operand).compile()
    return lambda: increment(operand).block_until_ready()


def fences() -> list[Callable[[], object]]:
    """For work whose result the statement drops or stores. JAX has no call that waits for a
    device, but each runs its work in order, so a trivial computation ends after all of it."""
    with contextlib.suppress(Exception):
        # Any public question would start the backends, and take most of a GPU's memory.
        if sys.modules["jax._src.xla_bridge"].backends_are_initialized():
            jax = sys.modules["jax"]
            local = jax.local_devices()
            used = {device for array in jax.live_arrays() for device in array.devices()}
            ours = [device for device in used if device.process_index == jax.process_index()]
            return [fence_for(jax, device) for device in ours or local[:1]]
    return []

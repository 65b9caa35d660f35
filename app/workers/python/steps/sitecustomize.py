"""For --steps optimizer: tells slowdiff of each step, in a program that knows nothing of it."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from typing import Any

# An optimizer leads until the others have taken this many steps without it.
MOST_STEPS_OF_OTHERS = 50


class Steps:
    """A program may step several optimizers in turn, or one inside another. One of them counts."""

    def __init__(self) -> None:
        self.leader: Any = lambda: None
        self.steps_of_others = 0
        self.pipe = -1

    def after_step(self, optimizer: Any, *_: Any) -> None:
        leader = self.leader()
        if leader is not optimizer:
            self.steps_of_others += 1
            if leader is not None and self.steps_of_others < MOST_STEPS_OF_OTHERS:
                return
            self.leader = importlib.import_module("weakref").ref(optimizer)
        self.steps_of_others = 0
        cuda = sys.modules["torch"].cuda
        if cuda.is_initialized() and not cuda.is_current_stream_capturing():
            cuda.synchronize()
        if os.environ.get("RANK", "0") != "0":
            return
        if self.pipe < 0:
            self.pipe = os.open(os.environ["SLOWDIFF_STEPS"], os.O_WRONLY)
        os.write(self.pipe, b".\n")


class OptimizerFinder:
    """Registers the hook as PyTorch is imported, so that no other Python pays for it."""

    def find_spec(self, name: str, *_: Any) -> Any:
        if name != "torch.optim.optimizer":
            return None
        sys.meta_path.remove(self)
        spec = importlib.import_module("importlib.util").find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_hook(module: Any) -> None:
            execute(module)
            if register := getattr(module, "register_optimizer_step_post_hook", None):
                register(Steps().after_step)

        spec.loader.exec_module = execute_and_hook
        return spec


def run_users_sitecustomize() -> None:
    with contextlib.suppress(ValueError):
        sys.path.remove(os.path.dirname(__file__))
    ours = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


sys.meta_path.insert(0, OptimizerFinder())
run_users_sitecustomize()

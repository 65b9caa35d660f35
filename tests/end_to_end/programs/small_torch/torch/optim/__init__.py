from .optimizer import Optimizer as Optimizer

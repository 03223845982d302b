"""A network: its modules, their tensors, and what it makes of some samples."""

from dataclasses import dataclass

import numpy as np

from nn.architecture import Module, Shape, design
from nn.chance import Purpose, generator
from nn.engine.passes import SPARSE_BELOW, Prediction
from nn.engine.storage import Store
from nn.rows import Rows
from nn.settings import Settings


@dataclass(frozen=True)
class Network:
    shape: Shape  # of the input
    modules: list[Module]
    tensors: dict[str, np.ndarray]  # as in PyTorch: "0.weight" is NHidden x NInput

    @classmethod
    def new(cls, settings: Settings, shape: Shape, outputs: int) -> "Network":
        modules, draw = design(settings, shape, outputs), generator(settings.seed, Purpose.START)
        tensors = {
            f"{index}.{role}": draw.standard_normal(size).astype(settings.precision)
            for index, module in enumerate(modules)
            for role, size in module.tensors.items()
        }
        return cls(shape, modules, tensors)

    @property
    def dtype(self) -> np.dtype:
        return next(iter(self.tensors.values())).dtype

    @property
    def body(self) -> list[Module]:
        """The modules up to the last net input. The cost applies the output's activation itself."""
        return self.modules[:-1] if self.modules[-1].kind == "Sigmoid" else self.modules

    def store(self, rows: Rows, threads: int = 1) -> Store:
        """The tensors, laid out for the engine to work on samples like these."""
        return Store(self.tensors, self.dtype, rows.density < SPARSE_BELOW, threads)

    def net_inputs(self, rows: Rows, threads: int | None = None) -> np.ndarray:
        """The output neurons' net inputs. The highest has the highest activation, even where those round to 1."""
        return Prediction(self.body, self.shape, self.store(rows), rows, np.arange(len(rows)), threads).run()

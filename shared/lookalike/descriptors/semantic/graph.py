"""A small writer of ONNX graphs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from lookalike.descriptors.semantic.checkpoint import WIDTH, Affine

Operand = str | float | list[int] | NDArray[Any]  # a value's name, or a constant
CONTRIB = "com.microsoft"


class Graph:
    """Each call adds a node and returns the name of its result."""

    def __init__(self) -> None:
        self._inputs: list[ValueInfoProto] = []
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def input(self, name: str, kind: type[np.generic], shape: list[int | str]) -> str:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._inputs.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        return self.several(1, operator, *operands, **attributes)[0]

    def several(
        self, count: int, operator: str, *operands: Operand, **attributes: Any
    ) -> list[str]:
        """A node with `count` results."""
        results = [f"{operator}{len(self._nodes)}_{index}" for index in range(count)]
        names = [self._name(operand) for operand in operands]
        self._nodes.append(helper.make_node(operator, names, results, **attributes))
        return results

    def affine(self, x: str, layer: Affine) -> str:
        return self("Gemm", x, layer.weight, layer.bias)

    def normalise(self, x: str) -> str:
        """A layer norm with no gain or shift."""
        return self("LayerNormalization", x, np.ones(WIDTH, np.float32), epsilon=1e-6)

    def model(self, *outputs: str) -> ModelProto:
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        return helper.make_model(
            helper.make_graph(self._nodes, "siglip2", self._inputs, results, self._constants),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(CONTRIB, 1)],
            ir_version=10,
        )

    def _name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        value = np.asarray(operand, np.float32 if isinstance(operand, float) else None)
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name

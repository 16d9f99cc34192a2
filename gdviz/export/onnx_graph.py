"""An ONNX graph in float64, of operators that runtimes have had for years."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from gdviz.export.recipe import Category, Recipe, recipe_of
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.models.model import Model
from gdviz.tables.names import unused_name

_OUTPUT = "prediction"
_ML = "ai.onnx.ml"


class _Graph:
    def __init__(self, taken: set[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._taken = taken

    def add(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """Apply an operator to names of values, or to constants. Returns the result's name."""
        inputs = [x if isinstance(x, str) else self._constant(x) for x in operands]
        output = unused_name(f"{operator}_{len(self.nodes)}", self._taken)
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def is_finite(self, value: str) -> str:
        return self.add("Less", self.add("Abs", value), np.inf)

    def _constant(self, value: Any) -> str:
        name = unused_name(f"constant_{len(self.constants)}", self._taken)
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def encode(model: Model) -> bytes:
    recipe = recipe_of(model)
    taken = {_OUTPUT, *(spec.name for spec in recipe.inputs)}
    graph, inputs, values = _Graph(taken), [], []
    for spec in recipe.inputs:
        name = unused_name(spec.name, taken) if spec.name == _OUTPUT else spec.name
        if isinstance(spec, Category):
            inputs.append(helper.make_tensor_value_info(name, TensorProto.STRING, ["N", 1]))
            values.append(_category(graph, name, spec))
        else:
            inputs.append(helper.make_tensor_value_info(name, TensorProto.DOUBLE, ["N", 1]))
            values.append(_number(graph, name, spec, recipe.blank_numbers))
    for index in recipe.markers:
        known = _is_known(graph, inputs[index].name, recipe.blank_numbers)
        values.append(graph.add("Where", known, 0.0, 1.0))
    score = _score(graph, values, recipe)
    score = graph.add("Where", graph.is_finite(score), score, np.nan)
    if recipe.logistic:
        # Runtimes approximate Sigmoid, and lose the digits of small probabilities.
        graph.add("Div", 1.0, graph.add("Add", 1.0, graph.add("Exp", graph.add("Neg", score))))
    graph.nodes[-1].output[0] = _OUTPUT
    output = helper.make_tensor_value_info(_OUTPUT, TensorProto.DOUBLE, ["N", 1])
    opsets = [helper.make_opsetid("", 17)]
    if any(isinstance(spec, Category) for spec in recipe.inputs):
        opsets.append(helper.make_opsetid(_ML, 2))
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "gdviz", inputs, [output], graph.constants),
        opset_imports=opsets,
        ir_version=8,
        producer_name="gdviz",
        doc_string=f"Predicts {recipe.meaning}. NaN where a row cannot be scored.",
    )
    return bytes(proto.SerializeToString())


def _number(graph: _Graph, name: str, spec: NumberInput, blanks: tuple[float, ...]) -> str:
    if blanks or spec.fill is not None:
        known = _is_known(graph, name, blanks)
        name = graph.add("Where", known, name, np.nan if spec.fill is None else spec.fill)
    return graph.add("Sub", name, spec.centre) if spec.centre else name


def _is_known(graph: _Graph, name: str, blanks: tuple[float, ...]) -> str:
    known = graph.is_finite(name)
    for blank in blanks:
        known = graph.add("And", known, graph.add("Not", graph.add("Equal", name, blank)))
    return known


def _category(graph: _Graph, name: str, spec: Category) -> str:
    # ONNX cannot trim text, so a space on either side makes a spelling of its own.
    codes = {
        padding.format(spelling): code
        for padding in (" {}", "{} ", "{}")
        for code, level in enumerate(spec.levels)
        for spelling in level.spellings
    }
    code = graph.add(
        "LabelEncoder",
        name,
        domain=_ML,
        keys_strings=list(codes),
        values_int64s=list(codes.values()),
        default_int64=len(spec.levels),
    )
    unseen = np.nan if spec.unseen is None else spec.unseen
    return graph.add("Gather", [*(level.amount for level in spec.levels), unseen], code)


def _score(graph: _Graph, values: list[str], recipe: Recipe) -> str:
    """All the products of one degree are made at once."""
    matrix = graph.add("Concat", *values, axis=1)
    score = graph.add("MatMul", matrix, [[p.weight] for p in recipe.products[: len(values)]])
    for degree in sorted({len(p.inputs) for p in recipe.products} - {1}):
        products = [p for p in recipe.products if len(p.inputs) == degree]
        positions = np.array([p.inputs for p in products], np.int64).T
        terms, *factors = (graph.add("Gather", matrix, row, axis=1) for row in positions)
        for factor in factors:
            terms = graph.add("Mul", terms, factor)
        score = graph.add("Add", score, graph.add("MatMul", terms, [[p.weight] for p in products]))
    return graph.add("Add", score, recipe.bias)

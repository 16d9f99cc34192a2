"""An ONNX graph in float64. Only dates need operators that runtimes have not had for years."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from gdviz.core.expressions import (
    Constant,
    DatePart,
    Expression,
    IsBlank,
    Lookup,
    Number,
    Operation,
    Variable,
)
from gdviz.core.expressions.operations import UNBOUNDED
from gdviz.export.dates import in_onnx
from gdviz.export.dates.layouts import DateColumn, date_columns
from gdviz.export.recipe import Recipe, recipe_of
from gdviz.modelling.families.link import Output
from gdviz.modelling.models.model import Model
from gdviz.tables.names import unused_name

_ML = "ai.onnx.ml"
# An operator and its operands, where "a" and "b" are the operation's own.
_SPELLINGS: dict[str, tuple[Any, ...]] = {
    "add": ("Add", "a", "b"),
    "subtract": ("Sub", "a", "b"),
    "multiply": ("Mul", "a", "b"),
    "divide": ("Div", "a", "b"),
    "negative": ("Neg", "a"),
    # Runtimes differ in what Min and Max make of NaN.
    "minimum": ("Where", ("Less", "a", "b"), "a", ("Where", ("Equal", "a", "a"), "b", "a")),
    "maximum": ("Where", ("Less", "b", "a"), "a", ("Where", ("Equal", "a", "a"), "b", "a")),
    "exp": ("Exp", "a"),
    "log": ("Log", "a"),
    "sqrt": ("Sqrt", "a"),
    "sin": ("Sin", "a"),
    "coalesce": ("Where", ("Less", ("Abs", "a"), np.inf), "a", "b"),
    "step": (
        "Where",
        ("Equal", "a", 0.0),
        "b",
        ("Where", ("Less", "a", 0.0), 0.0, ("Where", ("Less", 0.0, "a"), 1.0, "a")),
    ),
}


class _Graph:
    def __init__(self, recipe: Recipe, outputs: list[str], dates: dict[int, DateColumn]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.variables: list[str] = []
        """The names of the link's."""
        self._recipe, self._taken = recipe, {*outputs, *recipe.names}
        self.inputs = [unused_name(n, self._taken) if n in outputs else n for n in recipe.names]
        self._values: dict[tuple[Expression, bool], str] = {}
        self._codes: dict[int, str] = {}
        self._dates = {
            column: in_onnx.DateNodes(self.add, self.inputs[column], date)
            for column, date in dates.items()
        }

    def add(self, operator: str, *operands: Any, spare_outputs: int = 0, **attributes: Any) -> str:
        """Apply an operator to names of values, or to constants. Returns the result's name."""
        inputs = [x if isinstance(x, str) else self._constant(x) for x in operands]
        output = unused_name(f"{operator}_{len(self.nodes)}", self._taken)
        spare = [unused_name(f"{output}_{at}", self._taken) for at in range(spare_outputs)]
        self.nodes.append(helper.make_node(operator, inputs, [output, *spare], **attributes))
        return output

    def value(self, expression: Expression, is_operand: bool = False) -> str:
        if (key := (expression, is_operand)) not in self._values:
            self._values[key] = self._new_value(*key)
        return self._values[key]

    def _new_value(self, expression: Expression, is_operand: bool) -> str:
        match expression:
            case Number(column) | IsBlank(column) | DatePart(column) if column in self._dates:
                return self._dates[column].leaf(expression)
            case Constant(value):
                return self._constant(value)
            case Number(column, None) if not (is_operand or self._recipe.blank_numbers):
                # An infinity is a blank too, and no operation keeps it from the score here.
                return self.inputs[column]
            case Number(column, fill):
                blank = np.nan if fill is None else fill
                return self.add("Where", self._is_known(column), self.inputs[column], blank)
            case IsBlank(column):
                return self.add("Where", self._is_known(column), 0.0, 1.0)
            case Lookup():
                return self._lookup(expression)
            case Operation(name, operands):
                values = [self.value(x, is_operand=True) for x in operands]
                result = self._spell(_SPELLINGS[name], {"a": values[0], "b": values[-1]})
                return self.finite_or_nan(result) if name in UNBOUNDED else result
        assert isinstance(expression, Variable)
        return self.variables[expression.position]

    def add_output(self, output: Output) -> ValueInfoProto:
        """A label is empty where there is none."""
        value, kind = self.value(output.expression), TensorProto.DOUBLE
        if labels := output.labels:
            position = self.add("Where", self._is_finite(value), value, float(len(labels)))
            position = self.add("Cast", position, to=TensorProto.INT64)
            self.add("Gather", np.array([*labels, ""], object), position)
            kind = TensorProto.STRING
        else:
            self.finite_or_nan(value)
        self.nodes[-1].output[0] = output.name
        return helper.make_tensor_value_info(output.name, kind, ["N", 1])

    def finite_or_nan(self, value: str) -> str:
        return self.add("Where", self._is_finite(value), value, np.nan)

    def _spell(self, spelling: tuple[Any, ...], named: dict[str, str]) -> str:
        parts = [self._spell(x, named) if type(x) is tuple else named.get(x, x) for x in spelling]
        return self.add(*parts)

    def _is_finite(self, value: str) -> str:
        return self.add("Less", self.add("Abs", value), np.inf)

    def _is_known(self, column: int) -> str:
        known = self._is_finite(name := self.inputs[column])
        for blank in self._recipe.blank_numbers:
            known = self.add("And", known, self.add("Not", self.add("Equal", name, blank)))
        return known

    def _lookup(self, lookup: Lookup) -> str:
        if lookup.column not in self._codes:
            self._codes[lookup.column] = self._code(lookup.column)
        amounts = [amount for amount, _ in self._recipe.levels(lookup)]
        unknown = np.nan if lookup.unknown is None else lookup.unknown
        return self.add("Gather", np.array([*amounts, unknown], float), self._codes[lookup.column])

    def _code(self, column: int) -> str:
        levels = self._recipe.spellings[column]
        # ONNX cannot trim text, so a space on either side makes a spelling of its own.
        codes = {
            padding.format(spelling): code
            for padding in (" {}", "{} ", "{}")
            for code, spellings in enumerate(levels)
            for spelling in spellings
        }
        return self.add(
            "LabelEncoder",
            self.inputs[column],
            domain=_ML,
            keys_strings=list(codes),
            values_int64s=list(codes.values()),
            default_int64=len(levels),
        )

    def _constant(self, value: Any) -> str:
        name = unused_name(f"constant_{len(self.constants)}", self._taken)
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def encode(model: Model) -> bytes:
    recipe = recipe_of(model)
    link, dates = model.link, date_columns(model)
    graph = _Graph(recipe, [output.name for output in link.outputs], dates)
    scores = graph.finite_or_nan(graph.add("Add", _weighted_sum(graph, recipe), recipe.biases))
    graph.variables += [graph.add("Gather", scores, [k], axis=1) for k in range(len(recipe.biases))]
    for step in link.working:
        graph.variables.append(graph.value(step.expression))
    outputs = list(map(graph.add_output, link.outputs))
    inputs = []
    for column, name in enumerate(graph.inputs):
        is_text = column in recipe.spellings or column in dates
        kind = TensorProto.STRING if is_text else TensorProto.DOUBLE
        inputs.append(helper.make_tensor_value_info(name, kind, ["N", 1]))
    opsets = [helper.make_opsetid("", in_onnx.OPSET if dates else 17)]
    if recipe.spellings:
        opsets.append(helper.make_opsetid(_ML, 2))
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "gdviz", inputs, outputs, graph.constants),
        opset_imports=opsets,
        ir_version=in_onnx.IR_VERSION if dates else 8,
        producer_name="gdviz",
        doc_string=f"Predicts {model.meaning}. NaN where a row cannot be scored.",
    )
    return bytes(proto.SerializeToString())


def _weighted_sum(graph: _Graph, recipe: Recipe) -> str:
    """All the products of one degree are made at once."""
    values = [graph.value(value.expression) for value in recipe.values]
    matrix = graph.add("Concat", *values, axis=1)
    score = graph.add("MatMul", matrix, [p.weights for p in recipe.products[: len(values)]])
    for degree in sorted({len(p.factors) for p in recipe.products} - {1}):
        products = [p for p in recipe.products if len(p.factors) == degree]
        positions = np.array([p.factors for p in products], np.int64).T
        terms, *factors = (graph.add("Gather", matrix, row, axis=1) for row in positions)
        for factor in factors:
            terms = graph.add("Mul", terms, factor)
        score = graph.add("Add", score, graph.add("MatMul", terms, [p.weights for p in products]))
    return score

"""The command line's grammar and its help."""

import re
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace, RawTextHelpFormatter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, get_args

from gdviz import __version__
from gdviz.cli import commands
from gdviz.cli.terminal import show
from gdviz.core.rows.scaling import SCALINGS
from gdviz.core.solvers import SOLVERS
from gdviz.export import FORMATS
from gdviz.export.reproduce import flag
from gdviz.modelling.settings import MISSING_POLICIES, TASKS, Settings
from gdviz.tables.options import Kind, Mark

_ABOUT = """\
Watch gradient descent on your own data, and take the model anywhere.

commands:
  gdviz [FILE]                   open the window, on a table or a project
  gdviz fit FILE                 fit a model and report on it
  gdviz inspect FILE             show how a table is read
  gdviz predict MODEL.json FILE  add a prediction to each row of a table
  gdviz export MODEL.json OUT    write a model in a form that runs elsewhere"""
_EXAMPLES = """\
examples:
  gdviz fit houses.csv --target price --out model.json
  gdviz fit houses.csv --solver gd --alpha 0.1 --degree 2 --lambda auto
  gdviz predict model.json new.csv --out priced.csv

`gdviz COMMAND --help` lists a command's options.
Exit status: 0 done, 2 bad input or usage, 3 the run did not converge."""
_MISSING = (
    "drop rows with a blank number; use its column's mean; or fill: also mark the blanks, and "
    "count unseen levels as average, so that every row is scored"
)
_LAMBDA = (
    "the ridge penalty; auto is by cross-validation (default: 0, unless the cost needs one to have "
    "an optimum)"
)
_TABLE = "a table: text, .gz, .xlsx or Parquet"
_MODEL = "a model that gdviz saved"


class _Parser(ArgumentParser):
    def _parse_optional(self, arg_string: str) -> Any:
        # argparse takes -1e-3, or a column called -x, for an option that it does not know.
        is_value = re.match("-[^-]", arg_string) and arg_string != "-h"
        return None if is_value else super()._parse_optional(arg_string)

    def print_help(self, file: object = None) -> None:
        show(self.format_help().rstrip())


def parse(arguments: Sequence[str]) -> Namespace:
    """The options that were given, under their fields' names, and the function to `run`."""
    grammars = {"fit": _fit, "inspect": _inspect, "predict": _predict, "export": _export}
    if not arguments or arguments[0] not in grammars:
        return _window().parse_args(arguments)
    command, *rest = arguments
    parser = _Parser(f"gdviz {command}", argument_default=SUPPRESS, allow_abbrev=False)
    grammars[command](parser)
    return parser.parse_args(rest)


def _window() -> ArgumentParser:
    usage = "gdviz [FILE]\n       gdviz {fit,inspect,predict,export} ..."
    parser = _Parser("gdviz", usage, _ABOUT, _EXAMPLES, formatter_class=RawTextHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, help=SUPPRESS)
    parser.add_argument("--version", action="version", version=f"gdviz {__version__}")
    parser.set_defaults(run=commands.window)
    return parser


def _fit(parser: ArgumentParser) -> None:
    parser.usage = "gdviz fit FILE [options]"
    parser.description = "Fit a linear or logistic regression, and report on it."
    parser.add_argument("file", metavar="FILE", help=_TABLE)
    parser.add_argument("--out", metavar="MODEL.json", help="save the model")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.set_defaults(run=commands.fit, out=None, json=False)

    add = _group(parser, "rows and terms")
    add("target", "COL", "what to predict (default: a guess)")
    add("features", "COL", "what to predict it from (default: every usable column)", many=True)
    add("task", _one_of(TASKS), "auto is logistic for a target with two classes")
    add("degree", "N", "add powers and products up to this degree", int)
    add("intercept", None, "fit no constant term", action="store_false")
    add("missing", _one_of(MISSING_POLICIES), _MISSING)
    add("holdout", "F", "the share of rows to keep back as a test", _number)
    add("select", "forward", "choose the features by forward selection")
    add("after_selection", None, "the features were selected earlier", action="store_true")

    add = _group(parser, "cost")
    add("scaling", _one_of(SCALINGS), "how each term is scaled")
    add("lam", "X|auto", _LAMBDA, _number_or_auto)
    add("penalties", "TERM=W", "multiply lambda by W for a term", _pair(_text, _number), many=True)
    add("folds", "N", "the folds of cross-validation", int)

    add = _group(parser, "training")
    add("solver", "NAME", f"{', '.join(SOLVERS)} (default: the exact one)")
    add("alpha", "X|auto", "the learning rate; auto is from the curvature", _number_or_auto)
    add("alpha_changes", "STEP=X", "change alpha from a step on", _pair(int, _number), many=True)
    add("start", "X", "the first theta, in scaled units (default: zeros)", _number, many=True)
    add("max_iter", "N", "the iteration limit", int)
    add("momentum", "X", f"beta, for {_solvers_with('momentum')}", _number)
    add("batch_size", "N", f"rows in a batch, for {_solvers_with('batch_size')}", int)
    add("decay", "X", f"how fast alpha shrinks, for {_solvers_with('decay')}", _number)
    add("seed", "N", "for hold-out rows, folds and batches", int)
    _reading(parser)


def _inspect(parser: ArgumentParser) -> None:
    parser.usage = "gdviz inspect FILE [options]"
    parser.description = "Show how a table is read: its layout, and each column's kind."
    parser.add_argument("file", metavar="FILE", help=_TABLE)
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.set_defaults(run=commands.inspect, json=False)
    _reading(parser)


def _predict(parser: ArgumentParser) -> None:
    parser.usage = "gdviz predict MODEL.json FILE [options]"
    parser.description = "Print a table as CSV, row for row, with a column called prediction."
    parser.add_argument("model", metavar="MODEL.json", help=_MODEL)
    parser.add_argument("file", metavar="FILE", help=_TABLE)
    parser.add_argument("--out", metavar="OUT", help="write a .csv, .xlsx or .parquet file instead")
    parser.set_defaults(run=commands.predict, out=None)
    _reading(parser)


def _export(parser: ArgumentParser) -> None:
    endings = ", ".join(f"{ending} ({kind.label})" for ending, kind in FORMATS.items())
    parser.description = "Write a model in a form that predicts from raw columns without gdviz."
    parser.add_argument("model", metavar="MODEL.json", help=_MODEL)
    parser.add_argument("out", metavar="OUT", help=f"its ending picks the format: {endings}")
    parser.set_defaults(run=commands.export_model)


def _reading(parser: ArgumentParser) -> None:
    add = _group(parser, "reading (worked out from the file unless given)")
    add("encoding", "NAME", "such as utf-8, cp1251 or shift_jis")
    add("separator", "CHAR", "one character, tab or space", _separator)
    add("header_row", "N", "the line of names, counted from 1; 0 for none", int)
    add("decimal", "MARK", "the decimal mark: . or ,", choices=get_args(Mark))
    add("missing_values", "TEXT", "more spellings of a blank, such as -200", many=True)
    add("kinds", "COL=KIND", f"read as {', '.join(get_args(Kind))}", _pair(_text, _kind), many=True)
    add("sheet", "NAME", "a workbook's sheet")


def _group(parser: ArgumentParser, title: str) -> Callable[..., None]:
    """Adds options that set a field of Settings or ReadOptions, which hold the defaults."""
    group, defaults = parser.add_argument_group(title), Settings()

    def add(
        field: str, value: str | None, text: str, read: Any = _text, many: bool = False, **more: Any
    ) -> None:
        if value:
            more |= {"metavar": value, "type": read}
            if many:
                more |= {"nargs": "+", "action": "extend"}
            elif (default := getattr(defaults, field, None)) is not None:
                text += f" (default: {default})"
        group.add_argument(flag(field), dest=field, help=text, **more)

    return add


def _one_of(choices: Iterable[str]) -> str:
    return "|".join(choices)


def _solvers_with(option: str) -> str:
    return ", ".join(name for name, solver in SOLVERS.items() if option in solver.options)


def _text(text: str) -> str:
    """An argument may hold bytes that are no text."""
    return text.encode(errors="replace").decode()


def _separator(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, _text(text))


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is no number. Write one such as 0.1") from None


def _number_or_auto(text: str) -> float | str:
    return "auto" if text.lower() == "auto" else _number(text)


def _kind(text: str) -> str:
    if text not in get_args(Kind):
        raise ArgumentTypeError(f"the kind must be {_one_of(get_args(Kind))}, not {text!r}")
    return text


def _pair(left: Callable[[str], object], right: Callable[[str], object]) -> Callable[[str], object]:
    def pair(text: str) -> tuple[object, object]:
        # At the last sign, since a term such as town=North has one of its own.
        name, sign, value = text.rpartition("=")
        if not sign:
            raise ArgumentTypeError(f"{text!r} needs an = sign and a value")
        return left(name), right(value)

    return pair

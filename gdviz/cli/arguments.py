"""The command line's grammar and its help."""

import re
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace, RawTextHelpFormatter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from gdviz import __version__
from gdviz.cli import commands
from gdviz.cli.terminal import show
from gdviz.core.solvers import SOLVERS
from gdviz.core.solvers.schedules import SCHEDULES
from gdviz.export import FORMATS
from gdviz.export.reproduce import flag
from gdviz.modelling.setting import Setting, Stage
from gdviz.modelling.settings import SETTINGS, Settings
from gdviz.modelling.surface_api import SURFACE_OPTIONS, SURFACE_SOLVER
from gdviz.tables.options import Kind, Mark

_ABOUT = """\
Watch gradient descent on your own data, and take the model anywhere.

commands:
  gdviz [FILE]                   open the window, on a table or a project
  gdviz fit FILE                 fit a model and report on it
  gdviz inspect FILE             show how a table is read
  gdviz predict MODEL.json FILE  add a prediction to each row of a table
  gdviz export MODEL.json OUT    write a model in a form that runs elsewhere
  gdviz descend FORMULA          minimise a typed f(x) or f(x, y)"""
_EXAMPLES = """\
examples:
  gdviz fit houses.csv --target price --out model.json
  gdviz fit houses.csv --solver gd --alpha 0.1 --degree 2 --lambda auto
  gdviz predict model.json new.csv --out priced.csv
  gdviz descend "x^2 + 10*y^2" --start 3 1 --solver momentum

`gdviz COMMAND --help` lists a command's options.
Exit status: 0 done, 2 bad input or usage, 3 the run did not converge."""
_TABLE = "a table: text, .gz, .xlsx, Parquet, ARFF, SPSS or Stata"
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
    grammars = {
        "fit": _fit,
        "inspect": _inspect,
        "predict": _predict,
        "export": _export,
        "descend": _descend,
    }
    if not arguments or arguments[0] not in grammars:
        return _window().parse_args(arguments)
    command, *rest = arguments
    parser = _Parser(f"gdviz {command}", argument_default=SUPPRESS, allow_abbrev=False)
    grammars[command](parser)
    given, extra = parser.parse_known_args(rest)
    if extra and command == "descend" and not extra[0].startswith("--"):
        whole = " ".join([given.formula, *takewhile(lambda word: word[:2] != "--", extra)])
        parser.error(f'a formula with spaces needs quotes: gdviz descend "{_text(whole)}"')
    return parser.parse_args(rest) if extra else given


def _window() -> ArgumentParser:
    usage = "gdviz [FILE]\n       gdviz {fit,inspect,predict,export,descend} ..."
    parser = _Parser("gdviz", usage, _ABOUT, _EXAMPLES, formatter_class=RawTextHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, help=SUPPRESS)
    parser.add_argument("--version", action="version", version=f"gdviz {__version__}")
    parser.set_defaults(run=commands.window)
    return parser


def _fit(parser: ArgumentParser) -> None:
    parser.usage = "gdviz fit FILE [options]"
    parser.description = "Fit a regression, and report on it."
    parser.add_argument("file", metavar="FILE", help=_TABLE)
    parser.add_argument("--out", metavar="MODEL.json", help="save the model")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--report", metavar="PAGE", help="save a report with plots: .html or .pdf")
    parser.set_defaults(run=commands.fit, out=None, json=False, report=None)

    titles = {Stage.DATASET: "rows and terms", Stage.SEARCH: "cost", Stage.RUN: "training"}
    titles[Stage.MODEL] = "the fitted model"
    groups = {stage: parser.add_argument_group(title) for stage, title in titles.items()}
    defaults = Settings()
    for name, kind in get_type_hints(Settings).items():
        setting, default = SETTINGS[name], getattr(defaults, name)
        if setting.is_option:
            group = groups.get(setting.stage_in(defaults), groups[Stage.SEARCH])
            group.add_argument(flag(name), dest=name, **_option(name, setting, kind, default))
    _reading(parser)


def _descend(parser: ArgumentParser) -> None:
    parser.usage = "gdviz descend FORMULA [--start X [Y]] [options]"
    parser.description = "Minimise a typed surface, and say where the run ended and why."
    formula = 'a function of x, or of x and y, such as "x^2 + 10*y^2"'
    parser.add_argument("formula", metavar="FORMULA", type=_text, help=formula)
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.set_defaults(run=commands.descend, json=False)
    declared = SETTINGS | {
        "solver": SURFACE_SOLVER,
        "start": replace(SETTINGS["start"], help="x, or x and y (default: a point on a slope)"),
    }
    kinds, defaults = get_type_hints(Settings), Settings()
    for name in SURFACE_OPTIONS:
        option = _option(name, declared[name], kinds[name], getattr(defaults, name))
        parser.add_argument(flag(name), dest=name, **option)


def _option(name: str, setting: Setting, kind: Any, default: object) -> dict[str, Any]:
    """How argparse takes a setting, from its declaration and its type."""
    if kind is bool:
        return {"action": "store_false" if default else "store_true", "help": setting.help}
    kinds = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
    text, option = setting.help, dict[str, Any]()
    item = kinds[0]
    if get_origin(item) is tuple:
        item, option = get_args(item)[0], {"nargs": "+", "action": "extend"}
    if name == "features":
        option["nargs"] = "*"
    solvers = [
        key
        for key, solver in SOLVERS.items()
        if name in solver.options + SCHEDULES[solver.schedule].options
    ]
    if setting.place == "solver" and solvers:
        text += f", for {', '.join(solvers)}"
    if setting.metavar and setting.choices:
        text = f"{', '.join(setting.choices)}: {text}"
    if default not in (None, ()):
        text += f" (default: {default})"
    readers: dict[Any, Callable[[str], object]] = {str: _text, int: _whole, float: _number}
    read = readers.get(item) or _pair(*(readers[part] for part in get_args(item)))
    if option and item is float:
        read = partial(_listed_number, flag(name))
    metavar = setting.metavar or "|".join(setting.choices) or ("N" if item is int else "X")
    if Literal["auto"] in kinds:
        read, metavar = _or_auto(read), f"{metavar}|auto"
    return option | {"type": read, "metavar": metavar, "help": text}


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
    share = "add lower and upper, which hold this share of new rows, such as 0.9"
    parser.add_argument("--interval", metavar="SHARE", type=_number, help=share)
    why = "add what each column adds to the prediction, beside that of an average row"
    parser.add_argument("--contributions", action="store_true", help=why)
    parser.set_defaults(run=commands.predict, out=None, interval=None, contributions=False)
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
    add("keep_values", "NUMBER", "numbers such as 9999 that are real, and no blanks", many=True)
    add("kinds", "COL=KIND", f"read as {', '.join(get_args(Kind))}", _pair(_text, _kind), many=True)
    add("sheet", "NAME", "a workbook's sheet")
    renaming = "give columns new names, which the other options then use"
    add("rename", "OLD=NEW", renaming, _pair(_text, _text), many=True)


def _group(parser: ArgumentParser, title: str) -> Callable[..., None]:
    """Adds options that set a field of ReadOptions."""
    group = parser.add_argument_group(title)

    def add(
        field: str, value: str, text: str, read: Any = _text, many: bool = False, **more: Any
    ) -> None:
        if many:
            more |= {"nargs": "+", "action": "extend"}
        group.add_argument(flag(field), dest=field, metavar=value, type=read, help=text, **more)

    return add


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


def _listed_number(option: str, text: str) -> float:
    parts = re.findall(r"[^\s,;()\[\]]+", text)
    if parts and parts != [text.strip()]:
        example = " ".join(f"{_number(part):g}" for part in parts) if len(parts) > 1 else "1 2"
        raise ArgumentTypeError(f"put only spaces between the numbers, as in {option} {example}")
    return _number(text)


def _whole(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is no whole number. Write one such as 5") from None


def _or_auto(read: Callable[[str], object]) -> Callable[[str], object]:
    return lambda text: "auto" if text.lower() == "auto" else read(text)


def _kind(text: str) -> str:
    if text not in get_args(Kind):
        raise ArgumentTypeError(f"the kind must be {'|'.join(get_args(Kind))}, not {text!r}")
    return text


def _pair(left: Callable[[str], object], right: Callable[[str], object]) -> Callable[[str], object]:
    def pair(text: str) -> tuple[object, object]:
        # At the last sign, since a term such as town=North has one of its own.
        name, sign, value = text.rpartition("=")
        if not sign:
            raise ArgumentTypeError(f"{text!r} needs an = sign and a value")
        return left(name), right(value)

    return pair

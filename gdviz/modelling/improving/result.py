"""From a search's fit to the ordinary settings that give the same model."""

from statistics import median

from gdviz.core.arrays import or_one
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.features.number import BLANK
from gdviz.modelling.improvement import Choices, Improvement, Step
from gdviz.modelling.improving.attempt import EVERY_TERM, INDICATORS, NUMBERS, Attempt
from gdviz.modelling.improving.start import Start
from gdviz.modelling.settings import Settings
from gdviz.support.words import figure

_MOST_ROWS_OF_PENALTY = 20


def settings_of(start: Start, attempt: Attempt) -> Settings:
    readout, gain_of_limits = attempt.readout()
    found = attempt.search.steps if attempt.search else []
    settings = _penalised(start, attempt).changed(
        terms=(*start.settings.terms, *(step.subject for step in found)),
        log_target=bool(readout.log_factor),
        limits=readout.limits,
    )
    target = start.dataset.target.name
    steps = [Step("leak", f"left out {x}, which gives {target} away", None, x) for x in start.leaks]
    if start.before.missing != "fill":
        words = "blanks filled and marked" if start.dataset.incomplete else "new blanks filled"
        steps.append(Step("fill", words, attempt.gain_of_marking))
    size = (
        "sized for each term" if settings.penalties else f"λ = {figure(float(settings.lam or 0))}"
    )
    steps.append(Step("penalty", f"a penalty, {size}"))
    if settings.log_target and not start.before.log_target:
        steps.append(Step("log", f"the logarithm of {target}", attempt.gain_of_log))
    steps += found
    if readout.limits and not start.before.limits:
        low, high = (f"{limit:,.12g}" for limit in readout.limits)
        steps.append(Step("limits", f"predictions kept from {low} to {high}", gain_of_limits))
    record = Improvement(steps=tuple(steps), before=start.before, found=Choices.of(settings))
    return settings.changed(improvement=record)


def _penalised(start: Start, attempt: Attempt) -> Settings:
    """Mean normalization scales by the range, and a weight turns that into a z-score's penalty."""
    lambdas = dict(attempt.fit.lambdas)
    if lambdas.keys() == {EVERY_TERM}:
        return start.settings.changed(scaling="standard", lam=_rounded(lambdas[EVERY_TERM]))
    of_numbers = lambdas.pop(NUMBERS, None) or lambdas.pop(EVERY_TERM, None)
    of_indicators = lambdas.pop(INDICATORS, None)
    # A term that is added later has λ itself, which must not crush it.
    most = _MOST_ROWS_OF_PENALTY * attempt.fit.unit
    dataset, training = start.dataset, start.dataset.training
    shares = (training.deviation / or_one(training.high - training.low)) ** 2
    lines = {
        name: (of_numbers or 1.0) * share
        for name, term, share in zip(dataset.term_names, dataset.design.terms, shares, strict=True)
        if term.level is None or (term.inputs[0] < len(dataset.inputs) and not attempt.search)
    }
    lambdas = lines | lambdas
    if of_indicators and of_indicators > most:
        lambdas |= dict.fromkeys(_indicators(dataset), of_indicators)
    lam = _rounded(min(of_indicators or median(lambdas.values()), most))
    weights = tuple((name, _rounded(each / lam)) for name, each in lambdas.items())
    return start.settings.changed(scaling="mean", lam=lam, penalties=weights)


def _indicators(dataset: Dataset) -> list[str]:
    """The names of the categories, and of the terms that mark blanks."""
    return [
        name if level == BLANK else dataset.inputs[inputs[0]].name
        for name, (inputs, level) in zip(dataset.term_names, dataset.design.terms, strict=True)
        if level is not None and inputs[0] < len(dataset.inputs)
    ]


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")

"""A further loss and its family: Poisson's half deviance. It has no standard errors."""

import numpy as np
from scipy.special import xlogy

from gdviz.core.expressions import Variable, apply
from gdviz.core.losses.loss import Loss
from gdviz.modelling.families.family import Encoded, Family


class HalfDeviance(Loss):
    link = apply("exp", Variable())
    error_name, error_factor = "deviance", 2.0
    largest_curvature = None

    def values(self, scores, targets):
        return np.exp(scores) - targets * (scores + 1) + xlogy(targets, targets)

    def slopes(self, scores, targets):
        return np.exp(scores) - targets

    def curvatures(self, scores, targets):
        return np.exp(scores)

    def prediction_change(self, largest, curved, highest_target):
        return largest * highest_target


class Counts(Family):
    label, loss = "Counts", HalfDeviance()

    def encode(self, column):
        return Encoded(column.numbers)

    def score_of(self, prediction):
        return float(np.log(prediction))

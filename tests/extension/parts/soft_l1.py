"""A further loss and its family: √(1 + r²) − 1. It has no standard errors."""

import numpy as np

from gdviz.core.expressions import Variable
from gdviz.core.losses.loss import Loss
from gdviz.modelling.families.family import Encoded, Family


class SoftL1Loss(Loss):
    link = Variable()
    error_name = "soft L1 loss"
    largest_curvature = 1.0

    def values(self, scores, targets):
        return np.hypot(1, scores - targets) - 1

    def slopes(self, scores, targets):
        return (scores - targets) / np.hypot(1, scores - targets)

    def curvatures(self, scores, targets):
        return np.hypot(1, scores - targets) ** -3

    def prediction_change(self, largest, curved, highest_target):
        return largest


class SoftL1(Family):
    label, loss = "Soft L1", SoftL1Loss()

    def encode(self, column):
        return Encoded(self.numbers_of(column))

    def score_of(self, prediction):
        return prediction

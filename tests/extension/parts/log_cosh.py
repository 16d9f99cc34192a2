"""A further penalty."""

import numpy as np

from gdviz.core.penalties.penalty import Penalty


class LogCosh(Penalty):
    label = "Log-cosh"

    def values(self, thetas):
        return (np.logaddexp(thetas, -thetas) - np.log(2)) @ self.strengths

    def gradient(self, theta):
        return self.strengths * np.tanh(theta)

    def diagonal(self, theta):
        return self.strengths * (1 - np.tanh(theta) ** 2)

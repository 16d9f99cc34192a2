"""The cost and its descent, straight from the rows."""

import numpy as np


def standardized(x):
    return np.column_stack([np.ones(len(x)), (x - x.mean(axis=0)) / x.std(axis=0)])


def cost(design, y, theta, lam=0.0):
    return (((design @ theta - y) ** 2).sum() + lam * theta[1:] @ theta[1:]) / 2 / len(y)


def gradient(design, y, theta):
    return design.T @ (design @ theta - y) / len(y)


def descend(design, y, alphas, theta=None):
    path = [np.zeros(design.shape[1]) if theta is None else np.array(theta)]
    for alpha in alphas:
        path.append(path[-1] - alpha * gradient(design, y, path[-1]))
    return np.array(path)


def optimum(design, y, lam=0.0):
    penalty = lam * np.diag([0.0] + [1.0] * (design.shape[1] - 1))
    return np.linalg.solve(design.T @ design + penalty, design.T @ y)


def curvatures(design):
    """The flattest and the stiffest."""
    return np.linalg.eigvalsh(design.T @ design / len(design))[[0, -1]]


def drawn(item):
    return np.column_stack(item.getData())

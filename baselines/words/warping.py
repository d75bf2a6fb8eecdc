"""Dynamic time warping. A diagonal step counts twice, so that every path has the same total weight."""

import numpy as np

from annotation.audio.arrays import Floats, Ints
from annotation.networks.compiled import compiled


@compiled()
def _totals(costs: Floats) -> Floats:
    totals = np.full((costs.shape[0] + 1, costs.shape[1] + 1), np.inf, np.float32)
    totals[0, 0] = 0
    for row in range(costs.shape[0]):
        for column in range(costs.shape[1]):
            cost = costs[row, column]
            straight = min(totals[row, column + 1], totals[row + 1, column])
            totals[row + 1, column + 1] = min(totals[row, column] + cost, straight) + cost
    return totals


@compiled()
def distances(costs: Floats, edges: Ints) -> Floats:
    """Return the mean cost of the best path through each template, whose columns lie between two of the `edges`."""
    found = np.zeros(len(edges) - 1, np.float32)
    for at in range(len(found)):
        word_costs = costs[:, edges[at] : edges[at + 1]]
        found[at] = _totals(word_costs)[-1, -1] / (word_costs.shape[0] + word_costs.shape[1])
    return found


@compiled()
def best_warp(costs: Floats) -> Floats:
    """Return a matrix with 1 in each cell of the best warping path."""
    totals, path = _totals(costs), np.zeros_like(costs)
    row, column = costs.shape[0] - 1, costs.shape[1] - 1
    while row >= 0 and column >= 0:
        path[row, column] = 1
        diagonal, up, left = totals[row, column] + costs[row, column], totals[row, column + 1], totals[row + 1, column]
        row, column = row - (min(diagonal, up) <= left), column - (diagonal <= min(up, left) or left < up)
    return path

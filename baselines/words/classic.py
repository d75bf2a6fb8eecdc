"""Forest, SVM, nearest neighbours, naive Bayes and tree.

scikit-learn fits them. They are kept and applied as plain arrays, so that a model needs no pickle, and opens under
any later scikit-learn.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from annotation.audio.arrays import Floats, Ints
from baselines.words.spectra import as_vectors

Arrays = dict[str, NDArray[Any]]
NEIGHBOURS, TREES, SVM_COST = 3, 100, 10.0
SHARPNESS = 3.0  # turns an SVM's margins into probabilities


def _softmax(scores: NDArray[Any]) -> Floats:
    return torch.from_numpy(scores).softmax(1).float().numpy()


def _squared_distances(rows: Floats, others: Floats) -> Floats:
    return torch.cdist(torch.from_numpy(rows), torch.from_numpy(others)).square().numpy()


def _tree_arrays(estimators: Sequence[Any]) -> Arrays:
    """List the nodes of all the trees together. A leaf has its commonest class, and leads to itself."""
    trees = [estimator.tree_ for estimator in estimators]
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
    children = [np.c_[tree.children_left, tree.children_right] for tree in trees]
    return {
        "roots": roots,
        "children": np.concatenate(
            [
                root + np.where(branches < 0, np.arange(len(branches))[:, None], branches)
                for root, branches in zip(roots, children, strict=True)
            ]
        ),
        "features": np.concatenate([np.maximum(tree.feature, 0) for tree in trees]),
        "thresholds": np.concatenate([tree.threshold for tree in trees]),
        "classes": np.concatenate([tree.value[:, 0].argmax(1) for tree in trees]),
    }


def _leaves(arrays: Arrays, rows: Floats) -> NDArray[Any]:
    nodes = np.tile(arrays["roots"], (len(rows), 1))
    for _ in arrays["classes"]:  # no path is longer
        is_right = np.take_along_axis(rows, arrays["features"][nodes], 1) > arrays["thresholds"][nodes]
        nodes, before = arrays["children"][nodes, is_right.astype(int)], nodes
        if np.array_equal(nodes, before):
            break
    return nodes


def _svm_arrays(rows: Floats, targets: Ints) -> Arrays:
    """Train an SVM with a radial kernel for each word against the rest, and return its arrays."""
    from sklearn.svm import SVC

    gamma, weights, offsets = 1 / (rows.shape[1] * rows.var() + 1e-9), np.zeros((len(rows), targets.max() + 1)), []
    for word, column in enumerate(weights.T):
        machine = SVC(C=SVM_COST, gamma=gamma).fit(rows, targets == word)
        column[machine.support_] = machine.dual_coef_[0]
        offsets.append(machine.intercept_[0])
    used = weights.any(1)
    return {"rows": rows[used], "weights": weights[used], "offsets": np.array(offsets), "gamma": np.array([gamma])}


@dataclass(frozen=True)
class Classic:
    kind: str
    words: int
    arrays: Arrays

    def probabilities(self, spectra: Sequence[Tensor]) -> Floats:
        parts = torch.stack(list(spectra)).split(256)
        return np.concatenate([self._of(as_vectors(part).numpy()) for part in parts])

    def _votes(self, words: NDArray[Any]) -> Floats:
        """Turn [clips, voters] choices into probabilities. Of equals, the first voter's word wins."""
        weights = 1 + 1e-6 * (np.arange(words.shape[1]) == 0)
        return np.array([np.bincount(members, weights, self.words) / weights.sum() for members in words], np.float32)

    def _of(self, rows: Floats) -> Floats:
        stored = self.arrays
        match self.kind:
            case "knn":
                return self._votes(
                    stored["classes"][_squared_distances(rows, stored["rows"]).argsort(1)[:, :NEIGHBOURS]]
                )
            case "svm":
                kernel = np.exp(-stored["gamma"] * _squared_distances(rows, stored["rows"]))
                return _softmax(SHARPNESS * (kernel @ stored["weights"] + stored["offsets"]))
            case "bayes":
                costs = (rows[:, None] - stored["means"]) ** 2 / stored["variances"] + np.log(stored["variances"])
                return _softmax(np.log(stored["priors"]) - costs.sum(2) / 2)
        return self._votes(stored["classes"][_leaves(stored, rows)])


def fit_classic(kind: str, spectra: Sequence[Tensor], targets: Ints, seed: int) -> Classic:
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.naive_bayes import GaussianNB
    from sklearn.tree import DecisionTreeClassifier

    rows = as_vectors(torch.stack(list(spectra))).numpy()
    match kind:
        case "knn":
            arrays: Arrays = {"rows": rows, "classes": targets}
        case "svm":
            arrays = _svm_arrays(rows, targets)
        case "bayes":
            bayes = GaussianNB(var_smoothing=1e-2).fit(rows, targets)
            arrays = {"means": bayes.theta_, "variances": bayes.var_, "priors": bayes.class_prior_}
        case "tree":
            arrays = _tree_arrays([DecisionTreeClassifier(random_state=seed).fit(rows, targets)])
        case _:
            forest = RandomForestClassifier(TREES, n_jobs=torch.get_num_threads(), random_state=seed)
            arrays = _tree_arrays(forest.fit(rows, targets).estimators_)
    return Classic(kind, int(targets.max()) + 1, arrays)

"""Word lattices: their best path under any weights, their n best sentences, and HTK's file format for them."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotation.networks.compiled import compiled
from baselines.decoding.tree import NO_WORD

FROM, TO, WORD, END, AM_SCORE, LM_SCORE = range(6)
MOST_STEPS = 50_000  # of the search for the n best


class Weights(NamedTuple):
    language: float  # of log10 probabilities
    penalty: float  # added for each word


class Hypothesis(NamedTuple):
    words: tuple[str, ...]
    am_score: float
    lm_score: float  # log10

    def score(self, weights: Weights) -> float:
        return self.am_score + weights.language * self.lm_score + weights.penalty * len(self.words)


@compiled()
def _to_the_end(arcs: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return for each node the best score from it to the end, and the arc to take."""
    size = int(arcs[-1, TO]) + 1
    best, taken = np.full(size, -np.inf), np.full(size, -1)
    best[-1] = 0
    for at in range(len(arcs) - 1, -1, -1):
        start, score = int(arcs[at, FROM]), scores[at] + best[int(arcs[at, TO])]
        if score > best[start]:
            best[start], taken[start] = score, at
    return best, taken


@dataclass(frozen=True)
class Lattice:
    arcs: np.ndarray  # as `search` leaves them
    words: Sequence[str]
    step: float  # seconds a frame

    def _scores(self, weights: Weights) -> np.ndarray:
        arcs = self.arcs
        return np.asarray(
            arcs[:, AM_SCORE] + weights.language * arcs[:, LM_SCORE] + weights.penalty * (arcs[:, WORD] != NO_WORD)
        )

    def connected(self) -> "Lattice":
        """Return the lattice without the arcs that lead nowhere."""
        if not len(self.arcs):
            return self
        arcs = self.arcs[
            np.isfinite(_to_the_end(self.arcs, self.arcs[:, AM_SCORE].copy())[0][self.arcs[:, TO].astype(int)])
        ]
        arcs[:, :2] = np.unique(arcs[:, :2], return_inverse=True)[1].reshape(-1, 2)
        return Lattice(arcs, self.words, self.step)

    def best(self, weights: Weights) -> list[tuple[str, float, float]]:
        """Return each word, with the seconds at which the search entered and left it."""
        found, node, clock = [], 0, 0.0
        taken = _to_the_end(self.arcs, self._scores(weights))[1] if len(self.arcs) else [-1]
        while taken[node] >= 0:
            arc = self.arcs[taken[node]]
            if arc[WORD] != NO_WORD:
                found.append((self.words[int(arc[WORD])], clock, arc[END] * self.step))
            node, clock = int(arc[TO]), arc[END] * self.step
        return found

    def n_best(self, weights: Weights, count: int) -> list[Hypothesis]:
        """Return different sentences, the best first, by A* with the exact score of the rest."""
        if not len(self.arcs):
            return [Hypothesis((), 0.0, 0.0)]
        scores = self._scores(weights)
        rest, leaving = _to_the_end(self.arcs, scores)[0], dict[int, list[tuple[list[float], float]]]()
        for arc, score in zip(self.arcs.tolist(), scores.tolist(), strict=True):
            leaving.setdefault(int(arc[FROM]), []).append((arc, score))
        queue, seen, found = [(-rest[0], 0.0, 0, Hypothesis((), 0.0, 0.0))], set[object](), list[Hypothesis]()
        while queue and len(found) < count and (len(seen) < MOST_STEPS or not found):
            _, so_far, node, sentence = heapq.heappop(queue)
            if (node, sentence.words) not in seen:
                seen.add((node, sentence.words))
                found += [sentence] * (node == len(rest) - 1)
                for arc, score in leaving.get(node, ()):
                    words = sentence.words + ((self.words[int(arc[WORD])],) if arc[WORD] != NO_WORD else ())
                    longer = Hypothesis(words, sentence.am_score + arc[AM_SCORE], sentence.lm_score + arc[LM_SCORE])
                    heapq.heappush(queue, (-so_far - score - rest[int(arc[TO])], so_far + score, int(arc[TO]), longer))
        return found

    def path_of(self, words: Sequence[str]) -> list[tuple[str, float, float]]:
        """Return the times of a sentence that the lattice holds."""
        reached: dict[int, dict[int, list[tuple[str, float, float]]]] = {0: {0: []}}  # by node, then by words passed
        times = {0: 0.0} | {int(arc[TO]): arc[END] * self.step for arc in self.arcs}
        for start, end, word in self.arcs[:, :3].astype(int).tolist():
            for count, path in reached.get(start, {}).items():
                if word == NO_WORD or words[count : count + 1] == [self.words[word]]:
                    longer = path if word == NO_WORD else [*path, (self.words[word], times[start], times[end])]
                    reached.setdefault(end, {}).setdefault(len(longer), longer)
        return reached[max(times)][len(words)]

    def as_slf(self, name: str) -> str:
        """Write the lattice in HTK's standard format, with natural logarithms."""
        times = {0: 0.0} | {int(arc[TO]): arc[END] * self.step for arc in self.arcs}
        lines = ["VERSION=1.0", f"UTTERANCE={name}", f"N={len(times)} L={len(self.arcs)}"]
        lines += [f"I={node} t={time:.2f}" for node, time in sorted(times.items())]
        for at, arc in enumerate(self.arcs):
            word = self.words[int(arc[WORD])] if arc[WORD] != NO_WORD else "!NULL"
            lines.append(
                f"J={at} S={int(arc[FROM])} E={int(arc[TO])} W={word} a={arc[AM_SCORE]:.3f} "
                f"l={arc[LM_SCORE] * np.log(10):.3f}"
            )
        return "\n".join(lines) + "\n"

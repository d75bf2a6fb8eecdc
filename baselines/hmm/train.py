"""The recipe: VTLN, monophones, LDA, phones in context, and speaker-adaptive training."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from annotation.acoustics.hmm import STATES, UnitChain, chain_of, context_free, speech_only, stack_frames, viterbi_step
from annotation.acoustics.mixtures import UNUSED, Mixtures, carried_over, single_gaussians, split_gaussians
from annotation.audio.arrays import Floats, Ints
from annotation.audio.features import filter_bank
from annotation.networks.device import Mapper, all_cores
from baselines.folder import finish, release_identity, with_audio
from baselines.hmm import transforms
from baselines.hmm.model import PAUSES, Hmm, HmmInfo, HmmOptions, Stage
from baselines.hmm.trees import grow_trees, leaf_count, questions_of, tied_states
from baselines.neural.labels import is_trainable
from g2p.language import get_language
from g2p.phones import SILENCE
from schemas.arguments import StrPath, checked
from schemas.errors import CorpusError
from schemas.files import atomic_write
from schemas.marks import FILLER, MUSIC, PASSING, SPEAKER_NOISE, STEADY
from schemas.outputs import require_new
from schemas.progress import SILENT, Progress
from schemas.release import Utterance

REACH, FLAT_REACH = 15, 150  # steps by which an edge may move in a round
ROUNDS, FLAT_ROUNDS = 2, 8
MOST_UNITS = 255  # a context packs each into a byte


def _pauses(segment: Utterance) -> list[str]:
    """Return the unit before each word and after the last: the noise marked there, or the segment's silence."""
    found = [STEADY if {STEADY, MUSIC} & set(segment.tags) else SILENCE] * (len(segment.words) + 1)
    place = 0
    for token in segment.text.split():
        if token in (FILLER, SPEAKER_NOISE, PASSING):
            found[place] = token
        place += not token.startswith("#")
    return found


def _flat(chain: UnitChain) -> UnitChain:
    """Give every phone of a chain the same length, with a pause at each end only."""
    lengths = (~chain.optional).astype(float)
    lengths[[0, -1]] = 1
    return chain.with_edges(
        np.rint(np.r_[0, np.cumsum(lengths)] / lengths.sum() * len(chain.features)).astype(np.int32)
    )


class _Recipe:
    def __init__(self, chains: list[UnitChain], each: Mapper, progress: Progress) -> None:
        self.chains, self.each, self.progress = chains, each, progress
        self.stages: list[Stage] = []
        self.began = time.monotonic()

    def fit(
        self,
        name: str,
        tie: Callable[[UnitChain], Ints],
        count: int,
        gaussians: int,
        rounds: int = ROUNDS,
        reach: int = REACH,
    ) -> Mixtures:
        """Train mixtures from the present alignment, doubling the Gaussians until there are that many."""
        self.progress.stage(name.capitalize(), quiet=True)
        mixtures = single_gaussians(*stack_frames(self.chains, tie), count)
        while True:
            for _ in range(rounds):
                self.chains, mixtures, likelihood = viterbi_step(self.chains, mixtures, tie, reach, self.each)
            if mixtures.means.shape[1] >= gaussians:
                break
            mixtures = split_gaussians(mixtures, *stack_frames(self.chains, tie))
        used = int((mixtures.constants > UNUSED / 2).sum())
        stage = Stage(name, count, used, round(likelihood, 2), round(time.monotonic() - self.began, 1))
        self.stages.append(stage)
        self.progress.say(
            f"{name}: {count} states, {stage.gaussians} Gaussians, log-likelihood {likelihood:.2f}, "
            f"{stage.seconds:.0f} s"
        )
        return mixtures

    def adapt(
        self,
        features: Sequence[Floats],
        speakers: Iterable[list[int]],
        mixtures: Mixtures,
        tie: Callable[[UnitChain], Ints],
    ) -> None:
        """Go on with each speaker's `features` under the fMLLR transform that fits them to the mixtures."""

        def adapted(members: list[int]) -> dict[int, Floats]:
            present, states = stack_frames([self.chains[at] for at in members], tie)
            rows, _ = speech_only(np.concatenate([features[at] for at in members]), states, len(PAUSES))
            transform = transforms.fmllr(mixtures, rows, *speech_only(present, states, len(PAUSES)))
            return {at: transforms.mapped(features[at], transform) for at in members}

        found = {at: rows for some in self.each(adapted, speakers) for at, rows in some.items()}
        self.take([found[at] for at in range(len(features))])

    def take(self, features: Sequence[Floats]) -> None:
        self.chains = [
            chain._replace(features=utterance) for chain, utterance in zip(self.chains, features, strict=True)
        ]


def _normalised(banks: Sequence[Floats], speakers: Sequence[list[int]]) -> tuple[list[Floats], Mixtures]:
    """Return MFCCs at each speaker's own warp, and the model by which a warp is chosen."""
    warps = [1.0] * len(speakers)
    for turn in range(3):
        features = {
            at: rows
            for members, warp in zip(speakers, warps, strict=True)
            for at, rows in zip(members, transforms.mfcc([banks[at] for at in members], warp), strict=True)
        }
        if turn < 2:
            speech = transforms.speech_model(np.concatenate(list(features.values())))
            warps = [transforms.best_warp([banks[at] for at in members], speech) for members in speakers]
    return [features[at] for at in range(len(banks))], speech


@checked
def train_hmm(release: StrPath, output: StrPath, options: HmmOptions, progress: Progress = SILENT) -> HmmInfo:
    """Train an HMM recogniser on a release's training split, and write it to a new folder."""
    folder, data = Path(output), with_audio(release).split("train")
    require_new(folder, "a model")
    segments, language = list(filter(is_trainable, data)), get_language(data.info.language)
    units = [
        *PAUSES,
        *sorted({*language.phones, *(phone for segment in segments for phone in segment.monophones.split())}),
    ]
    if not segments or len(units) > MOST_UNITS:
        raise CorpusError(f"{release}: an HMM needs segments in train, and at most {MOST_UNITS - len(PAUSES)} phones.")
    by_speaker: dict[str, list[int]] = defaultdict(list)
    for at, segment in enumerate(segments):
        by_speaker[segment.speaker].append(at)
    with all_cores() as each:
        progress.stage("Computing features")
        features, speech = _normalised(
            list(each(lambda s: filter_bank(data.audio(s)).numpy(), segments)), list(by_speaker.values())
        )
        chains = [
            chain_of(utterance, s.start, s.words, units.index, _pauses(s))
            for utterance, s in zip(features, segments, strict=True)
        ]
        recipe = _Recipe(list(map(_flat, chains)) if options.flat_start else chains, each, progress)
        count = STATES * len(units)
        if options.flat_start:
            recipe.fit("flat start", context_free, count, 1, FLAT_ROUNDS, FLAT_REACH)
        recipe.fit("monophones on MFCCs", context_free, count, 4)
        lda = transforms.lda(features, [context_free(chain)[chain.states] for chain in recipe.chains], count)
        recipe.take(features := [transforms.spliced(utterance) @ lda for utterance in features])
        monophones = recipe.fit("monophones after LDA", context_free, count, 2)
        recipe.adapt(features, by_speaker.values(), monophones, context_free)  # or the trees would part speakers
        tying = grow_trees(recipe.chains, questions_of(units, len(PAUSES), language.code), len(PAUSES), options.context)
        tie = partial(tied_states, tying)
        recipe.adapt(features, by_speaker.values(), recipe.fit("tied states", tie, leaf_count(tying), 2), tie)
        final = recipe.fit("after fMLLR", tie, leaf_count(tying), options.gaussians)
        adapted, states = stack_frames(recipe.chains, tie)
        plain = carried_over(final, adapted, np.concatenate(features), states)
    name, digest = release_identity(data)
    description = HmmInfo(
        options=options,
        language=data.info.language,
        release=name,
        release_sha256=digest,
        units=units,
        stages=recipe.stages,
    )
    with atomic_write(folder) as draft:
        draft.mkdir()
        Hmm(description, speech, lda, tying, plain, final).save(draft)
        finish(draft, description, data, segments)
    return description

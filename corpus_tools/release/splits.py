"""Which split each segment goes to, so that splits hold from one release to the next and nothing leaks."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from corpus_tools.editing.status import ACCEPTED_UNHEARD
from corpus_tools.release.voices import SpeakerVoices
from corpus_tools.store.releases import SplitScheme
from schemas.errors import UsageError
from schemas.release import Split

HELD_SPLITS: tuple[Split, ...] = ("test", "dev")
USUAL_SHARE = 0.1
LATER_SPEECH = "later speech of a dev or test speaker or recording"
OTHER_SIDE = "its speaker or recording is in a later split"
SHARED_TEXT = "its text is in the test set"
BEYOND_COUNT = "beyond the size asked for"
TRAINING_ONLY = {
    "draft": "a machine's draft is for training only",
    "repaired": "a machine's repair is for training only",
    ACCEPTED_UNHEARD: "a doubt that was accepted without listening is for training only",
}
SAME_VOICE = "it may be by a speaker of another split"
REPEATED = "a repeated airing"


class SplitItem(NamedTuple):
    """What splitting needs to know of a segment."""

    id: str
    recording: str
    speaker: str
    seconds: float
    words: str  # without marks
    training_only: str | None  # why it may not be in dev or test
    is_checked: bool
    group: str  # what must not be in two splits

    def given_by(self, scheme: SplitScheme) -> Split | None:
        """Return the split that the user has named for this segment, its recording or its speaker."""
        keys = (f"id:{self.id}", f"recording:{self.recording}", f"speaker:{self.speaker}")
        return next((scheme.given[key] for key in keys if key in scheme.given), None)


class Assignment(NamedTuple):
    splits: dict[str, Split]
    held_out: dict[str, str]  # the reason for each id
    frozen: dict[str, Split]  # the groups of dev and test


def _shuffled(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: hashlib.sha256(name.encode()).digest())


def _take(groups: dict[str, list[SplitItem]], size: float, total: float, keep: int, whole: bool) -> list[SplitItem]:
    """Remove groups that come to `size` from `groups`, leaving at least `keep`.

    Whole speakers are taken from the quiet ones up: that gives a test set many voices, and training the busiest.
    """

    def weight(name: str) -> float:
        return len(groups[name]) if size >= 1 else sum(item.seconds for item in groups[name])

    wanted, taken, have = size if size >= 1 else size * total, list[SplitItem](), 0.0
    names = _shuffled(groups)
    if whole:  # in random order those that would be a small part of the split, then the larger ones by size
        names.sort(key=lambda name: max(weight(name), wanted / 4))
    for name in names:
        more = have + weight(name)
        fits = abs(more - wanted) < abs(have - wanted) if whole or size < 1 else more <= wanted
        if len(groups) > keep and wanted and (fits or not taken):
            have += weight(name)
            taken += groups.pop(name)
    return taken


def _is_kept_for_training(why: str, item: SplitItem, split: Split) -> bool:
    return item.training_only == why and split != "train"


def _first_draw(
    items: Sequence[SplitItem], scheme: SplitScheme, settled: set[Split], kin: Mapping[str, str]
) -> dict[str, Split]:
    """Draw dev and test for a first release, unless they are `settled` already. Groups of one `kin` go together."""
    groups: dict[str, list[SplitItem]] = defaultdict(list)
    for item in items:
        if not item.training_only:
            sentence = item.id if scheme.allow_shared_text else item.words
            groups[kin.get(item.group, item.group) if scheme.is_grouped else sentence].append(item)
    by_count = any(size >= 1 for size in scheme.sizes.values())
    sizes = {split: scheme.sizes.get(split, USUAL_SHARE) for split in HELD_SPLITS if split not in settled}
    if by_count and "dev" in sizes and "dev" not in scheme.sizes and scheme.sizes.get("train", 0) >= 1:
        spare = len(items) - scheme.sizes["train"] - scheme.sizes.get("test", 0)
        sizes["dev"] = max(0, min(spare, round(USUAL_SHARE * len(items))))
    open_splits = [split for split, size in sizes.items() if size]
    if len(groups) <= len(open_splits) and "test" in open_splits:
        what = f"{scheme.by}{'s' * (len(groups) != 1)}" if scheme.is_grouped else "different sentences"
        choices = "--split recording or --split random" if scheme.by == "speaker" else "--split random"
        remedy = f"Choose {choices}, which put one voice on both sides" if scheme.is_grouped else "Add recordings"
        what += " whose voices clearly differ" * (len(set(kin.values())) < len(kin))
        raise UsageError(
            f"The corpus has {len(groups)} {what}, too few for train, dev and test. {remedy}; or --dev-size "
            "0 for no dev set."
        )
    total, drawn = sum(item.seconds for item in items), dict[str, Split]()
    for at, split in enumerate(open_splits):
        taken = _take(groups, sizes[split], total, len(open_splits) - at, scheme.is_grouped)
        if sizes[split] >= 1 and len(taken) < (sizes[split] / 2 if scheme.is_grouped else sizes[split]):
            raise UsageError(f"--{split}-size {sizes[split]:g}: only {len(taken)} segments can be set aside.")
        drawn |= {item.id: split for item in taken}
    return drawn


def assign(
    items: Sequence[SplitItem],
    scheme: SplitScheme,
    earlier: Mapping[str, Split],
    frozen: Mapping[str, Split],
    voices: SpeakerVoices | None = None,
) -> Assignment:
    """Split segments. `earlier` has the split of all that was ever released, and `frozen` the dev and test groups."""
    if earlier and scheme.by != "file":  # naming a test speaker does not reopen the test set to their later speech
        scheme = replace(
            scheme, given={key: split for key, split in scheme.given.items() if not key.startswith("speaker:")}
        )
    splits = {item.id: fixed for item in items if (fixed := earlier.get(item.id) or item.given_by(scheme))}
    if not earlier and scheme.by != "file":
        kin = voices.kin() if voices else {}
        taken = {kin.get(item.group, item.group) for item in items if item.id in splits and scheme.is_grouped}
        free = [item for item in items if item.id not in splits and kin.get(item.group, item.group) not in taken]
        splits |= _first_draw(free, scheme, set(scheme.given.values()), kin)
    home = dict(frozen)
    for split in ("dev", "test") if scheme.is_grouped else ():
        home |= {item.group: split for item in items if splits.get(item.id) == split and home.get(item.group) != "test"}
    test_texts = set() if scheme.allow_shared_text else {item.words for item in items if splits.get(item.id) == "test"}
    doubtful = voices.doubtful(home, earlier) if voices else set()
    rules: list[tuple[str, Callable[[SplitItem, Split], bool]]] = [
        *((why, partial(_is_kept_for_training, why)) for why in TRAINING_ONLY.values()),
        (LATER_SPEECH, lambda item, _: item.group in home and item.id not in splits and bool(earlier)),
        (OTHER_SIDE, lambda item, split: home.get(item.group, split) != split),
        (SAME_VOICE, lambda item, _: item.id in doubtful),
        (SHARED_TEXT, lambda item, split: split != "test" and item.words in test_texts),
    ]
    result = Assignment({}, {}, home)
    for item in items:
        split = splits.get(item.id, "train")
        if reason := next((reason for reason, applies in rules if applies(item, split)), None):
            result.held_out[item.id] = reason
        else:
            result.splits[item.id] = split
    if size := scheme.sizes.get("train"):
        train = _shuffled(name for name, split in result.splits.items() if split == "train")
        train.sort(key=lambda name: name not in earlier)
        count = max(int(size) if size >= 1 else round(size * len(items)), sum(name in earlier for name in train))
        if size >= 1 and count > len(train) and not earlier:
            raise UsageError(f"--train-size {count}: only {len(train)} segments are left for training.")
        for name in train[count:]:
            del result.splits[name]
            result.held_out[name] = BEYOND_COUNT
    return result

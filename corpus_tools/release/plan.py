"""What a release would hold: its splits, what is held out and why, and what a reviewer would object to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from corpus_tools.editing.voices import add_missing_voices
from corpus_tools.inputs.metadata import add_metadata
from corpus_tools.query import by_present_names, metadata_lookup
from corpus_tools.release import splits as rules
from corpus_tools.release.card import About, read_about
from corpus_tools.release.changes import next_version, parse_version
from corpus_tools.release.choose import FILTERED, ReleaseOptions, choose, require_consistent, scheme_for
from corpus_tools.release.privacy import Hidden, hidden_names, private_fields, public_fields
from corpus_tools.release.voices import needs_voices
from corpus_tools.store.database import Store
from corpus_tools.store.releases import SplitScheme
from schemas.arguments import StrPath, checked
from schemas.marks import spoken_words
from schemas.progress import SILENT, Progress
from schemas.records import Segment
from schemas.release import SPLITS, Split
from schemas.selection import Selection, is_chosen_by_machine

MOST_NAMED = 3  # recordings in a warning
_LICENCE_FIELDS = ("licence", "license", "licencja", "lisans")
_CHECK = "accept it in `corpus review`"
_RESPLIT = "pass --resplit with your split options, which makes a major version"
REMEDIES = {
    rules.LATER_SPEECH: _RESPLIT,
    rules.OTHER_SIDE: _RESPLIT,
    rules.SHARED_TEXT: "pass --allow-shared-text, for a closed task",
    rules.BEYOND_COUNT: "raise --train-size",
    rules.SAME_VOICE: "name the speakers who are different people, with `corpus speakers --name`",
    rules.REPEATED: "none is needed; its first airing goes in",
    FILTERED: "pass --no-filters",
    **dict.fromkeys(rules.TRAINING_ONLY.values(), _CHECK),
}


class SplitPlan(NamedTuple):
    split: Split
    segments: int
    seconds: float
    words: int
    speakers: list[str]


class HeldOut(NamedTuple):
    """One speaker's accepted segments that stay out of a release for one reason."""

    reason: str
    speaker: str
    segments: list[str]
    seconds: float
    remedy: str


@dataclass(frozen=True)
class Plan:
    splits: list[SplitPlan]
    held_out: list[HeldOut]
    warnings: list[str]


def prepare_voices(store: Store, progress: Progress) -> None:
    if needs_voices(store):
        add_missing_voices(store, (r.name for r in store.recordings.all().values() if r.seconds), progress)


def public_description(store: Store, options: ReleaseOptions, progress: Progress) -> tuple[About, Hidden]:
    """Return what the card says of the corpus, and the names to hide. Say which fields are left out as private."""
    hidden = None if options.speaker_names else hidden_names(store)
    for name, what in private_fields(store, hidden).items():
        progress.say(f"The field {name} is left out where it holds {what}.")
    return read_about(store.folder, store.settings.lang), hidden


def draw(store: Store, options: ReleaseOptions) -> tuple[SplitScheme, Selection, rules.Assignment]:
    """Return the way of splitting and the filters that hold for a release, and the split of each segment."""
    past = store.releases.entries(options.lexicon_only)
    selection = by_present_names(store, options.selection or (past[-1].selection if past else Selection()))
    if options.lexicon_only:
        return SplitScheme("file"), selection, choose(store, SplitScheme("file"), selection, {}, ())
    scheme = scheme_for(store, options, past[-1].scheme if past else None)
    earlier = {} if options.resplit else store.releases.splits()
    if options.split_file:
        require_consistent(store, scheme, earlier, options.split_file)
    return scheme, selection, choose(store, scheme, selection, earlier, options.checked)


def warnings_of(store: Store, splits: Mapping[str, Split]) -> list[str]:
    """Warn of a test set that only the machine has checked, and of sources whose licence is not stated."""
    metadata, unchecked, unlicensed = metadata_lookup(store, Selection()), 0, dict[str, None]()
    for segment in (segment for segment in store.segments.select("accepted") if segment.id in splits):
        unchecked += splits[segment.id] == "test" and is_chosen_by_machine(segment)
        stated = {name: value for name, value in metadata(segment).items() if value and name in _LICENCE_FIELDS}
        if not public_fields(stated):
            unlicensed[segment.recording] = None
    names = ", ".join(list(unlicensed)[:MOST_NAMED]) + " and others" * (len(unlicensed) > MOST_NAMED)
    warnings = {
        f"No person has checked {unchecked:,} of the test segments. They are what the machine found easy, which "
        "flatters every model. `corpus reserve` sets recordings aside to be checked by ear.": unchecked,
        f"No licence is stated for {len(unlicensed):,} of the recordings ({names}). Give it in a `licence` column with "
        "--metadata, or publish with --no-audio.": unlicensed,
    }
    return [warning for warning, applies in warnings.items() if applies]


def _seconds(segments: Iterable[Segment]) -> float:
    return round(sum(segment.duration for segment in segments), 3)


@checked
def plan_release(corpus: StrPath, options: ReleaseOptions | None = None, progress: Progress = SILENT) -> Plan:
    """Return what `release` would do with these options. No split is fixed, and no version is used up."""
    options, groups = options or ReleaseOptions(), defaultdict[tuple[str, str], list[Segment]](list)
    with Store(corpus) as store:
        past = store.releases.entries(options.lexicon_only)
        if options.version and parse_version(options.version) and past and options.version != past[-1].version:
            next_version(past[-1].version, "patch", options.version)  # only the release can tell if it must be higher
        prepare_voices(store, progress)
        with store.trial():
            if options.metadata:
                add_metadata(store, options.metadata)
            public_description(store, options, progress)
            splits, held_out, _ = draw(store, options)[2]
            warnings = warnings_of(store, splits)
        for segment in store.segments.select("accepted"):
            key = (splits[segment.id], "") if segment.id in splits else (held_out[segment.id], segment.speaker or "")
            groups[key].append(replace(segment, words=(), events=()))
    plans = []
    for split in SPLITS:
        some = groups.pop((split, ""), [])
        words, speakers = sum(len(spoken_words(s.text)) for s in some), sorted({s.speaker or "" for s in some})
        plans.append(SplitPlan(split, len(some), _seconds(some), words, speakers))
    held = [
        HeldOut(reason, speaker, [s.id for s in some], _seconds(some), REMEDIES.get(reason, _CHECK))
        for (reason, speaker), some in sorted(groups.items())
    ]
    return Plan(plans, held, warnings)

"""The figures of a corpus or a release, as the tables of a paper have them."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, fields
from pathlib import Path
from typing import Literal, NamedTuple

from corpus_tools.query import metadata_lookup
from corpus_tools.store.database import Store
from g2p.language import get_language
from g2p.phones import triphones
from schemas.arguments import StrPath, checked
from schemas.errors import CorpusError, UsageError
from schemas.marks import is_broken
from schemas.outputs import is_release
from schemas.records import Segment
from schemas.release import SPLITS, Release, Utterance
from schemas.selection import NO_GROUP, Selection, groups_of
from schemas.tables import csv_table, latex_table, markdown_table, markdown_text

TableFormat = Literal["markdown", "csv", "latex"]
UNRELEASED, ALL = "in no split", ("all", "all")
_HEADINGS = {
    "source_hours": "Source hours", "hours": "Kept hours", "sentences": "Sentences", "mean_seconds": "Mean length, s",
    "median_seconds": "Median length, s", "shortest_seconds": "Shortest, s", "longest_seconds": "Longest, s",
    "words": "Words", "words_a_sentence": "Words a sentence", "distinct_words": "Distinct words",
    "speakers": "Speakers", "recordings": "Recordings", "oov_rate": "Out of vocabulary, %", "phones": "Phones",
    "phone_coverage": "Phone coverage, %", "triphones": "Distinct triphones",
}  # fmt: skip
_BY_FIELD = ("source_hours", "hours", "sentences", "mean_seconds", "words", "speakers", "oov_rate", "phone_coverage")


@dataclass(frozen=True)
class GroupStats:
    """The figures of some accepted segments. One that cannot be known is None."""

    by: str  # `split`, `all` or a field
    group: str
    source_hours: float | None  # of the whole recordings that they are from; for all, of every recording
    hours: float
    sentences: int
    mean_seconds: float
    median_seconds: float
    shortest_seconds: float
    longest_seconds: float
    words: int
    words_a_sentence: float
    distinct_words: int
    speakers: int
    recordings: int
    oov_rate: float | None  # percent of the words of dev and test that train lacks, or of all that a vocabulary lacks
    phones: int
    phone_coverage: float | None  # percent of the language's phone set
    triphones: int


class _Source(NamedTuple):
    language: str
    lengths: Mapping[str, float]  # of each recording
    seconds: float | None  # of all


@dataclass
class _Counts:
    lengths: list[float] = field(default_factory=list)
    words: Counter[str] = field(default_factory=Counter)
    tested: Counter[str] = field(default_factory=Counter)  # the words of dev and test
    speakers: set[str | None] = field(default_factory=set)
    recordings: set[str] = field(default_factory=set)
    phones: set[str] = field(default_factory=set)
    triphones: set[str] = field(default_factory=set)

    def add(self, segment: Segment | Utterance, split: str) -> None:
        words = [word.text for word in segment.words if not is_broken(word.text)]
        phones = [phone.symbol for word in segment.words for phone in word.phones]
        self.lengths.append(segment.duration)
        self.words.update(words)
        self.tested.update(words if split in ("dev", "test") else ())
        self.speakers.add(segment.speaker)
        self.recordings.add(segment.recording)
        self.phones.update(phones)
        self.triphones.update(triphones(phones))

    def figures(self, key: tuple[str, str], source: _Source, oov_rate: float | None) -> GroupStats:
        lengths, count, inventory = self.lengths, len(self.lengths), get_language(source.language).phones.keys()
        seconds = source.seconds if key == ALL else sum(source.lengths.get(name, 0) for name in self.recordings)
        summary = (round(measure(lengths), 2) for measure in (statistics.fmean, statistics.median, min, max))
        mean, median, shortest, longest = summary
        return GroupStats(
            *key, round(seconds / 3600, 3) if seconds else None, round(sum(lengths) / 3600, 3), count,
            mean, median, shortest, longest, self.words.total(), round(self.words.total() / count, 1), len(self.words),
            len(self.speakers), len(self.recordings), oov_rate, len(self.phones),
            round(100 * len(inventory & self.phones) / len(inventory), 1) if inventory else None, len(self.triphones),
        )  # fmt: skip


def _source_of(folder: Path) -> _Source:
    if is_release(folder):
        release = Release(folder)
        lengths = release.source_seconds() if release.info.content != "lexicon" else {}
        return _Source(release.info.language, lengths, release.info.source_seconds)
    with Store(folder) as store:
        lengths = {name: recording.seconds for name, recording in store.recordings.all().items()}
        return _Source(store.settings.lang, lengths, sum(lengths.values()))


def _described(folder: Path) -> Iterator[tuple[Segment | Utterance, str, dict[str, str]]]:
    """Yield each accepted segment with its split and its metadata. In a corpus, a split is that of its releases."""
    if is_release(folder):
        release = Release(folder)
        yield from ((segment, segment.split, release.metadata(segment)) for segment in release)
        return
    with Store(folder) as store, store.transaction(write=False):
        metadata, splits = metadata_lookup(store, Selection()), store.releases.splits()
        for segment in store.segments.select("accepted"):
            yield segment, splits.get(segment.id, UNRELEASED * bool(splits)), metadata(segment)


def _rate(words: Counter[str], known: Container[str]) -> float | None:
    return round(100 * sum(n for word, n in words.items() if word not in known) / words.total(), 2) if words else None


@checked
def stats(source: StrPath, by: Sequence[str] = (), vocabulary: StrPath | None = None) -> list[GroupStats]:
    """Return the figures of a corpus or a release: by split, in all, and then by each field in `by`.

    `vocabulary` is a word list or an ARPA file, against which all words are counted in place of train's.
    """
    folder, counts, known = Path(source), defaultdict[tuple[str, str], _Counts](_Counts), {"split"}
    about, by = _source_of(folder), [name for name in dict.fromkeys(by) if name != "split"]
    for segment, split, metadata in _described(folder):
        known |= (groups := groups_of(segment, metadata)).keys()
        for key in (
            ALL,
            *[("split", split)] * bool(split),
            *((name, one) for name in by for one in groups.get(name, [NO_GROUP])),
        ):
            counts[key].add(segment, split)
    if not counts:
        raise CorpusError(f"{folder}: has no accepted segments.")
    for name in (name for name in by if name not in known):
        raise UsageError(f"--by {name}: there is no such field. They are {', '.join(sorted(known))}.")
    words: Container[str] = counts.get(("split", "train"), _Counts()).words
    if vocabulary:
        from baselines.lm.arpa import read_model

        words = read_model(Path(vocabulary), get_language(about.language).two_letters).index
    order = [*(("split", split) for split in (*SPLITS, UNRELEASED)), ALL]
    order += [key for name in by for key in sorted(counts) if key[0] == name]
    return [
        counts[key].figures(key, about, _rate(counts[key].words if vocabulary else counts[key].tested, words))
        for key in order
        if key in counts
    ]


def stats_tables(rows: Sequence[GroupStats]) -> list[list[list[str]]]:
    """Return a table with a column for each split, and for each field one with a row for each of its values."""

    def cell(row: GroupStats, name: str) -> str:
        value = getattr(row, name)
        digits = 3 if name.endswith("hours") and rows[0].hours < 1 else 2 if name.endswith(("hours", "rate")) else 1
        return "–" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:,.{digits}f}"

    splits = [row for row in rows if row.by in ("split", "all")]
    tables = [[["", *(row.group for row in splits)]]]
    tables[0] += [[heading, *(cell(row, name) for row in splits)] for name, heading in _HEADINGS.items()]
    for by in dict.fromkeys(row.by for row in rows[len(splits) :]):
        body = ([row.group, *(cell(row, name) for name in _BY_FIELD)] for row in rows if row.by == by)
        tables.append([[by, *(_HEADINGS[name] for name in _BY_FIELD)], *body])
    return tables


@checked
def format_stats(rows: Sequence[GroupStats], kind: TableFormat) -> str:
    """Write figures as Markdown or LaTeX tables, or as one CSV table that has every figure of every group."""
    if kind == "csv":
        return csv_table([[one.name for one in fields(GroupStats)], *map(astuple, rows)])
    if kind == "latex":
        return "\n".join(latex_table(table, left=1) for table in stats_tables(rows))
    return "\n".join(markdown_table(map(markdown_text, row) for row in table) for table in stats_tables(rows))

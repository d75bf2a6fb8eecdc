"""Reading a person's edits out of a region in which a file differs from its export."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from annotation.transcripts.tiers import Interval
from corpus_tools.editing.actions import Conflict
from corpus_tools.editing.realign import Realigner
from corpus_tools.editing.reshape import SHORTEST, cut_part, is_aligned, with_text, with_wording
from corpus_tools.editing.status import VERDICTS, in_review, with_verdict
from corpus_tools.editing.tiers import STATUS, state_of
from corpus_tools.review.overlay import with_events, with_times, within
from corpus_tools.speakers import speaker_name
from corpus_tools.store.database import Store
from corpus_tools.store.exports import ExportedTiers, TierTable
from schemas.errors import CorpusError
from schemas.marks import spoken_words
from schemas.records import Check, Segment, Status

_SPANNING = ("speaker", "event", STATUS)  # an interval of these may reach over several sentences


def cut_out(table: TierTable, start: float, end: float) -> TierTable:
    def clipped(intervals: Sequence[Interval]) -> list[Interval]:
        first, last = bisect_right(intervals, start, key=lambda interval: interval.end), bisect_left(intervals, (end,))
        return [Interval(max(a, start), min(b, end), label) for a, b, label in intervals[first:last]]

    return {
        name: clipped(intervals) if name in _SPANNING else list(within(intervals, start, end))
        for name, intervals in table.items()
    }


def _label_at(intervals: Sequence[Interval], time: float) -> str:
    return next((label for start, end, label in intervals if start <= time < end), "")


@dataclass
class EditedRegion:
    """A region in which a file differs from its export. Only corrected words, or the status tier, accept anything."""

    store: Store
    source: ExportedTiers
    original: TierTable
    edited: TierTable
    check: Check
    realign: Realigner
    confirmed: bool  # texts are taken even if they clearly do not fit

    def __post_init__(self) -> None:
        self.language, self.labels = self.store.language, [sentence.label for sentence in self.original["sentence"]]
        self.texts = {sentence: self._text(sentence) for sentence in self.edited["sentence"]}
        self.is_corrected = self._words(" ".join(self.texts.values())) != self._words(" ".join(self.labels))

    def _sides(self, tier: str, sentence: Interval) -> tuple[list[Interval], list[Interval]]:
        """Return a tier under a sentence, as exported and as edited. One that the file lacks is unchanged."""
        old, new = (
            cut_out({tier: table.get(tier, [])}, sentence.start, sentence.end)[tier]
            for table in (self.original, self.edited)
        )
        return old, new if tier in self.edited else old

    def _words(self, text: str) -> list[str]:
        return spoken_words(self.language.normalize(text))

    def _text(self, sentence: Interval) -> str:
        """Return the sentence's label; or those of its words, if only they were corrected."""
        label = sentence.label
        for left, right in zip(self.labels, self.labels[1:], strict=False):  # Praat joins labels without a space
            seam = (left.split()[-1], right.split()[0])
            label = label.replace("".join(seam), " ".join(seam)) if " ".join(seam) not in label else label
        old, new = ([word.label for word in side] for side in self._sides("word", sentence))
        if not new or old == new or self._words(" ".join(new)) == self._words(label):
            return label
        if label not in self.labels:
            raise CorpusError("the sentence and its words were both corrected, and differ. Make them agree")
        return " ".join(new)

    def _typed(self, tier: str, sentence: Interval) -> str | None:
        """Return the new label that a sentence has been given on the speaker or status tier."""
        old, new = self._sides(tier, sentence)
        typed = [other for other in new if other.label != _label_at(old, (other.start + other.end) / 2)]
        typed = [other for other in typed if other.label not in (earlier.label for earlier in old)]
        if typed and (
            len({other.label for other in typed}) > 1
            or sum(b - a for a, b, _ in typed) < (sentence.end - sentence.start) / 2
        ):
            raise CorpusError(f"“{typed[-1].label}” covers only a part of its sentence. Cut the sentence there too")
        return typed[0].label if typed else None

    def _worded(self, segment: Segment, sentence: Interval) -> tuple[Segment, bool]:
        """Give a segment the file's text, and say whether that corrects it. Under an old label, words go by time."""
        text = self.texts[sentence]
        (old, new_words) = ([word.label for word in side] for side in self._sides("word", sentence))
        if text in self.labels and (old == new_words or not new_words):
            return segment, False
        if self._words(text) == spoken_words(segment.text):
            tokens = self.language.normalize(text).split()
            marked = with_text(segment, tokens, [event for event in segment.events if event.tag in tokens])
            return with_wording(marked, text, self.language), False
        exact = bool(segment.text) and text == sentence.label
        new = self.realign(self.store, self.language, segment, text, exact, self.is_corrected and not self.confirmed)
        return new if self.is_corrected or segment.status == "accepted" else in_review(new), self.is_corrected

    def _sentence(self, pool: Sequence[Segment], like: Segment, interval: Interval) -> Segment:
        is_moved = not like.id or interval[:2] not in [sentence[:2] for sentence in self.original["sentence"]]
        is_reshaped = is_moved and interval[:2] != (like.start, like.end)
        segment = cut_part(pool, like, interval.start, interval.end) if is_reshaped else like
        segment, is_corrected = self._worded(segment, interval)
        (old_words, words), (old_phones, phones), (old_events, events) = (
            self._sides(tier, interval) for tier in ("word", "phone", "event")
        )
        if [word[:2] for word in old_words] != [word[:2] for word in words] or old_phones != phones:
            untouched = {*self.original.get("word", ()), *self.original.get("phone", ())}
            segment = with_times(segment, words, phones, untouched, self.language)
        if old_events != events:
            segment = with_events(segment, events)
        if name := self._typed("speaker", interval):
            segment = replace(segment, speaker=speaker_name(self.store, name))
        return self._judged(segment, interval, "accepted" if is_corrected else None)

    def _judged(self, segment: Segment, sentence: Interval, verdict: Status | None) -> Segment:
        if label := self._typed(STATUS, sentence):
            if (word := label.partition(":")[0].strip().lower()) not in VERDICTS:
                raise CorpusError(f"“{label}” is not a status. Write accepted or rejected")
            verdict = VERDICTS[word]
        if verdict == "accepted" and not is_aligned(segment):
            segment = self.realign(self.store, self.language, segment, segment.text, exact=True)
        return with_verdict(segment, verdict, self.check) if verdict else segment

    def _left_of(self, old: Segment, is_used: bool) -> Iterator[Segment]:
        """Yield what no sentence covers, for review. A segment whose sentence was deleted is rejected."""
        whole, sentences = Interval(old.start, old.end, ""), self.edited["sentence"]
        covered = [time for one in sentences if one.start < old.end and old.start < one.end for time in one[:2]]
        if not covered:
            yield self._judged(old, whole, "rejected" if self._sides("sentence", whole)[0] else None)
        elif {sentence[:2] for sentence in sentences} != {sentence[:2] for sentence in self.original["sentence"]}:
            times = [old.start, *covered, old.end]
            spans = [(a, b) for a, b in zip(times[::2], times[1::2], strict=True) if round(b - a, 3) >= SHORTEST]
            rests = [rest for span in spans if (rest := cut_part([old], old, *span)).text or not old.text]
            for at, rest in enumerate(rests):
                yield replace(
                    in_review(rest) if rest.status == "accepted" else rest, id="" if at or is_used else old.id
                )

    def outcome(self, start: float, end: float) -> tuple[list[Segment], list[Segment]]:
        """Return the segments before and after. Imported ones may overlap, and belong where their middle is."""
        found = self.store.segments.overlapping(self.source.recording, start, end)
        pool = [s for s in found if s.origin != "import" or start <= (s.start + s.end) / 2 < end]
        if not set(map(state_of, pool)) <= self.source.states or (self.labels and not pool):
            raise Conflict("this has been changed in the corpus since the export. Export it again, and redo the edit")
        free, after = list(pool), []
        for sentence in self.edited["sentence"]:
            near = [s for s in pool if s.start < sentence.end and sentence.start < s.end]
            unused = (segment for segment in near if segment in free)
            like = max(unused, key=lambda s: min(s.end, sentence.end) - max(s.start, sentence.start), default=None)
            if like:
                free.remove(like)
            blank = near[0] if near else Segment(start=0, end=0, status="review", recording=self.source.recording)
            after.append(self._sentence(pool, like or replace(blank, id=""), sentence))
        return pool, after + [rest for old in pool for rest in self._left_of(old, old not in free)]

"""Any history of builds, changed sources, decisions, undo, removals and releases keeps the corpus's promises."""

import shutil
from contextlib import suppress
from itertools import count

from hypothesis import HealthCheck, Phase, settings, strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from corpus_tools import Conflict, Corpus, CorpusError, UsageError

ANY = st.integers(0, 999)  # picks one of whatever there is


def pick(items, number):
    return items[number % len(items)]


def words(segment):
    return " ".join(word.text for word in segment.words)


class History(RuleBasedStateMachine):
    """A corpus, beside a plain account of what people have done to it. A sentence's words stand for its sound."""

    def __init__(self, folder, programmes):
        super().__init__()
        self.folder, self.programmes, self.news, self.numbers = folder, programmes, Corpus(folder / "corpus"), count()
        self.files = {}  # the sentences of each source
        self.decisions = {}  # by action: the segment as it was decided
        self.withdrawn = {}  # by action: the words of what was removed
        self.splits = {}  # of each id that was released

    def last_action(self):
        return self.news.history()[-1].number

    def write(self, sentences, **how):
        self.files[path := self.folder / f"in/{next(self.numbers)}.{how.pop('kind', 'wav')}"] = sentences
        self.programmes.write(path, sentences, **how)

    def build(self, **options):
        before = {row.recording: row.seconds for row in self.news.recordings()}
        self.news.build(self.folder / "in", jobs=1, **options)
        after = {row.recording: row.seconds for row in self.news.recordings()}
        assert all(after[name] >= seconds for name, seconds in before.items())

    @initialize()
    def start(self):
        for first in (0, 3):
            self.write([s for voice in self.programmes.voices for s in voice[first : first + 3]])
        self.build()

    @rule(file=ANY, change=st.sampled_from(["rerun", "move", "label", "cut short", "reword", "other detector"]))
    def change_a_source_and_build(self, file, change):
        path = pick(list(self.files), file)
        text, sentences = path.with_suffix(".txt"), self.files[path]
        if change == "rerun":
            self.write([*sentences[1:], self.programmes.sentences[-1]], kind="ogg", lead=1.234)
        elif change == "move":
            self.files[moved := path.with_stem(f"moved{next(self.numbers)}")] = self.files.pop(path)
            path.rename(moved), text.rename(moved.with_suffix(".txt"))
        elif change == "label":
            self.programmes.write_text(path, sentences, labelled=True)
        elif change == "cut short":
            path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
        elif change == "reword":
            self.programmes.write_text(path, sentences[1:])
        self.build(**{"vad": pick(["webrtc", "silero"], file)} if change == "other detector" else {})

    @precondition(lambda self: self.news.segments())
    @rule(segment=ANY, status=st.sampled_from(["rejected", "accepted"]))
    def decide(self, segment, status):
        decided = self.news.decide(pick(self.news.segments(), segment).id, status)
        self.decisions[self.last_action()] = decided

    @precondition(lambda self: self.news.segments())
    @rule(segment=ANY, whole=st.sampled_from(["recording", "speaker"]))
    def remove(self, segment, whole):
        name = getattr(pick(self.news.segments(), segment), whole)
        gone = {words(segment) for segment in self.news.segments(where={whole: name})}
        getattr(self.news, f"remove_{whole}")(name)
        self.withdrawn[self.last_action()] = gone
        if whole == "recording":
            self.decisions = {action: s for action, s in self.decisions.items() if s.recording != name}

    @precondition(lambda self: self.news.segments())
    @rule(segment=ANY)
    def name_a_speaker(self, segment):
        self.news.name_speaker(pick(self.news.segments(), segment).speaker, f"Speaker {next(self.numbers)}")

    @precondition(lambda self: any(not row.undone_at for row in self.news.history()))
    @rule(action=ANY)
    def undo(self, action):
        number, before = (
            pick([r.number for r in self.news.history() if not r.undone_at], action),
            self.news.segments("all"),
        )
        try:
            self.news.undo(number)
        except Conflict:
            assert self.news.segments("all") == before
        else:
            self.decisions.pop(number, None), self.withdrawn.pop(number, None)

    def latest_decisions(self):
        return {segment.id: segment for segment in self.decisions.values()}.values()

    @rule()
    def release(self):
        try:
            release = self.news.release(self.folder / f"release{next(self.numbers)}", split="random", sizes={"test": 3})
        except CorpusError as error:
            assert isinstance(error, UsageError) or "withdrawn" in str(error) or "no accepted" in str(error)
            return
        rejected = {words(segment) for segment in self.latest_decisions() if segment.status == "rejected"}
        assert release.verify() == []
        for segment in release:
            assert self.splits.setdefault(segment.id, (segment.split, segment.start)) == (segment.split, segment.start)
            assert not any(words(segment) in gone for gone in self.withdrawn.values())
            assert segment.checked or words(segment) not in rejected

    @invariant()
    def no_decision_is_lost(self):
        now = {segment.id: segment for segment in self.news.segments("all")}
        for decided in self.latest_decisions():
            segment = now[decided.id]
            assert (segment.start, segment.end, segment.text) == (decided.start, decided.end, decided.text)
            assert (segment.cause == "removed" and self.withdrawn) or segment.status == decided.status

    @invariant()
    def nothing_withdrawn_is_exported(self):
        with suppress(CorpusError):  # there may be nothing left
            self.news.export("stm", out := self.folder / "export")
            exported = {line.split(maxsplit=5)[5] for line in (out / "train.stm").read_text("utf-8").splitlines()}
            shutil.rmtree(out)
            assert not any(exported & gone for gone in self.withdrawn.values())


def test_no_decision_is_lost_nothing_withdrawn_returns_and_no_released_segment_moves(
    adapted_once, programmes, tmp_path_factory
):
    def fresh():
        shutil.copytree(adapted_once, (folder := tmp_path_factory.mktemp("history")) / "corpus")
        return History(folder, programmes)

    limits = {"max_examples": 8, "stateful_step_count": 25, "phases": [Phase.generate]}
    run_state_machine_as_test(fresh, settings=settings(suppress_health_check=list(HealthCheck), **limits))

"""Aligning a person's text within a segment's edges."""

import dataclasses
import re
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from annotation.acoustics.kinds import model_kind
from corpus_tools.editing.reshape import with_noises_of, with_text, with_wording
from corpus_tools.store.database import Store
from corpus_tools.store.recordings import audio_path
from g2p.definition import Language
from schemas.clock import FRAME, Span, frame_seconds, frames
from schemas.errors import CorpusError, MisfitError, UsageError
from schemas.marks import MARKS, spoken_words
from schemas.records import Segment

if TYPE_CHECKING:
    from annotation.annotate import Annotator

_HASHED = re.compile(r"#[^\W\d]\w*#?|\w+#")
LONGEST_TEXT = 5000  # characters; a minute of speech has 1,200


class Realigner:
    """An aligner of typed text. It loads the model when first needed, and again when a build has adapted it."""

    def __init__(self, device: str | None = None) -> None:
        self.device, self.lock = device, threading.Lock()
        self.loaded: tuple[object, Annotator] | None = None

    def _annotator(self, store: Store) -> "Annotator":
        from annotation.annotate import load_annotator

        name = store.settings.acoustic_model
        key = name, store.adaptations.get(model_kind(name))
        if not self.loaded or self.loaded[0] != key:
            self.loaded = key, load_annotator(store.language, *key, self.device)
        return self.loaded[1]

    def warm_up(self, corpus: Path, language: Language) -> None:
        """Compile and load everything, so that the first edit is as quick as the others."""
        with Store(corpus) as store:
            if segment := next((s for s in store.segments.select() if s.words), None):
                self(store, language, segment, f"{segment.text} 1")

    def __call__(
        self, store: Store, language: Language, segment: Segment, text: str, exact: bool = False, must_fit: bool = False
    ) -> Segment:
        """Return the segment accepted with this text, and with its own id, edges and speaker.

        If `exact`, it has only the noise marks that `text` has. If it `must_fit`, unrelated text is a MisfitError.
        """
        first, last = frames(segment.start), frames(segment.end)
        if last <= first:
            raise UsageError(f"{segment.id}: this text has no audio, so there is nothing to accept or correct.")
        if len(text) > LONGEST_TEXT or not spoken_words(language.normalize(text)):
            raise UsageError(f"{segment.id}: give its words, in at most {LONGEST_TEXT:,} characters; or reject it.")
        if stranger := next((token for token in _HASHED.findall(text) if token.lower() not in MARKS), None):
            raise UsageError(f"{segment.id}: {stranger} is not a noise mark. They are {' '.join(MARKS)}.")
        tokens, earlier = set(language.normalize(text).split()), set(spoken_words(segment.text))
        typed = tokens - set(MARKS)
        must_fit &= 3 * len(typed & earlier) < 2 * max(len(typed), len(earlier))  # or it only mends a few words
        exact |= bool(segment.edited) and typed != tokens
        with self.lock:
            from annotation.acoustics.encoding import encode
            from annotation.acoustics.vad import DETECTORS
            from annotation.alignment.text import prepare_text
            from annotation.annotate import annotate_trusted
            from annotation.audio.media import read_flac
            from annotation.segmentation.segments import shifted
            from annotation.transcripts.cues import Cue, Transcript

            annotator = dataclasses.replace(self._annotator(store), language=language)
            path = audio_path(store.folder, store.recordings.require(segment.recording))
            audio = read_flac(path, Span(first * FRAME, last * FRAME))
            encoded = encode(audio, DETECTORS[store.settings.vad](audio), annotator.model, everywhere=True)
            reference = prepare_text(Transcript([Cue(text)]), language)
            new = annotate_trusted(encoded, 0, frame_seconds(last - first), reference, annotator, must_fit)
        if new.cause == "mismatch" and new.words:
            raise MisfitError(f"“{' '.join(text.split())}” does not fit the audio of {segment.id}: {new.reason}.")
        if new.status != "accepted":
            raise CorpusError(f"{segment.id}: {new.reason}.")
        new = shifted(new, first, segment.start, segment.end)
        if exact:
            new = _with_marks_of(new, language.normalize(text).split(), segment)
        elif segment.edited:
            new = with_noises_of(new, segment)
        kept = ("id", "recording", "speaker", "written", "cased", "transcript_words", "origin", "checked", "edited")
        return with_wording(replace(new, **{name: getattr(segment, name) for name in kept}), text, language)


def _with_marks_of(segment: Segment, typed: list[str], earlier: Segment) -> Segment:
    """Keep only the marks that were typed, in the aligner's places if it has read a number otherwise than `typed`."""
    same_words = spoken_words(segment.text) == [token for token in typed if token not in MARKS]
    tokens = typed if same_words else [token for token in segment.text.split() if token not in MARKS or token in typed]
    events = [event for event in earlier.events if event.tag in typed]
    return with_text(
        segment, tokens, events + [e for e in segment.events if e.tag in typed and e.tag not in earlier.tags]
    )

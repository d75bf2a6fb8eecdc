"""The functions behind `corpus remove`, which withdraw a recording or a speaker."""

from corpus_tools.editing.actions import Action, acting, signature
from corpus_tools.editing.ids import slug
from corpus_tools.speakers import require_speaker
from corpus_tools.store.database import Store
from corpus_tools.store.facts import REMOVED_SOUNDS, REMOVED_SPEAKERS, RemovedSound
from corpus_tools.store.recordings import Recording, clip_of
from schemas.arguments import StrPath, checked
from schemas.errors import CorpusError


def _sound_of(store: Store, recording: Recording) -> RemovedSound:
    from annotation.audio.airings import every_run
    from annotation.audio.fingerprints import envelope

    try:
        loudness = envelope(clip_of(store.folder, recording, 0, recording.seconds))
    except CorpusError:  # it could not be decoded, or its audio is lost; that must not keep its text here
        return RemovedSound(b"", [])
    spoken = (segment for segment in store.segments.select("all", recording.name) if segment.words)
    return RemovedSound(loudness, [(s.start, s.end, every_run(s.words, s.written)) for s in spoken])


def _reject_what_is_removed(action: Action) -> None:
    from corpus_tools.editing.airings import Removals

    store = action.store
    removals, recordings = Removals(store), store.recordings.all()
    action.change_each(store.segments.select(), lambda old: removals.applied(recordings[old.recording], old))


@checked
def remove_recording(corpus: StrPath, name: str, who: str | None = None) -> None:
    """Delete a recording's segments, text and audio, with any copy of the file, and reject its repeats elsewhere.

    No build takes its sound in again, unless this is undone. What people had decided in it does not come back then.
    """
    with Store(corpus) as store:
        with acting(store, f"remove recording {name}", signature(who)) as action:
            recording, known = store.recordings.require(name), store.recordings.all()
            copies = [other for other in known.values() if other == recording or other.sha256 == recording.sha256 != ""]
            store.facts[REMOVED_SOUNDS] |= {name: _sound_of(store, recording)}
            words = store.segments.words_only_in([copy.name for copy in copies])
            for copy in copies:
                store.log.forget_metadata(copy.name)
                store.releases.forget_texts(f"{slug(copy.name)}-", words)
                store.recordings.erase(copy)
                action.set_field(copy, "removed", True)
            _reject_what_is_removed(action)
        store.recordings.drop_unused_audio(copies)
        store.purge()


@checked
def remove_speaker(corpus: StrPath, speaker: str, who: str | None = None) -> None:
    """Reject a speaker's segments, their other airings, and what later builds find in their voice or name."""
    with Store(corpus) as store, store.transaction(durable=True):
        if speaker in (removed := store.facts[REMOVED_SPEAKERS]):
            return
        require_speaker(store, speaker)
        with acting(store, f"remove speaker {speaker}", signature(who)) as action:
            store.facts[REMOVED_SPEAKERS], action.effects.removed_speaker = sorted([speaker, *removed]), speaker
            _reject_what_is_removed(action)

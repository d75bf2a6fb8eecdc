"""The functions behind `corpus remove`, which withdraw a recording or a speaker."""

from msgspec.structs import replace

from corpus_tools.editing.actions import acting, signature
from corpus_tools.editing.status import withdrawn
from corpus_tools.speakers import require_speaker
from corpus_tools.store.database import Store
from corpus_tools.store.facts import REMOVED_SPEAKERS
from schemas.arguments import StrPath, checked


@checked
def remove_recording(corpus: StrPath, name: str, who: str | None = None) -> None:
    """Delete a recording's segments, text and audio, with any copy of the file, and reject its repeats elsewhere.

    No build takes the file in again, unless this is undone. What people had decided in it does not come back then.
    """
    from corpus_tools.release.repeats import airing_of, repeats

    with Store(corpus) as store:
        with acting(store, f"remove recording {name}", check := signature(who), True) as action:
            recording, known = store.recordings.require(name), store.recordings.all().values()
            copies = [other for other in known if other == recording or other.sha256 == recording.sha256 != ""]
            airings = sorted(map(airing_of, store.segments.select("accepted")), key=lambda one: one.recording != name)
            repeated = [repeat for repeat, first in repeats(store, airings).items() if first.recording == name]
            action.change_each(
                filter(None, map(store.segments.get, repeated)),
                lambda old: replace(withdrawn(old), reason=f"a repeat of {name}, which was removed", checked=check),
            )
            for copy in copies:
                store.recordings.erase(copy)
                action.set_field(copy, "removed", True)
        for copy in copies:
            store.recordings.drop_unused_audio(copy)


@checked
def remove_speaker(corpus: StrPath, speaker: str, who: str | None = None) -> None:
    """Reject a speaker's segments, and those that later builds find in their voice or under their name."""
    with Store(corpus) as store, acting(store, f"remove speaker {speaker}", signature(who), True) as action:
        require_speaker(store, speaker)
        action.set_fact(REMOVED_SPEAKERS, sorted({speaker, *store.facts[REMOVED_SPEAKERS]}))
        action.change_each(store.segments.of_speaker(speaker), withdrawn)

"""The tracks of a media file, their language tags, and which audio track is the programme's."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_DESCRIPTIONS = ("qad", "nar")  # the tags that broadcasters give to an audio description
UNKNOWN = ("und", "mul", "mis", "unk", "zxx")


class Track(NamedTuple):
    id: int  # its PID, or its index in another container
    kind: str  # audio, video, text, teletext, pictures or other
    languages: tuple[str, ...] = ()
    is_aside: bool = False  # an audio description or a commentary; or subtitles for foreign speech alone
    is_default: bool = False

    def is_in(self, tags: Sequence[str]) -> bool:
        return bool(set(self.languages) & set(tags))


def languages_in(tag: str | None) -> tuple[str, ...]:
    """Return the languages of a tag such as `POL`, `pl-PL` or `pol,eng`, as codes in lower case."""
    codes = (re.split("[-_]", part.strip().lower())[0] for part in re.split("[,/+;]", tag or ""))
    return tuple(code for code in codes if code.isalpha() and code not in UNKNOWN)


def main_audio(tracks: Sequence[Track], tags: Sequence[str]) -> Track | None:
    """Return the audio track in the language, or else the file's own choice. A description comes last."""

    def rank(track: Track) -> tuple[bool, ...]:
        return track.is_aside or track.is_in(_DESCRIPTIONS), not track.is_in(tags), not track.is_default

    return min((track for track in tracks if track.kind == "audio"), key=rank, default=None)


def side_in(track: Track, tags: Sequence[str]) -> str:
    """Return the channel of a track that has one language on each side, or nothing for any other track."""
    if len(track.languages) != 2 or len(set(track.languages)) == 1 or set(track.languages) <= set(tags):
        return ""
    return "right" if track.languages[1] in tags else "left"


def listed(tracks: Sequence[Track]) -> str:
    return ", ".join(f"{number} ({'+'.join(t.languages) or 'no language'})" for number, t in enumerate(tracks, 1))

"""Praat's TextGrid and ELAN's EAF: tiers of labelled intervals, in and out."""

import math
import re
import tempfile
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from annotation.transcripts.cues import Cue
from annotation.transcripts.markup import parse_xml
from schemas.errors import CorpusError


class Interval(NamedTuple):
    start: float
    end: float
    label: str


Tiers = Mapping[str, Sequence[Interval]]
_NOT_SAID = re.compile(  # a whole word of a tier's name
    r"(?<![^\W\d_])(?:(?:phon|fon|gloss|morph|translat|syll|sylab)\w*|(?:tone|event|noise|comment|note|speaker)s?$|syl|"
    r"trans$|status|id|pos|mau|kan|ft\w?|ge|mb|ps|nt|głoski|hece\w*|tłumaczenie|çeviri)(?![^\W\d_])",
    re.IGNORECASE,
)
_NAMES_A_LEVEL = re.compile(
    r"sentence|utter|phrase|text|transcri|ortho|ipu|word|default|spch|speech|tier|turn|segment|^ort\b|tekst|zdani|słow|wyraz|"
    r"cümle|kelime|sözcük|metin",
    re.IGNORECASE,
)
_ONLY_NUMBERS = re.compile(r"ref(@|$)|.*segnum", re.IGNORECASE)
_ACTIVITY = {"speech", "sounding", "silent", "silence", "pause"}  # the labels of a speech detector
_SILENCE = {"", "#", "_", "sil", "sp", "<p:>", "<eps>", "<sil>", "+"}


def textgrid_tiers(text: str, name: str) -> Tiers:
    from praatio.utilities import textgrid_io

    try:
        tiers = textgrid_io.parseTextgridStr(text.rstrip() + "\n", False)["tiers"]
        found: dict[str, list[Interval]] = {}
        for tier in (tier for tier in tiers if tier["class"] == "IntervalTier"):
            title = tier["name"]
            while title in found:  # Praat lets tiers share a name
                title += " "
            found[title] = [Interval(float(start), float(end), label.strip()) for start, end, label in tier["entries"]]
        return found
    except Exception as error:  # praatio raises whatever its string handling runs into
        raise CorpusError(
            f"{name}: not a TextGrid that can be read. Open it in Praat and save it as a text file."
        ) from error


def _texts_below(root: Element, tier: Element) -> dict[str | None, str]:
    """Return the texts on the tier that refers to a timed one, where Toolbox and FLEx put what is said."""
    title = tier.get("TIER_ID", "")
    below = (
        [other for other in root.iter("TIER") if other.get("PARENT_REF") == title] if _ONLY_NUMBERS.match(title) else []
    )
    said = (child for child in below if not _NOT_SAID.search(child.get("TIER_ID", "")))
    notes = next(said, Element("none")).iter("REF_ANNOTATION")
    return {note.get("ANNOTATION_REF"): note.findtext("ANNOTATION_VALUE", "") for note in notes}


def eaf_tiers(text: str, name: str) -> Tiers:
    """Read the EAF tiers that have times of their own, named by participant where a tier has one.

    Times are those of the media, in which the document may start at a TIME_ORIGIN.
    """
    root, tiers = parse_xml(text, name), dict[str, list[Interval]]()
    slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE", "") for slot in root.iter("TIME_SLOT")}
    media = sorted(root.iter("MEDIA_DESCRIPTOR"), key=lambda one: not one.get("MIME_TYPE", "").startswith("audio"))
    origin = next((int(at) for one in media[:1] if re.fullmatch(r"-?\d{1,11}", at := one.get("TIME_ORIGIN", ""))), 0)
    for tier in (tier for tier in root.iter("TIER") if not tier.get("PARENT_REF")):
        intervals = tiers.setdefault(" - ".join(filter(None, [tier.get("PARTICIPANT"), tier.get("TIER_ID")])), [])
        texts = _texts_below(root, tier)
        for note in tier.iter("ALIGNABLE_ANNOTATION"):
            times = [slots.get(note.get(f"TIME_SLOT_REF{side}"), "") for side in (1, 2)]
            if all(time.isdecimal() and len(time) < 12 for time in times):
                label = texts.get(note.get("ANNOTATION_ID"), note.findtext("ANNOTATION_VALUE", "")).strip()
                intervals.append(Interval((int(times[0]) + origin) / 1000, (int(times[1]) + origin) / 1000, label))
    return tiers


def _letters(intervals: Sequence[Interval]) -> str:
    return re.sub(r"\W", "", "".join(interval.label for interval in intervals)).lower()


def _is_inside(finer: Sequence[Interval], coarser: Sequence[Interval]) -> bool:
    """Return whether most intervals of one tier lie within those of another."""
    spans = sorted(coarser)
    middles = [(start + end) / 2 for start, end, _ in finer]
    return (
        sum((at := bisect_right(spans, (time,))) > 0 and time < spans[at - 1].end for time in middles) > len(finer) / 2
    )


def _are_turns(titles: Sequence[str], first: Sequence[Interval], second: Sequence[Interval]) -> bool:
    """Return whether two tiers, such as `text 1` and `text 2`, are one level of two people's speech."""
    levels = {re.sub(r"@.*|[\W\d_]", "", title.lower()) for title in titles}
    return len(levels) == 1 and not {i.start for i in first} >= {i.start for i in second}


def cues_of(tiers: Tiers) -> list[Cue]:
    """Take what is said from each speaker's coarsest tier of text, or from the tiers that are named after people."""
    speakers = sorted(next((intervals for title, intervals in tiers.items() if title.lower() == "speaker"), ()))
    said = {title: [i for i in intervals if i.label.lower() not in _SILENCE] for title, intervals in tiers.items()}
    texts = [
        (title, intervals)
        for title, intervals in said.items()
        if intervals and not _NOT_SAID.search(title.rpartition(" - ")[2])
    ]
    texts = [
        (title, intervals) for title, intervals in texts if {i.label.lower() for i in intervals} - _ACTIVITY
    ] or texts
    chosen: list[tuple[str, str | None, list[Interval]]] = []
    for title, intervals in sorted(texts, key=lambda pair: len(pair[1])):
        person, _, level = title.rpartition(" - ")
        speaker = person or (None if _NAMES_A_LEVEL.search(level) or len(texts) == 1 else title.strip())
        if not any(
            _letters(intervals) == _letters(other)
            or (
                name == speaker
                and _is_inside(intervals, other)
                and not _are_turns((title, its_title), intervals, other)
            )
            for its_title, name, other in chosen
        ):
            chosen.append((title, speaker, intervals))

    def speaker_at(time: float) -> str | None:
        at = bisect_right(speakers, (time, math.inf))
        return speakers[at - 1].label if at and time < speakers[at - 1].end else None

    cues = [
        Cue(label, start, end, speaker or speaker_at((start + end) / 2))
        for _, speaker, intervals in chosen
        for start, end, label in intervals
    ]
    return sorted(cues, key=lambda cue: cue.start or 0)


def in_sequence(intervals: Sequence[Interval], duration: float = math.inf) -> list[Interval]:
    """Trim intervals so that none overlaps or has no length, which neither Praat nor ELAN takes."""
    kept, clock = [], 0.0
    for start, end, label in sorted(intervals):
        start, end = round(max(start, clock), 3), round(min(end, duration), 3)
        if end > start:
            kept.append(Interval(start, end, label))
            clock = end
    return kept


def write_textgrid(path: Path, tiers: Tiers, duration: float) -> None:
    from praatio import textgrid

    grid = textgrid.Textgrid(0, duration)
    for title, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(title, in_sequence(intervals, duration), 0, duration))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)


def textgrid_text(tiers: Tiers, duration: float) -> str:
    with tempfile.TemporaryDirectory() as folder:
        write_textgrid(path := Path(folder) / "cues.TextGrid", tiers, duration)
        return path.read_text(encoding="utf-8")


def write_eaf(path: Path, tiers: Tiers, duration: float, audio: Path) -> None:
    from pympi import Elan

    document = Elan.Eaf(author="")
    document.remove_tier("default")
    document.add_linked_file(audio.absolute().as_uri(), f"./{audio.name}", "audio/x-wav")
    for title, intervals in tiers.items():
        document.add_tier(title)
        for start, end, label in in_sequence(intervals, duration):
            document.add_annotation(title, round(1000 * start), round(1000 * end), re.sub(r"[\x00-\x1f]", " ", label))
    document.to_file(str(path))

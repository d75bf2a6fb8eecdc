"""Facts about recordings and speakers that the user supplies: channel, programme, date, licence, gender and so on."""

import json
import re
from contextlib import suppress
from dataclasses import replace as changed
from pathlib import Path

from corpus_tools.editing.actions import acting, signature
from corpus_tools.inputs.sources import Source, printable
from corpus_tools.store.database import Store
from corpus_tools.store.facts import ALIASES, SPEAKER_METADATA
from schemas.errors import CorpusError
from schemas.tables import NoHeaderError, Row, read_table
from schemas.text import read_text

_INFO_FIELDS = {
    "channel": ("channel", "uploader"),
    "programme": ("series", "playlist_title"),
    "title": ("title",),
    "date": ("release_date", "upload_date"),
    "address": ("webpage_url",),
    "licence": ("license",),
}
_COLUMNS = {"recording": ("file", "filename"), "speaker": ("speaker_id",), "licence": ("license",), "address": ("url",)}


def with_info_json(source: Source) -> Source:
    """Add the fields of the `.info.json` that yt-dlp has left beside the media. A broken one is passed over."""
    path = source.media.with_suffix(".info.json")
    try:
        info = json.loads(read_text(path)) if path.is_file() else {}
        found = {
            name: next((str(info[key]) for key in keys if info.get(key)), "") for name, keys in _INFO_FIELDS.items()
        }
    except (CorpusError, ValueError, AttributeError, RecursionError):
        return source
    found["date"] = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", found["date"])
    return changed(source, metadata=tuple((name, value) for name, value in found.items() if value))


def _read(path: Path, lang: str) -> list[Row]:
    for key in ("recording", "speaker"):
        with suppress(NoHeaderError):
            return read_table(path, _COLUMNS, (key,), lang)
    raise CorpusError(f"{path}: no header with a column named recording or speaker. Add one as the first line.")


def add_metadata(store: Store, path: Path) -> None:
    """Store the fields of a table that has a `recording` or a `speaker` column, as one logged action."""
    lang = store.language.two_letters
    rows = _read(path, lang)
    with store.transaction(durable=True):
        recordings, speakers, renamed = store.recordings.all(), store.facts.speaker_metadata(), store.facts[ALIASES]
        known, given = set(store.segments.speakers()), {name: dict(one.metadata) for name, one in recordings.items()}
        stated: dict[tuple[str, str, str], str] = {}
        for row in rows:
            fields = {name: value for name, value in row.cells.items() if value and name}
            name, speaker = fields.pop("recording", ""), fields.pop("speaker", "")
            name = name if name in recordings else re.sub(r"\.\w{1,4}$", "", name.replace("\\", "/"))
            for field, value in fields.items():
                if stated.setdefault((name, "" if name else renamed.get(speaker, speaker), field), value) != value:
                    raise CorpusError(f"{row.place}: an earlier row gives {name or speaker} another {field}. Keep one.")
            if name in recordings:
                for field in (f for f in fields if len({one.fields.get(f, "") for one in recordings[name].rows}) > 1):
                    raise CorpusError(
                        f"{row.place}: the utterances of {name} differ in {field}. Correct their manifest."
                    )
                given[name].update(fields)
            elif not name and (speaker := renamed.get(speaker, speaker)) in known:
                speakers.setdefault(speaker, {}).update(fields)
            else:
                kind, listing = ("recording", "status --recordings") if name else ("speaker", "speakers")
                raise CorpusError(
                    f"{row.place}: the corpus has no {kind} {name or speaker!r}. `corpus {listing}` lists them."
                )
        new = {name: fields for name, fields in given.items() if fields != recordings[name].metadata}
        if new or speakers != store.facts.speaker_metadata():
            with acting(store, f"add the metadata of {printable(path.name)}", signature(None)) as action:
                action.set_fact(SPEAKER_METADATA, speakers)
                for name, fields in new.items():
                    action.set_field(recordings[name], "metadata", fields)

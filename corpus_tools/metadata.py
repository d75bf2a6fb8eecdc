"""Facts about recordings and speakers that the user supplies: channel, programme, date, licence, gender and so on."""

import json
import re
from dataclasses import replace as changed
from pathlib import Path

from msgspec.structs import replace

from corpus_tools.build.sources import Source
from corpus_tools.speakers import aliases
from corpus_tools.store import Store
from schemas.errors import CorpusError
from schemas.tables import read_table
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
    """With the fields of the `.info.json` that yt-dlp has left beside the media. A broken one is passed over."""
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


def speaker_metadata(store: Store) -> dict[str, dict[str, str]]:
    """By each speaker's present name."""
    renamed, found = aliases(store), dict[str, dict[str, str]]()
    for speaker, fields in (store.fact("speaker metadata", dict[str, dict[str, str]]) or {}).items():
        found.setdefault(renamed.get(speaker, speaker), {}).update(fields)
    return found


def add_metadata(store: Store, path: Path) -> None:
    """A table with a `recording` or a `speaker` column. Each other column is a field of it."""
    lang = store.settings.lang
    try:
        rows = read_table(path, _COLUMNS, ("recording",), lang)
    except CorpusError as error:
        if "no header" not in str(error):
            raise
        try:
            rows = read_table(path, _COLUMNS, ("speaker",), lang)
        except CorpusError:
            raise CorpusError(
                f"{path}: no header with a column named recording or speaker. Add one as the first line."
            ) from None
    with store.transaction():
        recordings, speakers, renamed = store.recordings(), speaker_metadata(store), aliases(store)
        heard = {speaker for (speaker,) in store.db.execute("SELECT DISTINCT speaker FROM segments")}
        for row in rows:
            fields = {name: value for name, value in row.cells.items() if value and name}
            name, speaker = fields.pop("recording", ""), fields.pop("speaker", "")
            name = name if name in recordings else re.sub(r"\.\w{1,4}$", "", name.replace("\\", "/"))
            if name in recordings:
                recordings[name] = replace(recordings[name], metadata=recordings[name].metadata | fields)
                store.put_recording(recordings[name])
            elif not name and (speaker := renamed.get(speaker, speaker)) in heard:
                speakers.setdefault(speaker, {}).update(fields)
            else:
                kind, listing = ("recording", "status --recordings") if name else ("speaker", "speakers")
                raise CorpusError(
                    f"{row.place}: the corpus has no {kind} {name or speaker!r}. `corpus {listing}` lists them."
                )
        store.set_fact("speaker metadata", speakers)

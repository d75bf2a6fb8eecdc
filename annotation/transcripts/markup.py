"""Transcripts in XML and in binary containers: Transcriber, TTML, EBU STL and DOCX."""

import html
import io
import logging
import re
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any
from xml.etree import ElementTree

from annotation.transcripts.cues import Cue
from annotation.transcripts.plain import read_plain
from schemas.errors import CorpusError

DEEPEST = 100  # levels of XML; real files have fewer than twenty
LARGEST_UNPACKED_MB = 100


def parse_xml(text: str, name: str) -> ElementTree.Element:
    """Parse XML. The file's own entities are refused, since they can swell without limit, and none is fetched."""
    if "<!ENTITY" in text:
        raise CorpusError(f"{name}: XML that defines entities is not read. Save it again from its editor.")
    parser: Any = ElementTree.XMLPullParser(("start", "end"))
    depth, root = 0, None
    try:
        parser.feed(re.sub(r"^\s*<\?xml[^>]*>", "", text))
        parser.close()
        for event, root in parser.read_events():  # noqa: B007
            depth += 1 if event == "start" else -1
            if depth > DEEPEST:
                raise CorpusError(
                    f"{name}: XML nested deeper than the limit of {DEEPEST}. Save it again from its editor."
                )
    except ElementTree.ParseError as error:
        raise CorpusError(f"{name}: broken XML ({error}). Save it again from its editor.") from error
    assert isinstance(root, ElementTree.Element)
    return root


def _seconds(text: str | None) -> float | None:
    return float(text) if text and re.fullmatch(r"\d{1,9}(\.\d*)?", text) else None


def read_transcriber(text: str, name: str) -> list[Cue]:
    root, cues = parse_xml(text, name), []
    names = {speaker.get("id"): speaker.get("name") for speaker in root.iter("Speaker")}
    for turn in root.iter("Turn"):
        speakers = [names.get(key) for key in turn.get("speaker", "").split()] or [None]
        parts = [Cue(turn.text or "", _seconds(turn.get("startTime")), None, speakers[0], True)]
        for child in turn:
            if child.tag == "Sync":
                parts.append(Cue("", _seconds(child.get("time")), None, speakers[0]))
            elif child.tag == "Who":
                number = int(_seconds(child.get("nb")) or 1)
                parts.append(Cue("", parts[-1].start, None, speakers[min(max(number, 1), len(speakers)) - 1]))
            parts[-1] = parts[-1]._replace(text=f"{parts[-1].text} {child.tail or ''}")
        starts = sorted(part.start or 0 for part in parts)
        for part in parts:
            later = iter(starts[(at := bisect_right(starts, part.start or 0)) : at + 1])
            if part.text.strip():
                cues.append(
                    part._replace(text=" ".join(part.text.split()), end=next(later, _seconds(turn.get("endTime"))))
                )
    return cues


def _paragraphs(element: Any, offset: float = 0.0) -> Iterator[Cue]:
    """Walk ttconv's model, whose times count from the parent's. Its own writers take quadratic time."""
    from ttconv import model

    begin = offset + float(element.get_begin() or 0)
    if not isinstance(element, model.P):
        yield from (cue for child in element for cue in _paragraphs(child, begin))
        return
    parts = [node for node in element.dfs_iterator() if isinstance(node, model.Text | model.Br)]
    text = "".join("\n" if isinstance(node, model.Br) else re.sub(r"\s+", " ", node.get_text()) for node in parts)
    end = None if element.get_end() is None else round(offset + float(element.get_end()), 3)
    yield Cue(html.escape(text), round(begin, 3), end)


def _through_ttconv(read: Callable[[], Any], name: str, kind: str) -> list[Cue]:
    logging.getLogger("ttconv").setLevel(logging.CRITICAL + 1)
    try:
        body = read().get_body()
        return sorted(_paragraphs(body), key=lambda cue: cue.start or 0) if body else []
    except Exception as error:  # ttconv has no error type of its own
        raise CorpusError(f"{name}: not {kind} that can be read. Save it again as SRT.") from error


def read_ttml(text: str, name: str) -> list[Cue]:
    from ttconv.imsc import reader

    root = parse_xml(re.sub(r"(?<=www.w3.org/)2006/\d\d/ttaf1", "ns/ttml", text), name)  # DFXP, its draft
    return _through_ttconv(lambda: reader.to_model(ElementTree.ElementTree(root)), name, "TTML")


def read_stl(data: bytes, name: str) -> list[Cue]:
    """Read EBU STL. Times count from the programme's start, which in broadcast files is often 10:00:00:00."""
    from ttconv.stl import reader
    from ttconv.stl.config import STLReaderConfiguration

    # ttconv knows only 23, 25, 30 and 50 frames a second, and times play no part in alignment.
    data = data if data[3:8] in (b"STL23", b"STL25", b"STL30", b"STL50") else data[:3] + b"STL25" + data[8:]
    cues = _through_ttconv(lambda: reader.to_model(io.BytesIO(data), STLReaderConfiguration()), name, "EBU STL")
    hours = 3600 * ((cues[0].start or 0) // 3600) if cues else 0
    return [
        cue._replace(start=round((cue.start or 0) - hours, 3), end=round((cue.end or 0) - hours, 3)) for cue in cues
    ]


def read_docx(data: bytes, name: str) -> list[Cue]:
    """Read a Word file's paragraphs, also those in tables, without the deleted text of tracked changes."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if archive.getinfo("word/document.xml").file_size > LARGEST_UNPACKED_MB * 1e6:
                raise CorpusError(
                    f"{name}: unpacks to more than the limit of {LARGEST_UNPACKED_MB} MB. Save it as text."
                )
            root = parse_xml(archive.read("word/document.xml").decode(), name)
    except (zipfile.BadZipFile, KeyError, ValueError, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise CorpusError(f"{name}: not a Word document that can be read. Save it as DOCX or as text.") from error
    signs = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
    for copy in (*root.findall(".//{*}Fallback"), *root.findall(".//{*}tabs")):  # a text box again, and tab stops
        copy.clear()
    parts = ((node.tag.rpartition("}")[2], node.text or "") for node in root.iter())
    text = "".join(content if tag == "t" else "\n" if tag == "p" else signs.get(tag, "") for tag, content in parts)
    return read_plain(text, name)

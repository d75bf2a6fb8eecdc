"""Transcripts in XML and in binary containers: Transcriber, TTML and DOCX."""

import html
import io
import logging
import re
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Iterator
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
    cues = list[Cue]()
    for part in _timed_text(element, offset, None):
        is_one_word = cues and cues[-1].text[-1:].isalpha() and part.text[:1].isalpha()
        if cues and (is_one_word or part[1:3] == cues[-1][1:3] or not any(map(str.isalnum, part.text))):
            cues[-1] = cues[-1]._replace(text=cues[-1].text + part.text, end=part.end if is_one_word else cues[-1].end)
        elif part.text.strip():
            cues.append(part)
    yield from cues


def _timed_text(element: Any, offset: float, end: float | None) -> Iterator[Cue]:
    """Yield the pieces of a paragraph's text, each with the times of the innermost span that has any."""
    from ttconv import model

    if isinstance(element, model.Text | model.Br):
        yield Cue(text_in(element), round(offset, 3), end)
        return
    end = end if element.get_end() is None else round(offset + float(element.get_end()), 3)
    for child in element:
        yield from _timed_text(child, offset + float(element.get_begin() or 0), end)


def text_in(element: Any) -> str:
    from ttconv import model

    parts = [node for node in element.dfs_iterator() if isinstance(node, model.Text | model.Br)]
    return html.escape(
        "".join("\n" if isinstance(node, model.Br) else re.sub(r"\s+", " ", node.get_text()) for node in parts)
    )


def read_ttml(text: str, name: str) -> list[Cue]:
    from ttconv.imsc import reader

    root = parse_xml(re.sub(r"(?<=www.w3.org/)2006/\d\d/ttaf1", "ns/ttml", text), name)  # DFXP, its draft
    logging.getLogger("ttconv").setLevel(logging.CRITICAL + 1)
    try:
        document: Any = reader.to_model(ElementTree.ElementTree(root))
        return sorted(_paragraphs(body), key=lambda cue: cue.start or 0) if (body := document.get_body()) else []
    except Exception as error:  # ttconv has no error type of its own
        raise CorpusError(f"{name}: not TTML that can be read. Save it again as SRT.") from error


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

"""From the cues of a file to what is said in them: no markup, names, notes, lyrics or credits."""

import html
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from annotation.transcripts.cues import Cue
from annotation.transcripts.labels import Labels, unbracketed
from g2p.data import read_rows
from schemas.marks import MARKS

_NOTES = [(row[0].lstrip(), tuple(row[1].split())) for row in read_rows(Path(__file__).with_name("notes.tsv"))]
_VOICE = re.compile(r"<v(?:\.[\w.-]+)?[ \t]+([^<>]{1,80})>")
_UNSEEN = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069]")  # soft hyphens and marks of direction
_MARKUP = re.compile(r"<rt>[^<>]{0,200}</rt>|<(?!disfluency>)/?[A-Za-z][^<>]{0,200}>|<\d[\d:.]+>|\{[^{}]{0,500}\}")
_NOTE = re.compile(r"\[([^\[\]]{0,200})\]|\(([^()]{0,200})\)|\*([^*\s][^*]{0,60}[^*\s])\*(?!\w)")
_OPEN_NOTE = re.compile(r"\[[^][]{0,200}\Z|^(?:<\w+>|[- ])*\([^()]{0,200}\Z", re.MULTILINE)
_INLINE_TAGS = "a|b|i|u|s|em|strong|font|span|sub|sup|small|big|mark|abbr|cite|code|q|ins|del|wbr|nobr"
_BLOCK_TAGS = r"p|br|hr|div|li|ul|ol|h\d|img|table|tbody|tr|td|th|blockquote|pre|center|section|article|html|body"
_HTML = re.compile(rf"</?(?:{_INLINE_TAGS}|({_BLOCK_TAGS}))(?:\s[^<>]{{0,500}})?/?>|<!--.{{0,500}}?-->", re.IGNORECASE)
_HIGHLIGHT = re.compile(r"\w[^<>\n]{0,3}(?:<[^<>]{1,60}>){1,3}[^<>\w\n]{0,3}\w")  # markup between two words of a line
_LYRIC = re.compile(r"[♪♫][^♪♫]*(?:(?<!\n)[♪♫]|[♪♫](?!.*\w))|[♪♫].*|^# [^#]*#?$")
_DASH = re.compile(r"^(?:[-–—‐]+(?!\d)|>>+)\s*")
_DASH_AT_DIGIT = re.compile(r"(?:^|(?<=[.!?…]\n))-(?=\d)")  # a minus, unless another line of the cue has a dash
_FINISHED = re.compile(r"""[.!?…]["'”’»)]*(?: #\w+#)*$""")
_CREDITED = (
    r"napisy\w*|tłumaczeni[ae]|korekta|synchro\w*|tekst(?: polski)?|poprawki|opracowanie|çeviri|çevirmen|"
    r"çeviren|altyazı\w*|senkron|subtitles?|caption(?:s|ed|ing)|sous-titrage|translat\w+|sync\w*|correct\w+"
)
_CREDIT = re.compile(
    rf"^\W*(movie info:|subedit b|www\.\S+ -|altyazı \w\.\w\.|napisy (przygotowa|wykona|opracowa|pobran|stworzon)|"
    rf"({_CREDITED})(\W+(\w+ )?({_CREDITED})){{0,3}} ?(:|(by\b| - )(?!.*\w{{4}}[.!?…,]$))|"
    r".*(opensubtitles|napiprojekt|napisy24|amara\.org))",
    re.IGNORECASE,
)
TOUCHING, HIGHLIGHTED = 0.02, 1.0  # seconds between two cues of one text that are one: alike, and marked up otherwise
RUN_ON = 3  # further cues over which a note may run, or a label while its sentence goes on
CREDIT_CUES = 8  # credits are looked for in this many cues at each end


def _note(match: re.Match[str], is_subtitle: bool) -> str:
    """Replace a note by its noise mark, if it has one. Round brackets in running text are said, and stay."""
    inside = (match[1] or match[2] or match[3] or "").strip()
    words = re.findall(r"\w+", inside.replace("İ", "i").lower())
    if f"#{inside.lower()}#" in MARKS:
        return f" #{inside.lower()}# "
    known = next((mark for mark, stems in _NOTES if len(words) <= 4 and any(w.startswith(stems) for w in words)), "")
    before = match.string[max(0, match.start() - 3) : match.start()]
    if match[2] and before.rstrip()[-1:].isalnum() and (len(words) > 1 or inside.istitle()):
        known = ""  # inside a sentence, (Abdullah Gül) is no laugh and (hukuk devleti) no bang
    opens = match.start() < 3 and not before.strip(" -–")
    alone = opens or (inside.isupper() and len(inside) > 4)
    is_aside = match.string[match.end() : match.end() + 1] == ":" and before.isupper()  # JAN (szeptem):
    if match[1] is not None or known or (not match[3] and ((is_subtitle and alone) or is_aside)):
        return f" {known} "
    return match[0]


def _goes_on(before: Cue, cue: Cue, words: int) -> bool:
    """Return whether a cue with the words of an earlier one goes on showing them, and is no repetition."""
    if before.start is None or before.end is None or not before.start <= (cue.start or 0) or before.start == before.end:
        return False
    gap = (cue.start or 0) - before.end
    if cue.text == before.text:
        return gap <= (TOUCHING if words > 1 else -TOUCHING)
    return gap <= (HIGHLIGHTED if _HIGHLIGHT.search(cue.text) or _HIGHLIGHT.search(before.text) else TOUCHING)


def _shown_once(cues: Sequence[Cue]) -> list[Cue]:
    """Join cues that go on showing one text: those of karaoke, and one that a stream's segments have cut in two."""
    found, seen, latest = list[Cue](), set[Cue](), dict[tuple[str | None, ...], tuple[int, Cue]]()
    for cue in cues:
        if cue in seen and cue.start != cue.end:
            continue
        words = _MARKUP.sub("", cue.text).split()
        at, before = latest.get((cue.speaker, *words), (0, Cue("")))
        if _goes_on(before, cue, len(words)) and all(
            later.start == found[at].start for later in found[at : at + RUN_ON]
        ):
            found[at] = found[at]._replace(end=cue.end)
        else:
            at = len(found)
            found.append(cue)
        seen.add(cue)
        latest[cue.speaker, *words] = at, cue
    return found


def _with_whole_notes(cues: Sequence[Cue]) -> list[Cue]:
    """Close a note that runs over several cues at the end of each, and open it again in the next."""
    texts = [cue.text for cue in cues]
    for at in range(len(texts)):
        if opened := _OPEN_NOTE.search(texts[at]):
            left, right = "[]" if opened[0].startswith("[") else "()"
            ahead = (
                later for later in range(at + 1, min(at + 1 + RUN_ON, len(texts))) if re.search(r"[][()]", texts[later])
            )
            if not (last := next(ahead, None)) or right not in texts[last].partition(left)[0]:
                continue
            if not re.search(r"[.!?:]\s", " ".join([opened[0], *texts[at + 1 : last], ""])):  # or it was never closed
                texts[at:last] = [left * (index > at) + texts[index] + right for index in range(at, last)]
                texts[last] = left + texts[last]
    return [cue._replace(text=text) for cue, text in zip(cues, texts, strict=True)]


def without_html(text: str) -> str:
    """Return a manifest's text without the tags and entities of HTML. Other words in angle brackets stay."""
    return " ".join(html.unescape(_HTML.sub(lambda tag: " " * bool(tag[1]), text)).split())


def _without_rolling(cues: Sequence[Cue]) -> Iterator[Cue]:
    """Drop what live and automatic captions repeat from the cue before."""
    rows = [[line.split() for line in _MARKUP.sub("", cue.text).split("\n") if line.strip()] for cue in cues]
    words = [[word for line in row for word in line] for row in rows]

    def repeated(before: list[list[str]], cue_words: list[str]) -> int:
        tails = ([word for line in before[at:] for word in line] for at in range(max(0, len(before) - 4), len(before)))
        return next((len(tail) for tail in tails if cue_words[: len(tail)] == tail), 0)

    repeats = list(map(repeated, [[], *rows], words))
    rolling = sum(map(bool, repeats)) > max(1, len(cues) / 2) and any(
        0 < n < len(cue_words) for n, cue_words in zip(repeats, words, strict=True)
    )
    for cue, cue_words, count in zip(cues, words, repeats, strict=True):
        yield cue._replace(text=" ".join(cue_words[count:]).replace(" >>", "\n>>")) if rolling else cue


def what_is_said(cues: Sequence[Cue], is_subtitle: bool) -> list[Cue]:
    """Clean cues of all that is not said, split two speakers' turns, and drop a cue repeated at the same time.

    A label covers its own cue and the rest of its sentence. Later sentences are known by their voice.
    """
    timed = is_subtitle and all(cue.start is not None for cue in cues)
    cues = _with_whole_notes(list(_without_rolling(_shown_once(cues)))) if timed else cues
    plain = []
    for index, cue in enumerate(cues):
        voice = _VOICE.search(text := unbracketed(cue.text))
        text = html.unescape(_MARKUP.sub("", _VOICE.sub(r"\n\1\t", text)))
        text = _UNSEEN.sub("", text)
        if is_subtitle and min(index, len(cues) - 1 - index) < CREDIT_CUES and _CREDIT.match(text):
            continue
        if any(map(_DASH.match, text.split("\n"))):
            text = _DASH_AT_DIGIT.sub("- ", text)
        text = _NOTE.sub(lambda match: _note(match, is_subtitle), _LYRIC.sub(" #music# ", text))
        plain.append((cue, bool(voice), [line.strip(" /") for line in text.split("\n") if line.strip(" /")]))
    labels = Labels([_DASH.sub("", line) for _, _, lines in plain for line in lines])
    said: list[Cue] = []
    speaker, turn, left = None, False, 0
    for cue, has_voices, lines in plain:
        runs_on = left > 0 and not cue.new_turn and not (said and not turn and _FINISHED.search(said[-1].text))
        speaker, left = cue.speaker or (speaker if runs_on else None), RUN_ON if cue.speaker else left - 1
        turn, opens = turn or cue.new_turn, True
        for line in lines:
            rest = _DASH.sub("", line)
            is_mid_sentence = not opens and rest == line and not _FINISHED.search(said[-1].text)
            label, after = labels.split(rest, is_mid_sentence)
            if has_voices and "\t" in rest:
                label, _, after = rest.partition("\t")
            if label:
                speaker, rest, turn, left = label, after, turn or label != speaker, RUN_ON
            elif rest != line and is_subtitle:
                speaker, turn = cue.speaker, True
            if rest := " ".join(rest.split()):
                if opens or turn or speaker != said[-1].speaker:
                    said.append(cue._replace(text=rest, speaker=speaker, new_turn=turn))
                else:
                    said[-1] = said[-1]._replace(text=f"{said[-1].text} {rest}")
                turn = opens = False
    return said

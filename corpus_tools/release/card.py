"""The dataset card and the Croissant metadata, both made from the data."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args, get_origin

from msgspec import Struct

from corpus_tools.release.privacy import is_private
from g2p.language import two_letters
from schemas.errors import CorpusError
from schemas.release import SPLITS, Info, Utterance
from schemas.scores import score_table
from schemas.tables import markdown_table, markdown_text
from schemas.text import read_text

ABOUT = "corpus.toml"
_DTYPES = {float: "float64", bool: "bool"}
MOST_VALUES = 12  # a metadata field with more distinct values is left to its table


# In a citation, neither LaTeX nor a DOI or handle is a path. One that starts with a drive or a share still is.
_CITING = re.compile(r"(?<!\b[A-Za-z]:)(?<!\\)\\(?!\\[\w.-]+\\)\\?|\b(?:10\.\d{4,}/|hdl:)\S+")


class About(Struct, frozen=True):
    """What only the user knows, from corpus.toml in the corpus's folder."""

    name: str
    description: str = ""
    licence: str = ""
    sources: str = ""
    citation: str = ""
    authors: str = ""
    address: str = ""


def read_about(corpus: Path, lang: str) -> About:
    path, default = corpus / ABOUT, {"name": f"{lang}-speech-corpus"}
    try:
        table = tomllib.loads(read_text(path, two_letters(lang)).replace("\u00a0", " ")) if path.is_file() else {}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CorpusError(f'{path}: {error}. Each line should be like licence = "CC BY 4.0".') from error
    table = table.get("corpus", table) if isinstance(table.get("corpus"), dict) else table
    same = {"license": "licence", "url": "address", "source": "sources", "author": "authors", "title": "name"}
    fields = {
        same.get(key.lower(), key.lower()): "; ".join(map(str, v)) if isinstance(v, list) else str(v)
        for key, v in table.items()
    }
    if unknown := fields.keys() - set(About.__struct_fields__):
        raise CorpusError(f"{path}: {min(unknown)} is not a field. They are {', '.join(About.__struct_fields__)}.")
    plain = fields | {name: _CITING.sub(" ", fields.get(name, "")) for name in ("citation", "authors")}
    for name in (name for name, text in plain.items() if is_private(text)):
        raise CorpusError(f"{path}: {name} holds a path or a local address, which the card would show. Reword it.")
    return About(**default | {name: value for name, value in fields.items() if value})


def plain_name(name: str) -> str:
    """Return a corpus's name in letters that any file system and format takes."""
    return re.sub(r"[^\w.-]+", "_", name, flags=re.ASCII).strip("_.") or "corpus"


def _table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    return markdown_table(map(markdown_text, row) for row in [header, *rows])


def _figures(info: Info) -> str:
    per_split = [info.splits[split] for split in SPLITS]
    names = {"segments": "Sentences", "words": "Words", "distinct_words": "Distinct words", "speakers": "Speakers"}
    names |= {"recordings": "Recordings", "phones": "Distinct phones", "triphones": "Distinct triphones"}
    names |= {"drafted": "Machine-drafted sentences", "repaired": "Machine-repaired sentences"}
    rows: list[list[object]] = [["Hours", *(f"{figures.seconds / 3600:.3f}" for figures in per_split)]]
    rows += [[label, *(getattr(figures, name) for figures in per_split)] for name, label in names.items()]
    rows.append(["Checked by a person", *(f"{100 * f.checked / max(f.segments, 1):.1f}%" for f in per_split)])
    rows += [
        [f"Sentences with {tag}", *(f.tags.get(tag, 0) for f in per_split)]
        for tag in sorted({t for f in per_split for t in f.tags})
    ]
    return _table(["", *SPLITS], rows)


def _fields(tables: Mapping[str, Sequence[Mapping[str, str]]]) -> str:
    lines = []
    for kind, rows in tables.items():
        for name in sorted({name for row in rows for name in row}):
            counts = Counter(row[name] for row in rows if row.get(name))
            if len(counts) <= MOST_VALUES:
                values = ", ".join(f"{markdown_text(value)} ({count})" for value, count in sorted(counts.items()))
                lines.append(f"- {kind} by {markdown_text(name)}: {values}\n")
    return "".join(lines)


_SPLIT_RULES = {
    "random": "Sentences were split at random, so the same voices are in all splits.",
    "file": "The splits follow a list that the makers gave.",
}
_METHOD = """\
Made with broadcast-corpus. Transcripts were normalised, pronounced by rule and aligned to the audio by {model}.
A segment was accepted when a verifier heard each of its words, or when a person checked it; imported text was
trusted unless it clearly did not fit. Doubtful segments that the makers accepted without listening, if any, are
only in train. Noise marks and unnamed speakers are model-labelled."""
_FILES = """\
- `train.jsonl`, `dev.jsonl`, `test.jsonl`: a segment a line, described by `schemas/segment.schema.json`. Times are
  seconds in the source recording; subtract the segment's `start` for its clip. `text` is what is said, with noise
  marks; `cased_text` is the same with capitals and punctuation; `written` is the transcript before any correction.
- The `audio` of each: 16 kHz mono FLAC. If this copy has no audio, `corpus restore` cuts it from your own recordings
  by `recordings.tsv` and `fingerprints.jsonl`.
- `lexicon.tsv`, `monophones.tsv`, `triphones.tsv`: SAMPA, with counts.
- `#sta#` steady noise, `#int#` a passing noise, `#fil#` a filled pause, `#spk#` a speaker's noise, `#music#` music.
- Check the files with `sha256sum -c SHA256SUMS`."""


def split_rule(info: Info) -> str:
    """Say what the splits keep apart, and how far that goes."""
    if info.split_by != "speaker":
        return _SPLIT_RULES.get(info.split_by, f"No {info.split_by} is in two splits, but one voice may be.")
    checked, total = "No speaker's label is in two splits.", sum(figures.speakers for figures in info.splits.values())
    if info.unnamed_speakers == 0:
        return f"{checked} People have named every speaker, and different names were taken for different persons."
    if info.unnamed_speakers is None:
        return f"{checked} Speakers without a name were found by machine, and one person may have two labels."
    return (
        f"{checked} {info.unnamed_speakers} of the {total} speakers were found by machine, and named by nobody. "
        "Voices that it found alike were kept on one side or held out; it can miss one person in two guises."
    )


def second_opinion(recognisers: Sequence[str]) -> str:
    """Return the card's sentences on the recognisers that checked and repaired the transcripts."""
    return (
        f"{markdown_text(' and '.join(recognisers))} gave a second opinion. Sentences that it repaired or drafted "
        "have that `origin`, and are only in train unless a person checked them."
    )


def missing_section(missing: Mapping[str, int]) -> str:
    """Return the end of the card of a copy that was restored without some segments, given their number by recording."""
    lead = "The figures above, and the lexicon, are those of the whole release. This copy lacks these segments:"
    return f"\n## Missing from this copy\n\n{lead}\n\n{_table(['Recording', 'Segments'], list(missing.items()))}"


def _front_matter(info: Info, about: About) -> str:
    """Write the YAML header by which Hugging Face's Hub and `load_dataset` find the manifests. JSON is YAML too."""
    files = [
        {"split": "validation" if split == "dev" else split, "path": f"{split}.jsonl"}
        for split in SPLITS
        if info.splits[split].segments
    ]
    header: dict[str, object] = {"pretty_name": about.name, "language": [two_letters(info.language)]}
    if info.content != "lexicon":
        header |= {
            "task_categories": ["automatic-speech-recognition"],
            "configs": [{"config_name": "default", "data_files": files}],
        }
        header["dataset_info"] = {"features": _features(Utterance)}
    return "---\n" + "".join(f"{key}: {json.dumps(value)}\n" for key, value in header.items()) + "---\n\n"


def _features(kind: Any) -> list[dict[str, object]]:
    """Declare a record's fields as `datasets` does. It would guess wrong from a split that has no noise mark."""

    def declared(hint: Any) -> tuple[str, object]:
        inner = next(iter(get_args(hint)), hint)
        if get_origin(hint) is tuple:
            return "list", declared(inner)[1]
        return (
            ("struct", _features(inner))
            if hasattr(inner, "__struct_fields__")
            else ("dtype", _DTYPES.get(inner, "string"))
        )

    return [dict([("name", name), declared(hint)]) for name, hint in kind.__annotations__.items()]


def card(
    info: Info,
    about: About,
    model: str,
    metadata: Mapping[str, Sequence[Mapping[str, str]]],
    notes: Sequence[str],
    scores: Sequence[Sequence[str | float]],
) -> str:
    """Write the dataset card. `notes` say more on how it was made, and `scores` are the baselines' rows."""
    rule = markdown_text(split_rule(info))
    shared = " A test sentence's text may be in train too."
    rule += shared if info.shared_text_allowed else " No test sentence's text is in train or dev."
    held = "".join(f"- Held out, {reason}: {count}\n" for reason, count in sorted(info.held_out.items()))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", about.citation))])
    is_corpus = info.content != "lexicon"
    sections = {
        "Contents": is_corpus and f"{_figures(info)}\n{_fields(metadata)}",
        "Splits": is_corpus and f"{rule} A segment keeps its id and its split in later versions.\n\n{held}",
        "How it was made": " ".join([_METHOD.format(model=model), *notes]),
        "Baselines": scores and markdown_table(map(markdown_text, row) for row in score_table(scores)),
        "Files": _FILES if is_corpus else "`lexicon.tsv`, `monophones.tsv`, `triphones.tsv`: SAMPA, with counts.",
        "Sources": markdown_text(about.sources),
        "Licence": markdown_text(about.licence) or "Not stated.",
        "Citation": about.citation and f"{fence}\n{about.citation.strip()}\n{fence}",
    }
    makers = markdown_text(f"{about.authors} {about.address}")
    lead = f"Language: {info.language}. Released {info.date}. {makers}".strip()
    head = "\n\n".join(
        filter(None, [f"# {markdown_text(info.name)} {info.version}", markdown_text(about.description), lead])
    )
    return (
        _front_matter(info, about)
        + head
        + "".join(f"\n\n## {title}\n\n{str(body).strip()}" for title, body in sections.items() if body)
        + "\n"
    )


_CROISSANT_TERMS = """citeAs column extract field fileProperty fileObject fileSet format includes isLiveDataset
jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate separator source
subField transform"""


def croissant(info: Info, about: About, hashes: Mapping[str, str]) -> dict[str, object]:
    """Return Croissant 1.0 metadata, with a record set for each split. `hashes` are those of the manifests."""
    context: dict[str, object] = {"@language": "en", "@vocab": "https://schema.org/", "sc": "https://schema.org/"}
    context |= {"cr": "http://mlcommons.org/croissant/", "rai": "http://mlcommons.org/croissant/RAI/"}
    context |= {"dct": "http://purl.org/dc/terms/"}
    context |= {term: f"cr:{term}" for term in _CROISSANT_TERMS.split()} | {"conformsTo": "dct:conformsTo"}
    context |= {"data": {"@id": "cr:data", "@type": "@json"}, "examples": {"@id": "cr:examples", "@type": "@json"}}
    context |= {"dataType": {"@id": "cr:dataType", "@type": "@vocab"}}
    columns = dict.fromkeys(
        ("id", "audio", "recording", "speaker", "text", "cased_text", "written", "monophones", "triphones"), "sc:Text"
    )
    columns |= dict.fromkeys(("start", "end", "duration", "confidence"), "sc:Float")
    splits = [split for split in SPLITS if info.splits[split].segments]

    def field(split: str, name: str) -> dict[str, object]:
        source = {"fileObject": {"@id": f"{split}.jsonl"}, "extract": {"column": name}}
        identity = {"@type": "cr:Field", "@id": f"{split}/{name}", "name": name}
        return {**identity, "dataType": columns[name], "source": source}

    stated = {"license": about.licence, "citeAs": about.citation, "url": about.address}
    return {
        "@context": context,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": plain_name(info.name),
        "description": about.description or f"A speech corpus in the language {info.language}.",
        "version": info.version,
        "datePublished": info.date,
        "inLanguage": info.language,
        **{name: value for name, value in stated.items() if value},
        "distribution": [
            {
                "@type": "cr:FileObject",
                "@id": name,
                "name": name,
                "contentUrl": name,
                "encodingFormat": "application/jsonlines",
                "sha256": hashes[name],
            }
            for name in (f"{split}.jsonl" for split in splits)
        ],
        "recordSet": [
            {"@type": "cr:RecordSet", "@id": s, "name": s, "field": [field(s, name) for name in columns]}
            for s in splits
        ],
    }

"""Drawing the report as a page that needs no other file and runs no script."""

import base64
import io
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import jinja2
import soundfile
from markupsafe import Markup

from corpus_tools.report.survey import RESOLUTION, AnySegment, ReportData, Timeline, of_corpus, of_release
from corpus_tools.store.database import DATABASE
from g2p.language import get_language
from g2p.lexicon.build import RARE
from schemas.arguments import StrPath, checked
from schemas.clock import RATE, clock
from schemas.errors import CorpusError
from schemas.marks import MEANINGS
from schemas.outputs import is_release, replace_text, require_replaceable
from schemas.progress import SILENT, Progress
from schemas.scores import score_table

HERE = Path(__file__).parent
THEME = HERE.parent / "review/page/theme.css"
MOST_TIMELINES, MOST_SPEAKERS, CURVE_POINTS = 2000, 12, 200


def _paths(line: Timeline) -> dict[str, str]:
    """Return an SVG path for each class, along a line of RESOLUTION steps."""
    found: dict[str, str] = defaultdict(str)
    for kind, start, end in line.spans:
        first, last = (round(RESOLUTION * time / line.seconds) for time in (start, end))
        found[kind] += f"M{first} 1H{max(last, first + 1)}"
    return found


def _columns(counts: Counter[tuple[int, str]], size: int) -> list[dict[str, int]]:
    return [{kind: count for (at, kind), count in sorted(counts.items()) if at == place} for place in range(size)]


def _curve(growth: Sequence[tuple[int, int, int]], column: int) -> str:
    """Return points in a box of 100 by 100."""
    last = growth[-1]
    points = [*growth[:: -(-len(growth) // CURVE_POINTS)], last]
    return " ".join(
        f"{100 * p[0] / max(last[0], 1):.1f},{100 - 100 * p[column] / max(last[column], 1):.1f}" for p in points
    )


def _playable(survey: ReportData, segment: AnySegment) -> str:
    assert survey.audio
    soundfile.write(encoded := io.BytesIO(), survey.audio(segment), RATE, format="MP3")
    return "data:audio/mpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


def page_of(survey: ReportData, with_audio: bool) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"clock": clock, "number": "{:,}".format}
    tally, longest = survey.tally, sorted(survey.timelines, key=lambda name: -survey.timelines[name].seconds)
    uses = Counter(
        "once" if n == 1 else f"2 to {RARE - 1} times" if n < RARE else f"{RARE} times or more"
        for n in tally.across.values()
    )
    speakers = Counter(survey.speakers).most_common()
    others = [(f"{len(speakers) - MOST_SPEAKERS:,} others", sum(seconds for _, seconds in speakers[MOST_SPEAKERS:]))]
    return environment.get_template("report.html").render(
        survey=survey,
        theme=Markup(THEME.read_text(encoding="utf-8")),
        resolution=RESOLUTION,
        rare=RARE,
        marks=MEANINGS,
        names={"untexted": "speech without text", "silence": "not kept" if survey.is_release else "no speech"},
        scores=score_table([score.row for score in survey.scores]),
        timelines=[
            (name, survey.timelines[name], _paths(survey.timelines[name])) for name in sorted(longest[:MOST_TIMELINES])
        ],
        lengths=_columns(survey.lengths, 21),
        confidences=_columns(survey.confidences, 20),
        speakers=speakers[:MOST_SPEAKERS] + others * (len(speakers) > MOST_SPEAKERS),
        phones=Counter(dict.fromkeys(get_language(survey.language).phones, 0) | tally.monophones).most_common(),
        uses=sorted(uses.items(), key=lambda pair: (pair[0] != "once", pair[0][0] != "2")),
        curves=[_curve(survey.growth, column) for column in (1, 2)],
        samples=[
            (kind, segment, _playable(survey, segment) if with_audio and survey.audio else None)
            for kind, drawn in sorted(survey.samples.items())
            for *_, segment in sorted(drawn)
        ],
    )


@checked
def report(source: StrPath, output: StrPath, with_audio: bool = True, progress: Progress = SILENT) -> None:
    """Write an HTML report on a corpus or a release. It replaces only an earlier report that is unchanged."""
    source, output = Path(source), Path(output)
    require_replaceable(output, kind="report")
    if not ((source / DATABASE).is_file() or is_release(source)):
        raise CorpusError(f"{source}: neither a corpus nor a release.")
    survey = (of_corpus if (source / DATABASE).is_file() else of_release)(source, progress)
    replace_text(output, page_of(survey, with_audio), "report")

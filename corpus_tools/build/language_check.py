"""Keeping text of another language out of a corpus, where it would be pronounced by the wrong rules."""

from collections.abc import Sequence

from corpus_tools.build.jobs import Job
from g2p.identify import FEWEST, SAMPLE, is_foreign, likely_language, sample_of
from g2p.language import get_language
from schemas.errors import UsageError


def _complaint(words: list[str], lang: str) -> str:
    other = likely_language(words)
    return f"is not in the language of --lang {lang}" + f", and looks like {other}" * bool(other)


def in_language(jobs: Sequence[Job], lang: str, problems: list[str], is_confirmed: bool) -> list[Job]:
    """Return the jobs whose text is not foreign, and add a problem for each other.

    The build stops if none is clearly in the language, unless it `is_confirmed` by earlier recordings.
    """
    language, usable, foreign = get_language(lang), list[Job](), list[tuple[Job, list[str]]]()
    undecided = list[str]()  # the words of texts that are too short to tell alone
    for job in jobs:
        if is_foreign(words := sample_of(cue.text for cue in job.cues), language):
            foreign.append((job, words))
            continue
        usable.append(job)
        is_confirmed |= len(words) >= FEWEST
        undecided += words if len(words) < FEWEST and len(undecided) < SAMPLE else ()
    if not is_confirmed and (is_foreign(undecided, language) or (foreign and len(undecided) < FEWEST)):
        raise UsageError(f"The text {_complaint(foreign[0][1] if foreign else undecided, lang)}. Nothing was built.")
    problems += [
        f"{job.source.transcript or job.source.media}: its text {_complaint(words, lang)}." for job, words in foreign
    ]
    return usable

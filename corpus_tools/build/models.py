"""Which models a build uses, fetching them, and telling the user what that will cost."""

from annotation.acoustics.kinds import BUILTIN
from annotation.networks.hub import WHISPER_BASE, find_whisper, missing_megabytes, public_name
from annotation.recognisers.catalogue import NO_RECOGNISER, SPEEDS, default_recogniser, find_recogniser
from corpus_tools.store.facts import Settings
from g2p.language import get_language
from schemas.progress import Progress


def recogniser_of(settings: Settings) -> str | None:
    """Return the recogniser's name or folder. The built-in model, which needs no download, has one only to draft."""
    is_offline = settings.acoustic_model == BUILTIN and not settings.draft
    source = settings.recogniser or (NO_RECOGNISER if is_offline else default_recogniser(get_language(settings.lang)))
    return None if source == NO_RECOGNISER else source


def fetch_encoder(settings: Settings, progress: Progress) -> None:
    """Download the acoustic model's encoder, if it has one and need be."""
    source = settings.acoustic_model or WHISPER_BASE
    if source != BUILTIN and (size := missing_megabytes(source)):
        progress.say(f"Downloading {source} ({size:,} MB), once.")
        find_whisper(source)


def fetch_recogniser(source: str, lang: str, progress: Progress) -> None:
    """Download a recogniser if need be, and refuse one that cannot serve, before any work is done."""
    if size := missing_megabytes(source):
        progress.say(f"Downloading {source} ({size:,} MB), once. --recogniser none needs no such download.")
        progress.stage("Downloading the recogniser")
    find_recogniser(source, get_language(lang))


def announce_time(source: str, seconds: float, cores: int, progress: Progress) -> None:
    """Say how long a build with a recogniser may take. One that has not been timed counts as the slowest."""
    minutes = seconds / (SPEEDS.get(source, min(SPEEDS.values())) * cores) / 60
    time = f"{minutes / 60:.1f} hours" if minutes > 90 else f"{minutes:.0f} minutes" if minutes >= 1.5 else "a minute"
    progress.say(
        f"{public_name(source)} gives a second opinion. That takes up to about {time} on {cores} of a recent "
        "processor's cores, and less for verbatim transcripts."
    )

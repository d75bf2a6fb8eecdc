import numpy as np
import pytest
import soundfile

from annotation.audio.media import decode
from annotation.transcripts.readers import read_embedded
from benchmarks import broadcasts
from schemas.errors import CorpusError
from tests import needs

RATE = 16_000


def ffmpeg(*arguments):
    needs.program("ffmpeg")
    broadcasts.ffmpeg(*arguments)


def beep(path, at, seconds=20, gains=(1,)):
    wave = 1e-3 * np.random.default_rng(0).standard_normal(seconds * RATE)
    wave[int(at * RATE) :][: RATE // 2] += 0.5 * np.sin(np.arange(RATE // 2) * 0.3)
    soundfile.write(path, np.outer(wave, gains), RATE)
    return path


def heard_at(path, language=()):
    return np.flatnonzero(np.abs(decode(path, language)) > 4000)[0] / RATE


def test_times_after_a_gap_in_a_transport_stream_are_the_players(tmp_path):
    ffmpeg(
        "-i", beep(tmp_path / "a.wav", 15), "-ar", 48000, "-c:a", "mp2", "-output_ts_offset", 5000, tmp_path / "a.ts"
    )
    data = (tmp_path / "a.ts").read_bytes()
    quarter = len(data) // 188 // 4 * 188
    (tmp_path / "cut.ts").write_bytes(data[:quarter] + data[2 * quarter :])
    assert heard_at(tmp_path / "cut.ts") == pytest.approx(15, abs=0.05)


def test_a_clock_that_wraps_shifts_nothing(tmp_path):
    ffmpeg(
        "-i",
        beep(tmp_path / "a.wav", 15),
        "-ar",
        48000,
        "-c:a",
        "mp2",
        "-output_ts_offset",
        2**33 / 90000 - 8,
        tmp_path / "a.ts",
    )
    assert heard_at(tmp_path / "a.ts") == pytest.approx(15, abs=0.05)


def test_audio_that_starts_after_the_video_keeps_its_place(tmp_path):
    video = ["-f", "lavfi", "-i", "color=s=64x48:d=10"]
    ffmpeg(
        *video, "-itsoffset", 2, "-i", beep(tmp_path / "a.wav", 3, 8), "-ar", 48000, "-c:a", "mp2", tmp_path / "a.ts"
    )
    assert heard_at(tmp_path / "a.ts") == pytest.approx(5, abs=0.05)


def test_a_layout_that_changes_at_the_adverts_loses_nothing(tmp_path):
    ffmpeg("-i", beep(tmp_path / "a.wav", 0, 6, (0, 0)), "-ar", 48000, "-c:a", "ac3", tmp_path / "a.ts")
    ffmpeg("-i", beep(tmp_path / "b.wav", 2, 6, (0, 0, 1, 0, 0, 0)), "-ar", 48000, "-c:a", "ac3", tmp_path / "b.ts")
    (tmp_path / "both.ts").write_bytes((tmp_path / "a.ts").read_bytes() + (tmp_path / "b.ts").read_bytes())
    assert heard_at(tmp_path / "both.ts") == pytest.approx(8, abs=0.1)


@pytest.mark.parametrize("gains", [(1, -1), (0, 0, 1, 0, 0, 0), (1, 1)])
def test_opposite_phase_and_surround_keep_the_speech_at_its_level(gains, tmp_path):
    assert np.abs(decode(beep(tmp_path / "a.flac", 1, 3, gains))).max() == pytest.approx(16384, rel=0.05)


def test_the_track_in_the_language_is_chosen(tmp_path):
    tracks = [
        "-i",
        beep(tmp_path / "a.wav", 1, 5),
        "-i",
        beep(tmp_path / "b.wav", 3, 5),
        "-map",
        0,
        "-map",
        1,
        "-c:a",
        "flac",
    ]
    ffmpeg(*tracks, "-metadata:s:0", "language=eng", "-metadata:s:1", "language=tur", tmp_path / "a.mkv")
    assert heard_at(tmp_path / "a.mkv", ("tr", "tur")) == pytest.approx(3, abs=0.01)


def test_a_cut_off_file_gives_what_is_sound(tmp_path):
    data = beep(tmp_path / "a.flac", 1).read_bytes()
    (tmp_path / "a.flac").write_bytes(data[: len(data) // 2])
    assert 8 < len(decode(tmp_path / "a.flac")) / RATE < 11


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile a.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{folder}/a.wav\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_reaches_no_other_file(text, tmp_path):
    beep(tmp_path / "a.wav", 1, 3)
    (tmp_path / "list.m3u8").write_text(text.format(folder=tmp_path))
    with pytest.raises(CorpusError):
        decode(tmp_path / "list.m3u8")


def test_subtitles_inside_the_media_are_read(tmp_path):
    (tmp_path / "a.srt").write_text(
        "1\n00:00:01,000 --> 00:00:02,000\n<i>Dzień dobry,</i>\npaństwu\n", encoding="utf-8"
    )
    ffmpeg(
        "-i",
        beep(tmp_path / "a.wav", 1, 3),
        "-i",
        tmp_path / "a.srt",
        "-c:a",
        "flac",
        "-metadata:s:1",
        "language=pol",
        tmp_path / "a.mkv",
    )
    assert read_embedded(tmp_path / "a.mkv", ("pl", "pol")).text == "Dzień dobry, państwu"
    with pytest.raises(CorpusError, match="its subtitles are in pol"):
        read_embedded(tmp_path / "a.mkv", ("tr", "tur"))


def test_the_encoder_gives_what_whispers_own_code_gives():
    import torch
    from transformers import WhisperFeatureExtractor, WhisperModel

    from annotation.acoustics import encoders
    from annotation.audio.features import log_mel
    from annotation.networks.device import Device
    from corpus_tools.demo import BULLETINS

    ours = encoders.WhisperFeatures(needs.whisper(), Device(torch.device("cpu"), torch.float32))
    wave = decode(BULLETINS / "tr/bulletin.opus")[: 30 * RATE].astype(np.float32) / 32768
    theirs = WhisperFeatureExtractor()(wave, sampling_rate=RATE, return_tensors="pt").input_features[0].T
    assert (log_mel(wave) - theirs)[2:-2].std() < 0.01  # apart from the level, which we make the same for all audio
    with torch.no_grad():
        states = (
            WhisperModel.from_pretrained("openai/whisper-base")
            .encoder(log_mel(wave).T[None], output_hidden_states=True)
            .hidden_states
        )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoders, "SHAPE_STEP", 1)
        assert torch.allclose(ours(wave)[:, -512:], torch.nn.functional.layer_norm(states[5][0], (512,)), atol=0.02)

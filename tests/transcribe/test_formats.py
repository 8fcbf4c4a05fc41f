import base64
import io
import shutil
import tracemalloc

import numpy as np
import pytest
import soundfile
from playwright.sync_api import sync_playwright

from khromix_exp.audio import recordings
from khromix_exp.audio.recordings import read_recording
from tests.speech.scenes import clip, noise
from tests.transcribe.making import RATE, column, encoded, scored, spoken, times

FORMATS = {
    "a.webm": ("webm", "libopus", {}),
    "live.ogg": ("webm", "libopus", {"live": "1"}),
    "vorbis.weba": ("webm", "libvorbis", {}),
    "a.m4a": ("ipod", "aac", {}),
    "fragments.mp4": ("mp4", "aac", {"movflags": "frag_keyframe+empty_moov"}),
    "a.aac": ("adts", "aac", {}),
    "aac.mkv": ("matroska", "aac", {}),
    "blob": ("mp4", "libopus", {}),
    "a.mp3": ("mp3", "mp3", {}),
    "headless.mp3": ("mp3", "mp3", {"write_xing": "0"}),
    "opus.raw": ("ogg", "libopus", {}),
}

# Three recorders take one stream, which is silent until all have started.
RECORD = """async (samples) => {
  const speaker = new AudioContext({ sampleRate: 48000 });
  await speaker.suspend();
  const buffer = new AudioBuffer({ length: samples.length, sampleRate: 48000 });
  buffer.copyToChannel(new Float32Array(samples), 0);
  const voice = new AudioBufferSourceNode(speaker, { buffer });
  const { stream } = voice.connect(speaker.createMediaStreamDestination());
  const recorders = ["audio/webm;codecs=pcm", "audio/webm", "audio/mp4;codecs=opus"].map(
    (mimeType) => new MediaRecorder(stream, { mimeType }));
  const saved = recorders.map((one) => new Promise((done) => {
    const reader = Object.assign(new FileReader(), { onload: () => done(reader.result) });
    one.ondataavailable = ({ data }) => reader.readAsDataURL(data);
    one.start();
  }));
  await new Promise((done) => setTimeout(done, 2000));
  voice.start();
  await speaker.resume();
  await new Promise((done) => (voice.onended = done));
  recorders.forEach((one) => one.stop());
  return Promise.all(saved);
}"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def lag(path, original):
    """In samples, by cross-correlation."""
    spectra = [np.fft.rfft(one, 2**18) for one in (read_recording(path)[0], original)]
    return (np.fft.irfft(spectra[0] * spectra[1].conj()).argmax() + 2**17) % 2**18 - 2**17


def plain_file(samples, kind):
    soundfile.write(content := io.BytesIO(), samples, RATE, format=kind)
    return content.getvalue()


def test_one_sound_has_one_onset_in_every_format_under_any_name(folder):
    sound = spoken()
    soundfile.write(folder / "0.wav", sound, RATE)
    for name, (container, codec, options) in FORMATS.items():
        (folder / name).write_bytes(encoded(sound, container, codec, **options))
        assert abs(lag(folder / name, sound)) < RATE / 1000, name
    (folder / "photo.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(40))
    rows = scored(folder)
    assert {*column(rows, "file")} == {"0.wav", *FORMATS}
    assert times(rows) == pytest.approx([times(rows)[0]] * len(rows), abs=5)
    assert {*column(rows, "needs_review")} == {"0"}


@pytest.mark.slow
def test_chromiums_own_recordings_are_on_time_though_they_misstate_their_delay(folder):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        cells = page.evaluate(RECORD, spoken().tolist())
    for name, cell in zip(("pcm", "webm", "mp4"), cells, strict=True):
        (folder / name).write_bytes(base64.b64decode(cell.partition(";base64,")[2]))
    plain, _ = read_recording(folder / "pcm")
    assert [lag(folder / name, plain) for name in ("webm", "mp4")] == pytest.approx([0, 0], abs=24)


def test_aac_of_unknown_delay_is_announced(folder):
    for name in ("1.aac", "2.aac"):
        (folder / name).write_bytes(encoded(spoken(), "adts", "aac").replace(b"Lavc", b"Else"))
    with recordings.open_recording(folder / "1.aac") as recording:
        assert "2112 samples are assumed" in recording.guess
    assert lag(folder / "1.aac", spoken()) == 1024 - 2112


@pytest.mark.parametrize("kind", ["WAV", "AIFF", "webm", "live", "ogg", "mp3"])
@pytest.mark.slow
def test_a_file_cut_before_its_word_is_a_fault_and_one_cut_after_it_is_flagged(folder, kind):
    sound = noise(6, -50, rate=RATE)
    sound[3 * RATE :][: len(clip("red", RATE))] += clip("red", RATE)
    if kind.isupper():
        whole = plain_file(sound, kind)
    elif kind == "live":
        whole = encoded(sound, live="1")
    else:
        whole = encoded(sound, kind, "mp3" if kind == "mp3" else "libopus")
    for name, share in (("early", 0.4), ("late", 0.9), ("whole", 1)):
        (folder / name).write_bytes(whole[: round(share * len(whole))])
    rows = scored(folder)
    assert column(rows, "status") == ["fault", "ok", "ok"]
    assert column(rows, "review_reason") == ["cut_short", "cut_short", ""]


def test_a_wav_written_to_a_pipe_is_whole(folder):
    whole = plain_file(spoken(), "WAV")
    (folder / "1.wav").write_bytes(whole[:40] + b"\xff" * 4 + whole[44:])
    assert column(scored(folder), "review_reason") == [""]


def test_lost_packets_keep_the_clock_and_flag_the_trial(folder):
    (folder / "1.webm").write_bytes(encoded(spoken(onset_s=1.5), jump_at=RATE // 4))
    (row,) = scored(folder)
    assert float(row["rt_ms"]) == pytest.approx(2000, abs=10)
    assert "clock_jump" in row["review_reason"]


def test_a_playlist_is_no_recording(folder):
    soundfile.write(folder / "1.wav", spoken(), RATE)
    (folder / "2.m4a").write_text("ffconcat version 1.0\nfile 1.wav\n")
    assert column(scored(folder), "status") == ["ok", "fault"]


@pytest.mark.slow
def test_memory_does_not_follow_the_length_and_a_word_between_windows_is_whole(folder):
    peaks = []
    for onset_s in (118.9, 590.0):
        sound = noise(onset_s + 3, -60, rate=16_000)
        sound[round(onset_s * 16_000) :][: len(clip("red"))] += clip("red")
        soundfile.write(folder / "1.wav", sound, 16_000)
        tracemalloc.start()
        (row,) = scored(folder)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert float(row["rt_ms"]) == pytest.approx(1000 * onset_s, abs=10)
        assert row["review_reason"] == ""
    assert peaks[1] < 1.3 * peaks[0]


def test_a_recording_past_the_limit_is_refused_whether_or_not_it_states_its_length(
    folder, monkeypatch, capsys
):
    monkeypatch.setattr(recordings, "LONGEST_HOURS", 1 / 3600)
    soundfile.write(folder / "1.flac", spoken(), RATE)
    (folder / "2.webm").write_bytes(encoded(spoken(), live="1"))
    assert column(scored(folder), "review_reason") == ["too_long"] * 2
    assert "longer than the limit" in capsys.readouterr().err

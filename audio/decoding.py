"""Any recording, at any rate and channel count, as a 16 kHz mono signal."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import soxr
from av.container import InputContainer

from bgmbench.audio.samples import SAMPLE_RATE, Seconds, Signal, count
from bgmbench.schemas.errors import InputError

SILENT_DBFS = -70
# Named, because FFmpeg would also follow a playlist to other files and hosts.
_FORMATS = "wav,w64,aiff,caf,flac,mp3,ogg,mov,aac,matroska"


def decode(path: Path, longest: Seconds, start: Seconds = 0, duration: Seconds | None = None) -> Signal:
    """The recording from `start`, for `duration` or to its end. One that lasts over `longest` is refused."""
    too_long = InputError(f"{path}: lasts over the limit of {longest / 60:g} minutes; cut it")
    first = count(start)
    stop = None if duration is None else first + count(duration)
    blocks, length = [np.zeros(0, np.float32)], 0
    with _opened(path) as container:
        if (container.duration or 0) > longest * av.time_base:
            raise too_long
        for block in _blocks(container):
            blocks.append(block)
            length += len(block)
            if length > count(longest):
                raise too_long
            if stop is not None and length >= stop:
                break
    if length <= first or length < (stop or 0):
        if not length:
            raise InputError(f"{path}: holds no audio; replace it")
        raise InputError(
            f"{path}: ends at {length / SAMPLE_RATE:.1f} s, before its excerpt does; choose an earlier one"
        )
    signal = np.concatenate(blocks)[first:stop]
    if not np.isfinite(signal).all():
        raise InputError(f"{path}: is corrupt (some samples are not numbers); replace it")
    if signal.std() < 10 ** (SILENT_DBFS / 20):
        raise InputError(f"{path}: is silent (under {SILENT_DBFS} dBFS in mono); replace it or choose another excerpt")
    signal -= signal.mean()  # a DC offset has power that nobody hears, and would count in an SNR
    return signal


def resample(signal: Signal, rate: int) -> Signal:
    """The signal, which has `rate` samples a second, at 16 kHz."""
    resampled: Signal = soxr.resample(signal, rate, SAMPLE_RATE)
    return resampled


def tags(path: Path) -> dict[str, str]:
    """The title, the artist and so on, by lower-case name. Ogg keeps them with the stream."""
    with _opened(path) as container:
        return {key.lower(): value for key, value in (container.metadata | container.streams.audio[0].metadata).items()}


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    if not path.is_file():
        raise InputError(f"{path}: no such file; correct the name")
    try:
        with av.open(path.resolve(), options={"format_whitelist": _FORMATS}, metadata_errors="replace") as container:
            if not container.streams.audio:
                raise InputError(f"{path}: holds no audio; replace it")
            yield container
    except av.FFmpegError as error:
        raise InputError(
            f"{path}: is corrupt, or not WAV, FLAC, MP3, Ogg or M4A ({error.strerror}); replace it"
        ) from None


def _blocks(container: InputContainer) -> Iterator[Signal]:
    as_floats, to_rate = av.AudioResampler(format="flt"), None
    for frame in _long_frames(container):
        to_rate = to_rate or soxr.ResampleStream(frame.sample_rate, SAMPLE_RATE, 1)
        for floats in as_floats.resample(frame):
            yield to_rate.resample_chunk(_mono(floats))
    if to_rate is not None:
        yield to_rate.resample_chunk(np.zeros(0, np.float32), last=True)


def _mono(frame: av.AudioFrame) -> Signal:
    """The channels' mean. NumPy is slow at rows of two, so stereo is added by column, to the same result."""
    channels = np.asarray(frame.to_ndarray(), np.float32).reshape(frame.samples, -1)
    mean: Signal = (channels[:, 0] + channels[:, 1]) / 2 if channels.shape[1] == 2 else channels.mean(axis=1)
    return mean


def _long_frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    """A codec's frames, joined: they are so short that handling each would cost more than decoding it."""
    waiting, rate = av.AudioFifo(), 0
    try:
        for frame in _frames(container):
            if frame.sample_rate != (rate := rate or frame.sample_rate):
                raise InputError(f"{container.name}: changes its sample rate midway; convert it to one rate")
            frame.pts = None  # or the queue would refuse a gap between time stamps
            waiting.write(frame)
            if waiting.samples >= rate // 2:
                yield from filter(None, [waiting.read()])
    except (av.FFmpegError, InputError):
        yield from filter(None, [waiting.read()])  # an excerpt may end before the damage
        raise
    yield from filter(None, [waiting.read()])


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    """Like a player, passes over a broken last packet. Damage before that is an error."""
    broken = None
    for packet in container.demux(container.streams.audio[0]):
        if broken and packet.size:
            raise broken
        try:
            yield from packet.decode()
        except av.FFmpegError as error:
            broken = error

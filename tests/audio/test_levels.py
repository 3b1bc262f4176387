import numpy as np
import pytest
from scipy import signal

from bgmbench.audio.levels import BASES, gain_for, snrs_in, track_levels
from bgmbench.audio.mixing import Loop, Speech
from bgmbench.schemas.errors import InputError
from tests.audio.measures import RATE, db, noise, sentence, tone

SPEECH = Speech(sentence()[:-7])
TRACK = Loop(tone(100, 2000, 1.3) + noise(1.3, rms=500))
# IEC 61672-1, table 3, by the number of third-octave bands from 1 kHz.
A_WEIGHTS = {-15: -39.4, -12: -26.2, -9: -16.1, -6: -8.6, -3: -3.2, 0: 0, 3: 1.2, 4: 1.3, 6: 1.0, 8: -0.1, 9: -1.1}


def weighted(sound, basis):
    hertz, powers = signal.welch(np.pad(sound.astype(float), 2048), RATE, nperseg=2048, noverlap=1536, detrend=False)
    if basis == "speech_band":
        return 10 * np.log10(powers[(hertz >= 300) & (hertz <= 3400)].sum())
    weights = np.interp(10 * np.log10(hertz[1:] / 1000), list(A_WEIGHTS), list(A_WEIGHTS.values()))
    return 10 * np.log10(powers[1:] @ 10 ** (weights / 10))


@pytest.mark.parametrize(("band", "weight"), A_WEIGHTS.items())
def test_a_weighting_is_the_standards(band, weight):
    sound = np.rint(tone(1000 * 10 ** (band / 10), 20_000) * np.hanning(RATE)).astype(np.int16)
    assert track_levels(sound)["a_weighted"] == pytest.approx(weight, abs=0.06)


def test_a_tracks_level_is_against_its_average_power():
    levels = track_levels(tone(290) + tone(310) + tone(3390) + tone(3410))
    assert list(levels) == [basis.name for basis in BASES] == ["clip", "active", "speech_band", "a_weighted"]
    assert (levels["clip"], levels["active"], levels["speech_band"]) == (0, 0, pytest.approx(-3.01, abs=0.01))


@pytest.mark.parametrize("basis", ["clip", "active"])
def test_the_recipes_bases_give_the_mixers_gain(basis):
    assert gain_for(SPEECH, TRACK, 777, 10, basis) == SPEECH.gain_for(TRACK, 777, 10, basis)


@pytest.mark.parametrize("snr_db", [-5, 10, 30])
@pytest.mark.parametrize("basis", ["speech_band", "a_weighted"])
def test_a_weighted_mix_has_its_snr(basis, snr_db):
    mix = SPEECH.mixed_with(TRACK, 777, gain_for(SPEECH, TRACK, 777, snr_db, basis)).samples
    assert weighted(SPEECH.samples, basis) - weighted(mix - SPEECH.samples, basis) == pytest.approx(snr_db, abs=0.15)


@pytest.mark.parametrize("basis", [basis.name for basis in BASES])
def test_a_mix_is_measured_on_every_basis(basis):
    mix = SPEECH.mixed_with(TRACK, 777, gain_for(SPEECH, TRACK, 777, 10, basis)).samples
    snrs = snrs_in(SPEECH, mix)
    assert [name for name, snr_db in snrs.items() if abs(snr_db - 10) < 0.01] == [basis]
    assert snrs["clip"] == pytest.approx(db(SPEECH.samples, mix - SPEECH.samples))


def test_the_gain_is_for_the_stretch_that_is_used():
    speech, track = Speech(noise(0.5)), Loop(np.concatenate([tone(1000, 1000), tone(1000, 4000)]))
    quiet, loud = (gain_for(speech, track, offset, 0, "speech_band") for offset in (0, RATE))
    assert quiet / loud == pytest.approx(4, rel=0.002)


def test_a_track_with_nothing_in_the_band_is_refused():
    with pytest.raises(InputError, match="on the basis `speech_band`, the track is silent"):
        gain_for(Speech(noise(1)), Loop(tone(100)), 0, 10, "speech_band")


def test_an_unknown_basis_is_refused_with_the_choices():
    with pytest.raises(
        InputError, match="`lufs` is not an SNR basis; choose from clip, active, speech_band, a_weighted"
    ):
        gain_for(SPEECH, TRACK, 0, 10, "lufs")

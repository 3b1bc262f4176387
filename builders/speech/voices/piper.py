"""Piper, with its randomness taken from a seed of ours."""

import difflib
import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download

from bgmbench.audio.recognition.inference import best_device, return_freed_memory
from bgmbench.audio.recordings.decoding import resample
from bgmbench.audio.samples import Signal
from bgmbench.builders.speech.spoken import piper_input
from bgmbench.builders.speech.voices.files import VoiceFiles
from bgmbench.hub.retries import retrying
from bgmbench.schemas.errors import InputError

VOICES_REPO, VOICES_COMMIT = "rhasspy/piper-voices", "787e2bde51f316fdd6727dbe37b765f37c766413"
NOISE_LENGTH = 500_009  # enough for half a minute of speech, and a prime, so that longer ones do not line up
NAME_OR_FILE = "give a name like en_US-ljspeech-medium, or an .onnx file with its .json"
CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


class PiperSpeaker:
    """The `Speaker` of the engine `piper`."""

    module, package = "piper", "piper-tts"

    def __init__(self, files: VoiceFiles) -> None:
        import onnx
        from piper import PiperConfig, PiperVoice

        from bgmbench.builders.speech.voices.piper_noise import take_noise_as_inputs

        model = onnx.load(files.weights)
        self._noise_inputs = take_noise_as_inputs(model.graph, NOISE_LENGTH)
        with TemporaryDirectory() as scratch:  # a session that is given bytes keeps a copy of them
            onnx.save(model, changed := Path(scratch, "voice.onnx"))
            del model
            session = _session(changed, files.device)
        return_freed_memory()
        self._voice = PiperVoice(session, PiperConfig.from_dict(json.loads(files.config.read_bytes())))
        config = self._voice.config
        if files.speaker and files.speaker not in config.speaker_id_map:
            known = ", ".join(list(config.speaker_id_map)[:20]) or "no named speakers"
            raise InputError(f"voice {files.voice.name}: has no such speaker; it has {known}")
        self._fixed = {"scales": np.array([config.noise_scale, config.length_scale, config.noise_w_scale], np.float32)}
        if config.num_speakers > 1:
            self._fixed["sid"] = np.array([config.speaker_id_map.get(files.speaker or "", 0)], np.int64)

    @staticmethod
    def locate(model: str, beside: Path) -> tuple[Path, Path]:
        if name := re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", model):
            path = f"{name[2]}/{name[1]}/{name[3]}/{name[4]}/{model}.onnx"
            try:
                return _download(path), _download(f"{path}.json")
            except InputError:
                _require_listed(model)
                raise
        weights, config = beside / model, beside / f"{model}.json"
        if not (weights.is_file() and config.is_file()):
            if not model.endswith(".onnx"):
                _require_listed(model)
            raise InputError(f"voice {model}: {NAME_OR_FILE}")
        return weights.absolute(), config.absolute()

    @staticmethod
    def language(config: Path) -> str | None:
        stated = json.loads(config.read_bytes())
        return (stated.get("language") or {}).get("code") or (stated.get("espeak") or {}).get("voice") or None

    @staticmethod
    def wording(sentence: str, language: str) -> str:
        return piper_input(sentence, language)

    @staticmethod
    def best_device() -> str:
        import onnxruntime

        # The list says only how ONNX Runtime was compiled. Torch knows whether there is a GPU.
        return best_device() if CUDA in onnxruntime.get_available_providers() else "cpu"

    def say(self, wording: str, seed: int) -> Signal:
        chance, pieces = np.random.default_rng(seed), []
        for phonemes in filter(None, self._voice.phonemize(wording)):
            ids = np.array([self._voice.phonemes_to_ids(phonemes)], np.int64)
            noise = {name: chance.standard_normal(NOISE_LENGTH, np.float32) for name in self._noise_inputs}
            inputs = {"input": ids, "input_lengths": np.array([ids.size], np.int64)} | self._fixed | noise
            return_freed_memory()  # it grows to 0.7 GB, and a long sentence's tensors would come on top
            pieces.append(self._voice.session.run(None, inputs)[0].ravel())
        return resample(np.concatenate(pieces), self._voice.config.sample_rate)


def _download(path: str) -> Path:
    subject = f"voice file {path} in {VOICES_REPO}"
    return Path(retrying(subject, lambda: hf_hub_download(VOICES_REPO, path, revision=VOICES_COMMIT)))


def _require_listed(model: str) -> None:
    """Raises `InputError` with the nearest names, if the repository's list of voices can be had and lacks this one."""
    try:
        names = list(json.loads(_download("voices.json").read_bytes()))
    except InputError:
        return
    if model not in names:
        nearest = " or ".join(f"`{name}`" for name in difflib.get_close_matches(model, names, cutoff=0.5))
        guess = f"did you mean {nearest}? Otherwise " if nearest else ""
        raise InputError(f"voice {model}: is not in {VOICES_REPO}; {guess}{NAME_OR_FILE}") from None


def _session(model: Path, device: str) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # more threads give other samples
    options.enable_cpu_mem_arena = False  # each voice would keep the gigabyte that its longest sentence took
    if device == "cpu":
        options.enable_mem_pattern = options.enable_mem_reuse = False  # both keep tensors long after their last use
        return onnxruntime.InferenceSession(model, options, providers=[CPU])
    onnxruntime.preload_dlls()  # CUDA's libraries, from torch's packages
    options.use_deterministic_compute = True
    # By default it times cuDNN's kernels anew for each length of sentence, and may not choose the same one twice.
    gpu = (CUDA, {"cudnn_conv_algo_search": "HEURISTIC"})
    session = onnxruntime.InferenceSession(model, options, providers=[gpu, CPU])
    if CUDA not in session.get_providers():
        raise InputError("ONNX Runtime could not start on the GPU; install cuDNN, or set CUDA_VISIBLE_DEVICES to -1")
    session.disable_fallback()  # the CPU's samples would be cached as the GPU's
    return session

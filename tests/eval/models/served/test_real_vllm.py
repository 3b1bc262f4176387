"""Against a real vLLM, with two stand-in checkpoints that understand no speech.

By default the replies in `recorded/` are replayed. With BGMBENCH_TEST_VLLM set to an environment that has
`bin/vllm`, `env`, `models/qwen2-audio` and `models/audio-flamingo-3/lora`, four real servers are started.
BGMBENCH_RECORD=1 then writes `recorded/` anew.

Neighbouring text parts are replayed as one. The preflight's request with the clips in front was recorded with its
labels in one part, and sends them apart. `CLIPS_FIRST` makes the same prompt of both; the checkpoint's own may not.
"""

import json
import os
import shlex
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import httpx2
import numpy as np
import pytest

from bgmbench.eval import InputError, report, run
from bgmbench.eval.models import load_model
from bgmbench.eval.models.interface import Query, Sampling, Start, Trial
from bgmbench.eval.models.served.serving import serving
from bgmbench.schemas.model import ModelSpec
from tests.eval.models.inputs import description_of, log_of, model_file
from tests.eval.models.servers import Answer, Server, clips_of
from tests.support import babble, command

HOME = Path(os.environ["BGMBENCH_TEST_VLLM"]) if os.environ.get("BGMBENCH_TEST_VLLM") else None
RECORDED = Path(__file__).with_name("recorded")
ON_CPU = ["--dtype", "float32", "--enforce-eager", "--max-model-len", "4096", "--max-num-seqs", "4"]
LORA = ["--max-lora-rank", "8", "--lora-dtype", "bfloat16"]
# vLLM's own defaults: the checkpoint's repetition penalty applies, and both caches are on.
TRAPS = ["--generation-config", "auto", "--enable-prefix-caching", "--mm-processor-cache-gb", "1"]
FLAMINGO = {"adapter": "{weights}/lora", "served_name": "speech", "max_tokens": 70, "concurrency": 1}
FLAMINGO["request"] = {"logit_bias": {"0": -100, "1": -100, "2": -100}}  # left alone, it ends at once with no text
TAKES_A_STRING = "{% for turn in messages %}{{ turn.content }}{% endfor %}"
CLIPS_FIRST = (
    "{% for turn in messages %}{% for part in turn.content %}"
    "{% if part.type != 'text' %}<|audio_bos|><|AUDIO|><|audio_eos|>{% endif %}{% endfor %}"
    "{{ turn.content | selectattr('type', '==', 'text') | join('\\n', attribute='text') }}{% endfor %}"
)
needs_vllm = pytest.mark.skipif(not HOME, reason="set BGMBENCH_TEST_VLLM to start real servers")


def outline(path, body):
    """A request without its samples and its random values."""
    if body is None:
        return {"path": path}
    parts = []
    for is_text, group in groupby(body["messages"][-1]["content"], lambda part: "text" in part):
        own = [part.get("text") or sorted(part) for part in group]
        parts += ["\n".join(own)] if is_text else own
    fields = body | {"messages": parts, "cache_salt": "cache_salt" in body}
    return {"path": path, "samples": [len(clip) // 2 for clip in clips_of(body)], **fields}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if HOME:
        script = tmp_path_factory.mktemp("bin") / "vllm"
        home = shlex.quote(str(HOME))
        script.write_text(f'#!/bin/bash\nunset PYTHONPATH\nsource {home}/env\nexec {home}/bin/vllm "$@"\n')
        script.chmod(0o755)
        return script
    return None


@contextmanager
def vllm_with(name, program, scratch, has_adapter, clips=1):
    """A server with the list of its exchanges: a real one behind a recorder, or else the recording."""
    file, exchanges = RECORDED / f"{name}{f'-{clips}-clips' if clips > 1 else ''}.jsonl", []

    def replay(path, body):
        exchanges.append(exchange := next(recording))
        if exchange["request"] != outline(path, body):
            return Answer({"error": f"not the recorded request: {outline(path, body)}"}, 400)
        return Answer(exchange["reply"], exchange["status"])

    def record(path, body):
        method = "POST" if body else "GET"
        response = httpx2.request(method, url.removesuffix("/v1") + path, json=body, timeout=900, trust_env=False)
        reply = json.loads(response.text.replace(str(HOME), ""))
        exchanges.append({"request": outline(path, body), "status": response.status_code, "reply": reply})
        return Answer(reply, response.status_code)

    if not HOME:
        recording = map(json.loads, file.read_text().splitlines())
        with Server(replay) as server:
            server.exchanges = exchanges
            yield server
        return
    weights = HOME / "models" / name
    arguments = (
        *ON_CPU,
        *TRAPS,
        "--enable-prompt-tokens-details",
        "--trust-request-chat-template",
        *(LORA if has_adapter else ()),
    )
    adapter = {"adapter": "lora", "served_name": "speech"} if has_adapter else {}
    spec = ModelSpec(name, weights=name, serve_command=(str(program), "serve"), serve_args=arguments, **adapter)
    with (
        serving(spec, weights, weights / "lora" if has_adapter else None, scratch / "log", clips) as url,
        Server(record) as server,
    ):
        server.exchanges = exchanges
        yield server
    if os.environ.get("BGMBENCH_RECORD"):
        RECORDED.mkdir(exist_ok=True)
        file.write_text("".join(json.dumps(exchange, separators=(",", ":")) + "\n" for exchange in exchanges))


@pytest.fixture(scope="module")
def flamingo(long, program, tmp_path_factory):
    """A run through --endpoint, and its first request sent again in careless ways."""
    folder = tmp_path_factory.mktemp("flamingo")
    with vllm_with("audio-flamingo-3", program, folder, has_adapter=True) as server:
        bodies, answer = [], server.answer
        server.answer = lambda path, body: bodies.append(body) or answer(path, body)
        run(long, model_file(folder, weights="audio-flamingo-3", **FLAMINGO), folder / "run", endpoints=[server.url])
        own, clean = server.exchanges[-5:], bodies[-5]

        def changed(**fields):
            body = {name: value for name, value in (clean | fields).items() if value is not None}
            return answer("/v1/chat/completions", body).body

        careless = {
            "base": changed(model="audio-flamingo-3"),
            "penalty": changed(repetition_penalty=None),
            "cut": changed(max_tokens=64),
        }
    return folder / "run", [exchange["reply"] for exchange in own], careless


def text_of(reply):
    return reply["choices"][0]["message"]["content"]


def test_a_run_passes_the_preflight_and_stores_what_vllm_said(flamingo, tmp_path):
    folder, replies, _ = flamingo
    log = log_of(folder)
    assert [row["text"] for row in log] == [text_of(reply) for reply in replies]
    assert {(row["served_model"], row["prompt_tokens"] > 44 * 25) for row in log} == {("speech", True)}
    assert all(row["fingerprint"].startswith("vllm-0.33.0") for row in log)
    assert description_of(folder)["engines"] == ["vllm 0.33.0"]
    assert report(folder, tmp_path).summary[0]["pairs"] == 1


def test_the_adapter_is_applied(flamingo):
    folder, _, careless = flamingo
    assert log_of(folder)[0]["text"] != text_of(careless["base"])


def test_the_planted_penalty_would_have_changed_the_response(flamingo):
    folder, _, careless = flamingo
    assert log_of(folder)[0]["text"] != text_of(careless["penalty"])


def test_no_cache_serves_the_repeat_although_caches_are_on(flamingo):
    _, replies, careless = flamingo
    cached = [(reply["usage"]["prompt_tokens_details"] or {}).get("cached_tokens", 0) for reply in replies]
    assert cached == [0] * 5
    assert careless["cut"]["usage"]["prompt_tokens_details"]["cached_tokens"] > 0


def test_each_mix_reaches_the_model_as_itself(flamingo):
    scores = [tuple(t["logprob"] for t in reply["choices"][0]["logprobs"]["content"]) for reply in flamingo[1]]
    assert len(set(scores[:4])) == 4


def test_the_first_64_tokens_are_what_a_budget_of_64_gives(flamingo):
    folder, _, careless = flamingo
    clean = log_of(folder)[0]
    assert (clean["finish_reason"], clean["completion_tokens"]) == ("length", 70)
    assert clean["first_64_tokens"] == text_of(careless["cut"]) != clean["text"]


def test_the_preflight_catches_the_checkpoint_that_cuts_at_30_s(long, tiny, program, tmp_path):
    model = model_file(tmp_path, weights="qwen2-audio", max_tokens=8, concurrency=1)
    with vllm_with("qwen2-audio", program, tmp_path, has_adapter=False) as server:
        with pytest.raises(InputError, match=r"long clips are cut.* 44 s"):
            run(long, model, tmp_path / "long", endpoints=[server.url])
        short = run(
            tiny, model, tmp_path / "short", endpoints=[server.url], settings=["sums"], items=1, probes=["text"]
        )
    assert not (tmp_path / "long/responses.jsonl").exists()
    assert (short.asked, short.missing) == (8, 0)


@pytest.fixture(scope="module")
def several(program, tmp_path_factory):
    """What a server that was started for three clips makes of them."""
    folder = tmp_path_factory.mktemp("several")
    *clips, other = [(babble(seed, 2) * 2**15).astype(np.int16) for seed in range(4)]

    def labelled(reference, first, second):
        return ["Which is alike?", "Reference:", reference, "(A) Audio 1:", first, "(B) Audio 2:", second, "Answer."]

    def asked(queries=(), checked=None, **keys):
        """The replies, or else the preflight's refusal."""
        model = load_model(model_file(folder, weights="qwen2-audio", max_tokens=4, concurrency=1, **keys), [server.url])
        try:
            with model.started(Start(folder, checked and Trial(other, len(other), checked))) as engine:
                return [reply for _, reply in engine.replies(queries)]
        except InputError as error:
            return str(error)

    prompt = labelled(*clips)
    changed = [labelled(*clips[:place], other, *clips[place + 1 :]) for place in range(3)]
    moved = sorted(prompt, key=lambda part: isinstance(part, str))
    with vllm_with("qwen2-audio", program, folder, has_adapter=False, clips=3) as server:
        return {
            "heard": asked(map(Query, [prompt, prompt, *changed, prompt[:1]]), checked=3),
            "sampled": asked(Query(prompt, Sampling(1.5, seed)) for seed in (1, 2, 1)),
            "as a string": asked(map(Query, [prompt, moved]), request={"chat_template": TAKES_A_STRING}),
            "too many": asked(checked=4),
            "clips first": asked(checked=2, request={"chat_template": CLIPS_FIRST}),
        }


def gap(one, other):
    return max(abs(a - b) for a, b in zip(one.scores, other.scores, strict=False))


def test_interleaved_clips_reach_the_model_and_each_one_matters(several):
    whole, again, *changed, without_audio = several["heard"]
    assert gap(whole, again) < 1e-4
    assert [gap(whole, reply) > 1e-3 for reply in changed] == [True] * 3
    assert whole.prompt_tokens > without_audio.prompt_tokens + 3 * 2 * 25


def test_clips_keep_their_places_in_a_template_that_takes_only_a_string(several):
    assert gap(*several["as a string"]) > 1e-3


def test_too_many_clips_and_clips_parted_from_their_labels_are_refused_before_the_run(several):
    assert "the run has 4 clips in one request" in several["too many"] and "At most 3 audio" in several["too many"]
    assert "moved in front of their labels" in several["clips first"]


def test_a_seed_repeats_a_sampled_response(several):
    first, other, again = (reply.text for reply in several["sampled"])
    assert first == again
    assert len({first, other, several["heard"][0].text}) == 3


@needs_vllm
def test_a_server_that_bgmbench_starts_ignores_the_penalty_and_gives_the_same_responses(
    long, flamingo, program, tmp_path
):
    model = model_file(tmp_path, weights=str(HOME / "models/audio-flamingo-3"), serve_args=ON_CPU + LORA, **FLAMINGO)
    done = command("run", long, "--model", model, "--vllm", program, "--out", tmp_path / "run")
    assert done.returncode == 0, done.stderr
    assert [row["text"] for row in log_of(tmp_path / "run")] == [row["text"] for row in log_of(flamingo[0])]
    published = (tmp_path / "run/run.json").read_text() + (tmp_path / "run/responses.jsonl").read_text()
    assert str(HOME) not in published


@needs_vllm
def test_transformers_runs_the_same_checkpoints(long, tmp_path):
    def in_process(name):
        model = model_file(tmp_path, name, backend="transformers", weights=str(HOME / "models" / name), max_tokens=4)
        return run(long, model, tmp_path / name)

    assert in_process("audio-flamingo-3").asked == 5
    with pytest.raises(InputError, match="long clips are cut"):
        in_process("qwen2-audio")

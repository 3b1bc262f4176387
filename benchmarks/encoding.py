"""Times the way from stems to finished Parquet, beside lhotse with `datasets`. Run it with `make bench`.

Each side reads 100 clips and their tracks from disk, and writes 500 mixes for each genre, as FLAC with a hash.
bgmbench also measures each mix's SNR, waits until each shard is on disk, and takes its checksum. The script is given
WAV stems, keeps them in memory, uses the same fast FLAC level, and hands its rows to `datasets` without a cache.
The bare cost is FLAC into memory and the SHA-256 of the samples, for mixes that are ready. Workers are already started.
"""

import hashlib
import io
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.parquet as pq
import soundfile
import stems
from figures import Figure, show
from stems import CLIP_S, SNR_DB, TRACK_S, TRACKS_PER_GENRE

from bgmbench.audio.samples import SAMPLE_RATE, Samples
from bgmbench.builders import build
from bgmbench.builders.dataset.folder import DatasetWriter
from bgmbench.builders.dataset.shards import mix_jobs
from bgmbench.builders.jobs.workers import Workers
from bgmbench.loaders.dataset import Dataset, open_dataset
from bgmbench.schemas.dataset import CLEAN, TRACKS, WHITE_NOISE
from bgmbench.schemas.progress import silent

ITEMS, GENRES, ROUNDS = 100, 4, 2
PEER_GENRES = 2  # the script's genres share no work, so fewer take the same time for each mix
MIXES_PER_GENRE = ITEMS * TRACKS_PER_GENRE


def bgmbench(dataset: Dataset, workers: int, out: Path) -> None:
    manifest = dataset.manifest
    shards = [shard for shard in manifest.shards if shard.config in (CLEAN, TRACKS) and shard.genre != WHITE_NOISE]
    # Copies, so that no worker still holds the speech from the round before.
    files = {s.path: Path(shutil.copy(dataset.file(s.path), out / f"{time.time_ns()}.stem")) for s in shards}
    jobs = mix_jobs(manifest.recipe, shards, files.__getitem__, manifest.tracks, stems_only=False)
    DatasetWriter(out, {}, Workers(workers, silent)).write("Mixing", jobs)


def script(folder: Path, out: Path) -> None:
    import datasets
    from lhotse import Recording

    def cuts(pattern):
        return [Recording.from_bytes(file.read_bytes(), file.stem).to_cut() for file in sorted(folder.glob(pattern))]

    datasets.disable_progress_bars()
    columns = dict.fromkeys(["item_id", "condition", "audio_sha256"], datasets.Value("string"))
    features = datasets.Features(audio=datasets.Audio(SAMPLE_RATE), **columns)
    clips, chance = cuts("clip*.wav"), np.random.default_rng(0)
    for genre in range(PEER_GENRES):
        rows, tracks = [], cuts(f"genre{genre}_*.wav")
        for clip in clips:
            for track in tracks:
                stretch = track.truncate(offset=float(chance.integers(TRACK_S - CLIP_S)), duration=CLIP_S)
                signal = clip.mix(stretch, snr=SNR_DB).load_audio()[0]
                flac, checksum = encoded(np.clip(np.rint(signal * 32768), -32768, 32767).astype(np.int16))
                names = {"item_id": clip.recording_id, "condition": track.recording_id}
                rows.append({"audio": {"bytes": flac, "path": None}, "audio_sha256": checksum, **names})
        (out / "data" / f"genre{genre}").mkdir(parents=True)
        datasets.Dataset.from_list(rows, features).to_parquet(out / "data" / f"genre{genre}" / "0.parquet")


def bare(mixes: list[Samples], out: Path) -> None:
    for number in range(MIXES_PER_GENRE):
        encoded(mixes[number % len(mixes)])


def encoded(samples: Samples) -> tuple[bytes, str]:
    file = io.BytesIO()
    soundfile.write(file, samples, SAMPLE_RATE, format="FLAC", compression_level=0.0)
    return file.getvalue(), hashlib.sha256(samples).hexdigest()


def seconds_per_mix(job: Callable[[Path], None], folder: Path) -> float:
    with TemporaryDirectory(dir=folder) as out:
        start = time.perf_counter()
        job(Path(out))
        seconds = time.perf_counter() - start
        rows = sum(pq.read_metadata(file).num_rows for file in Path(out).glob("data/genre*/**/*.parquet"))
    return seconds / (rows or MIXES_PER_GENRE)  # the bare work writes none


def main(folder: Path) -> None:
    dataset = open_dataset(build(stems.recipe(folder, ITEMS, GENRES), folder / "dataset", stems_only=True, workers=2))
    mixes = [clip + track[: len(clip)] // 3 for clip, track in zip(stems.clips(5), stems.tracks(5), strict=True)]
    work = {
        "bgmbench": partial(bgmbench, dataset, 1),
        "bgmbench on two cores": partial(bgmbench, dataset, 2),
        "lhotse and `datasets`": partial(script, folder),
        "FLAC and SHA-256 alone": partial(bare, mixes),
    }
    least = np.min([[seconds_per_mix(job, folder) for job in work.values()] for _ in range(ROUNDS)], axis=0)
    one, two, peer, floor = least
    show(
        *(Figure(f"A 20 s mix to Parquet: {name}", 1000 * s, "ms") for name, s in zip(work, least, strict=True)),
        Figure("Stems to Parquet, against lhotse and `datasets`", peer / one, "times", at_least=2),
        Figure("Stems to Parquet, over FLAC and SHA-256 alone", one / floor, "times", at_most=1.25),
        Figure("Stems to Parquet, two cores against one", one / two, "times", at_least=1.8),
    )


if __name__ == "__main__":
    with stems.scratch() as scratch:
        main(scratch)

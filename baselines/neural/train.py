"""Training a network on a release. A seed repeats a run, and a killed run goes on from its last epoch."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
import torch
from msgspec.structs import replace
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from annotation.networks.ctc import ctc_loss
from annotation.networks.device import choose_device
from annotation.networks.training import Schedule, Trainer, with_progress
from baselines.folder import DESCRIPTION, WEIGHTS_FILE, finish, read_json, release_identity, with_audio
from baselines.neural.dataset import Dataset, load_dataset
from baselines.neural.encoders import chosen_encoder, fetch, is_base
from baselines.neural.features import Extractor, network_input
from baselines.neural.labels import BLANK, UNKNOWN, scored, unit_of
from baselines.neural.model import CtcModel, Epoch, NetworkInfo
from baselines.neural.networks import EncoderHead
from baselines.neural.options import TrainOptions
from baselines.plots import plot_curves
from baselines.scoring import error_rate
from g2p.language import get_language
from schemas.arguments import DeviceName, StrPath, checked
from schemas.errors import CorpusError
from schemas.files import atomic_write, remove, unfinished_beside
from schemas.outputs import require_new
from schemas.progress import SILENT, Progress

CHECKPOINT, CACHE = "checkpoint.safetensors", ".features.unfinished"
OWN_DEV = 20  # of a release with no dev split, every so-manieth training segment stands in for it
OFF_THE_PLATEAU = 80.0  # an error rate above this is a network that has not begun to learn, and is given time


class _Run:
    """The state of a training, all of which the checkpoint holds."""

    def __init__(self, description: NetworkInfo, dataset: Dataset, folder: Path, device: str | None) -> None:
        self.options, self.dataset, self.checkpoint = description.options, dataset, folder / CHECKPOINT
        torch.manual_seed(self.options.seed)
        network = description.network()
        if isinstance(network, EncoderHead) and is_base(self.options.encoder):
            language = get_language(description.language)
            network.start_from([unit_of(label, self.options.labels, language) for label in description.labels])
        self.recogniser = CtcModel(description, network, choose_device(device))
        self.trainer = Trainer(
            network, self._loss, Schedule(self.options.learning_rate, weight_decay=0.05), self.recogniser.device
        )
        self.best: dict[str, Tensor] = {}
        self.rng = np.random.default_rng(0)
        if self.checkpoint.exists():
            self._resume()

    @property
    def epochs(self) -> list[Epoch]:
        return self.recogniser.description.epochs

    def _loss(self, batch: list[int]) -> Tensor:
        rng = self.rng if self.options.augment else None
        logits = self.recogniser.logits([network_input(self.dataset.features[at], self.options, rng) for at in batch])
        labels = [self.recogniser.indices(self.dataset.labels[at]) for at in batch]
        return ctc_loss(logits, labels * (len(logits) // len(batch))) / len(logits)

    def _resume(self) -> None:
        self.recogniser.description = _unfinished(self.checkpoint)
        tensors = load_file(self.checkpoint)
        self.best = {name.removeprefix("best."): tensor for name, tensor in tensors.items() if name.startswith("best.")}
        self.trainer.restore(tensors)

    def _save(self) -> None:
        tensors = self.trainer.state() | {f"best.{name}": tensor for name, tensor in self.best.items()}
        with atomic_write(self.checkpoint) as draft:
            draft.write_bytes(save(tensors, {"description": msgspec.json.encode(self.recogniser.description).decode()}))

    def is_over(self) -> bool:
        options, epochs = self.options, self.epochs
        if not epochs:
            return False
        best = self.recogniser.description.best
        stalled = best.dev_ler < OFF_THE_PLATEAU and len(epochs) - best.epoch >= options.patience
        return stalled or len(epochs) >= options.epochs or epochs[-1].seconds >= 60 * (options.minutes or np.inf)

    def epoch(self, train: Sequence[int], dev: Sequence[int], progress: Progress) -> Epoch:
        options, done = self.options, len(self.epochs)
        began = time.monotonic() - (self.epochs[-1].seconds if done else 0)
        self.rng = np.random.default_rng([options.seed, done])
        torch.manual_seed(int(self.rng.integers(1 << 31)))
        batches = self.dataset.batches(train, options.batch_size, self.rng)
        progress.stage(f"Epoch {done + 1} of {options.epochs}", len(batches), quiet=True)

        def paced() -> Iterator[tuple[float, list[int]]]:
            """Yield the batches. Under a time budget the learning rate follows the clock, to end with small steps."""
            for share, batch in with_progress(batches, done, options.epochs):
                spent = (time.monotonic() - began) / (60 * options.minutes) if options.minutes else 0.0
                yield max(share, spent), batch
                progress.advance()
                if spent >= 1:
                    return

        cost = float(np.mean(list(self.trainer.steps(paced()))))
        results = list(self.dataset.recognise(self.recogniser, dev))
        ler = error_rate((scored(self.dataset.labels[at]), scored(heard)) for at, heard, _ in results)
        dev_cost = float(np.mean([cost for _, _, cost in results]))
        epoch = Epoch(done + 1, round(cost, 2), round(dev_cost, 2), round(ler, 2), time.monotonic() - began)
        self.recogniser.description = replace(self.recogniser.description, epochs=[*self.epochs, epoch])
        if self.recogniser.description.best is epoch:
            self.best = {name: tensor.cpu().clone() for name, tensor in self.recogniser.network.state_dict().items()}
        self._save()
        return epoch


def _unfinished(checkpoint: Path) -> NetworkInfo:
    with safe_open(checkpoint, "pt") as file:
        return msgspec.json.decode(file.metadata()["description"], type=NetworkInfo)


def _earlier_run(folder: Path, options: TrainOptions, release_sha256: str) -> NetworkInfo | None:
    """Return the folder's finished model if it is this very one. Anything else but its checkpoint is refused."""
    finished = (folder / DESCRIPTION).exists()
    if not (finished or (folder / CHECKPOINT).exists()):
        drafts = [draft.name for draft in unfinished_beside(folder / CHECKPOINT)]
        require_new(folder, "a model", besides=[CACHE, *drafts])
        return None
    old = read_json(folder, NetworkInfo) if finished else _unfinished(folder / CHECKPOINT)
    if (old.options, old.release_sha256) != (options, release_sha256):
        raise CorpusError(f"{folder}: holds a model with other settings or from another release. Name a new folder.")
    return old if finished else None


@checked
def train(
    release: StrPath,
    output: StrPath,
    options: TrainOptions,
    device: DeviceName | None = None,
    progress: Progress = SILENT,
    cache: Path | None = None,
) -> NetworkInfo:
    """Learn from the train split, and keep the epoch that is best on dev. `cache` is a folder of features to share."""
    options, folder, data = options.completed(), Path(output), with_audio(release).split("train", "dev")
    name, digest = release_identity(data)
    language = get_language(data.info.language)
    if options.model == "encoder":
        options = replace(options, encoder=chosen_encoder(options.encoder, language, data.info.splits["train"].seconds))
    if finished := _earlier_run(folder, options, digest):
        return finished
    if options.model == "encoder":
        fetch(options.encoder, language, progress)
    (folder / CACHE).mkdir(parents=True, exist_ok=True)
    extract = Extractor(options, language.code, choose_device(device))
    dataset, steps = load_dataset(data, options, extract, cache or folder / CACHE, progress), extract.steps
    del extract  # a large encoder's memory is free for training
    learned, dev = (
        [at for at, segment in enumerate(dataset.segments) if segment.split == split] for split in ("train", "dev")
    )
    if not dev:
        dev, learned = learned[::OWN_DEV], [at for place, at in enumerate(learned) if place % OWN_DEV]
    if not learned:
        raise CorpusError(f"{release}: too few segments in train to learn from.")
    description = NetworkInfo(
        options=options,
        language=data.info.language,
        release=name,
        release_sha256=digest,
        inputs=network_input(dataset.features[0], options).shape[1],
        steps=steps,
        convolves=(options.model, options.features) == ("lstm", "fbank"),
        labels=[BLANK, UNKNOWN, *sorted({label for at in learned for label in dataset.labels[at]})],
    )
    run = _Run(description, dataset, folder, device)
    while not run.is_over():
        epoch = run.epoch(learned, dev, progress)
        progress.say(
            f"epoch {epoch.epoch}: cost {epoch.train_cost:.1f}, dev cost {epoch.dev_cost:.1f}, dev LER "
            f"{epoch.dev_ler:.1f}%, {epoch.seconds:.0f} s"
        )
    description = run.recogniser.description
    (folder / WEIGHTS_FILE).write_bytes(save(run.best))
    plot_curves(description.title, description.epochs, folder / "curves.png")
    finish(folder, description, data, dataset.segments)
    for scaffold in (CHECKPOINT, CACHE):
        remove(folder / scaffold)
    return description

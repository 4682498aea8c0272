"""Three small but real trainings in PyTorch, on data that comes with scikit-learn and Python."""

from collections.abc import Callable
from pydoc_data.topics import topics
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.datasets import load_digits, load_sample_images
from torch import nn

STEPS, BATCH = 400, 32
Rows = tuple[torch.Tensor, torch.Tensor]


class Task(NamedTuple):
    """The rows are split into those to train on, to tune the rate on, and to report on."""

    model: Callable[[], nn.Module]
    loss: Callable[..., torch.Tensor]
    training: Rows
    tuning: Rows
    validation: Rows


def _task(model: Callable[[], nn.Module], loss: Any, x: np.ndarray, y: np.ndarray) -> Task:
    """The parts are stretches, so that overlapping rows stay together."""
    cuts = [len(x) * 6 // 10, len(x) * 8 // 10]
    parts = zip(torch.tensor(x).tensor_split(cuts), torch.tensor(y).tensor_split(cuts), strict=True)
    return Task(model, loss, *parts)


def digits() -> Task:
    def model() -> nn.Module:
        convolutions = nn.Conv2d(1, 16, 3), nn.ReLU(), nn.Conv2d(16, 32, 3), nn.ReLU()
        return nn.Sequential(*convolutions, nn.Flatten(), nn.Linear(512, 10))

    data = load_digits()
    images = (data.images[:, None] / 16).astype(np.float32)
    return _task(model, nn.functional.cross_entropy, images, data.target)


def patches() -> Task:
    def model() -> nn.Module:
        encoder = nn.Linear(192, 64), nn.ReLU(), nn.Linear(64, 16)
        return nn.Sequential(*encoder, nn.Linear(16, 64), nn.ReLU(), nn.Linear(64, 192))

    photos = np.array(load_sample_images().images)[:, :424] / 255 - 0.5
    x = photos.reshape(2, 53, 8, 80, 8, 3).swapaxes(2, 3).reshape(-1, 192).astype(np.float32)
    x = np.random.default_rng(0).permutation(x)
    return _task(model, nn.functional.mse_loss, x, x)


def text() -> Task:
    def model() -> nn.Module:
        hidden = nn.Flatten(), nn.Linear(6 * 16, 96), nn.Tanh()
        return nn.Sequential(nn.Embedding(128, 16), *hidden, nn.Linear(96, 128))

    words = topics["specialnames"].split()
    codes = np.frombuffer(" ".join(words).encode("ascii", "ignore"), np.uint8).astype(np.int64)
    windows = np.lib.stride_tricks.sliding_window_view(codes, 7)
    return _task(model, nn.functional.cross_entropy, windows[:, :-1], windows[:, -1])


def trained(task: Task, optimiser_for: Callable[..., Any], seed: int, decays: bool) -> nn.Module:
    """If the rate decays, it falls to 0 in a straight line."""
    torch.manual_seed(seed)
    model, (x, y) = task.model(), task.training
    optimiser = optimiser_for(model.parameters())
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 - decays * step / STEPS)
    for rows in torch.randint(len(x), (STEPS, BATCH)):
        optimiser.zero_grad()
        task.loss(model(x[rows]), y[rows]).backward()
        optimiser.step()
        schedule.step()
    return model


def loss_on(rows: Rows, task: Task, model: nn.Module) -> float:
    with torch.no_grad():
        return float(task.loss(model(rows[0]), rows[1]).nan_to_num(np.inf))

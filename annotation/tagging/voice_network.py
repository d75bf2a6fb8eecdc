"""An x-vector network: convolutions over the spectrum, attentive statistics pooling, and a speaker embedding."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from annotation.audio.features import BANDS
from annotation.tagging.likeness import NETWORK_WIDTH

CHANNELS, WIDTH, POOLED = 16, 192, 512
DILATIONS = (1, 2, 3)
TELEPHONE_BANDS = slice(8, 58)  # 300 to 3,400 Hz; a spectrum is levelled by these, which every channel carries
LEVEL_RANGE = 50.0  # dB below the loudest frame


def _convolution(inputs: int, outputs: int, stride: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, (1, stride), 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


class _Layer(nn.Module):
    """A time-delay layer over one frame, or over three that lie `dilation` apart."""

    def __init__(self, inputs: int, outputs: int, dilation: int = 0) -> None:
        super().__init__()
        self.dilation, self.norm = dilation, nn.BatchNorm1d(outputs)
        self.linear = nn.Linear(inputs * (3 if dilation else 1), outputs)

    def forward(self, states: Tensor) -> Tensor:
        if step := self.dilation:
            padded = functional.pad(states, (0, 0, step, step))
            states = torch.cat([padded[:, : -2 * step], states, padded[:, 2 * step :]], 2)
        active = self.linear(states).relu()
        normed: Tensor = self.norm(active.flatten(0, 1))
        return normed.view_as(active)


class VoiceNetwork(nn.Module):
    """A network from [clips, frames, bands] spectra and [clips, frames] levels to [clips, NETWORK_WIDTH] embeddings."""

    def __init__(self) -> None:
        super().__init__()
        self.front = nn.Sequential(
            _convolution(1, CHANNELS, 2), _convolution(CHANNELS, CHANNELS, 1), _convolution(CHANNELS, 2 * CHANNELS, 2)
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.project = _Layer(BANDS + 1 + 2 * CHANNELS * BANDS // 4, WIDTH)
        self.layers = nn.ModuleList(_Layer(WIDTH, WIDTH, dilation) for dilation in DILATIONS)
        self.gather = _Layer(len(DILATIONS) * WIDTH, POOLED)
        self.attention = nn.Sequential(nn.Linear(POOLED, 64), nn.Tanh(), nn.Linear(64, 1))
        self.output = nn.Sequential(
            nn.BatchNorm1d(2 * POOLED),
            nn.Dropout(0.1),
            nn.Linear(2 * POOLED, NETWORK_WIDTH),
            nn.BatchNorm1d(NETWORK_WIDTH, affine=False),
        )

    def forward(self, shapes: Tensor, levels: Tensor) -> Tensor:
        shapes = 3 * (shapes - shapes[..., TELEPHONE_BANDS].mean(2, keepdim=True))
        levels = ((levels - levels.amax(1, keepdim=True)).clamp(min=-LEVEL_RANGE) / 15 + 1)[..., None]
        picture = (shapes + levels / 2)[:, None].contiguous(memory_format=torch.channels_last)
        local = self.front(picture).permute(0, 2, 3, 1).flatten(2)
        states, outputs = self.project(torch.cat([shapes.to(local.dtype), levels.to(local.dtype), local], 2)), []
        for layer in self.layers:
            outputs.append(states := states + layer(states))
        states = self.gather(torch.cat(outputs, 2))
        weights = self.attention(states).softmax(1).transpose(1, 2)
        mean, squares = ((weights @ power)[:, 0].float() for power in (states, states.square()))
        embeddings: Tensor = self.output(torch.cat([mean, (squares - mean**2).clamp(min=1e-2).sqrt()], 1))
        return embeddings

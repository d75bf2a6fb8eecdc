"""Parakeet's front end and its Fast Conformer encoder, which gives a state every 80 ms."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional

from annotation.audio.arrays import Floats
from annotation.audio.features import HOP, WINDOW, mel_filters
from annotation.networks.layers import Layers, attend

POINTS, PREEMPHASIS, SMALLEST_POWER = 512, 0.97, 2**-24  # of the front end that NeMo trained it with
SUBSAMPLING = 8
SHAPE_STEP = 16  # states; lengths are rounded up to this, because oneDNN compiles a kernel for every new shape


def _features(wave: Floats, bands: int) -> Tensor:
    """Return the [samples // 160, bands] log mel spectrum, with each band standardised."""
    samples = torch.from_numpy(wave)
    samples = samples - PREEMPHASIS * functional.pad(samples[:-1], (1, 0))
    window = torch.hann_window(WINDOW, periodic=False)
    spectrum = torch.stft(samples, POINTS, HOP, WINDOW, window, pad_mode="constant", return_complex=True).T[:-1]
    mel = ((spectrum.real.square() + spectrum.imag.square()) @ mel_filters(bands, POINTS) + SMALLEST_POWER).log()
    return (mel - mel.mean(0)) / (mel.std(0) + 1e-5)


class Conformer:
    def __init__(self, layers: Layers, longest: int) -> None:
        """Prepare for inputs of up to `longest` spectra."""
        self.layers = layers
        self.names = [name.removesuffix(".norm_out.bias") for name in layers.tensors if name.endswith(".norm_out.bias")]
        self.names.sort(key=lambda name: int(name.rpartition(".")[2]))
        self.heads = len(layers[f"{self.names[0]}.self_attn.bias_u"])
        width, inputs = layers["encoder.subsampling.linear.weight"].shape
        self.bands = inputs // len(layers["encoder.subsampling.layers.0.bias"]) * SUBSAMPLING
        self.reach = longest // SUBSAMPLING + SHAPE_STEP
        angles = torch.outer(torch.arange(self.reach, -self.reach, -1.0), 1e4 ** -(torch.arange(0, width, 2) / width))
        distances = (
            torch.stack([angles.sin(), angles.cos()], -1).flatten(1).to(layers.device.place, layers.device.dtype)
        )
        self.position_keys = {
            name: layers.by_head(f"{name}.self_attn.relative_k_proj", distances, self.heads).contiguous()
            for name in self.names
        }

    def _subsample(self, mel: Tensor, length: int) -> Tensor:
        """Shorten the spectra, of which the first `length` are real, by three convolutions."""

        def convolve(image: Tensor, layer: int, stride: int) -> Tensor:
            weight, bias = (self.layers[f"encoder.subsampling.layers.{layer}.{part}"] for part in ("weight", "bias"))
            return functional.conv2d(image, weight, bias, stride, stride - 1, groups=image.shape[1] // weight.shape[1])

        image = mel[None, :, :, None].permute(0, 3, 1, 2)
        for strided, pointwise in ((0, None), (2, 3), (5, 6)):
            image = convolve(image, strided, 2).contiguous(memory_format=torch.channels_last)
            image, length = (convolve(image, pointwise, 1) if pointwise else image).relu_(), (length + 1) // 2
            image[:, :, length:] = 0
        return self.layers.linear("encoder.subsampling.linear", image[0].transpose(0, 1).flatten(1))

    def _feed_forward(self, name: str, number: int, states: Tensor) -> Tensor:
        layers, block = self.layers, f"{name}.feed_forward{number}"
        hidden = layers.linear(f"{block}.linear1", layers.norm(f"{name}.norm_feed_forward{number}", states))
        return states.add(layers.linear(f"{block}.linear2", functional.silu(hidden, inplace=True)), alpha=0.5)

    def _attention(self, name: str, states: Tensor, length: int) -> Tensor:
        layers, block, count = self.layers, f"{name}.self_attn", len(states)
        normed = layers.norm(f"{name}.norm_self_att", states)
        query, keys, values = (layers.by_head(f"{block}.{part}_proj", normed, self.heads) for part in "qkv")
        positions = self.position_keys[name][:, self.reach - count : self.reach + count]
        by_distance = torch.bmm((query + layers[f"{block}.bias_v"][:, None]) * query.shape[2] ** -0.5, positions.mT)
        bias = by_distance.as_strided((self.heads, count, count), (2 * count * count, 2 * count - 1, 1), count)
        bias[:, :, length:] = -torch.inf
        attended = attend(query + layers[f"{block}.bias_u"][:, None], keys, values, bias)
        return states + layers.linear(f"{block}.o_proj", attended)

    def _convolution(self, name: str, states: Tensor, length: int) -> Tensor:
        layers, block = self.layers, f"{name}.conv"
        gated = functional.glu(layers.linear(f"{block}.pointwise_conv1", layers.norm(f"{name}.norm_conv", states)))
        gated[length:] = 0
        kernel = layers[f"{block}.depthwise_conv.weight"][:, :, None]
        mixed = functional.conv2d(
            gated[None, None].permute(0, 3, 1, 2), kernel, padding=(0, kernel.shape[3] // 2), groups=len(kernel)
        )
        mean, variance, scale, shift = (
            layers[f"{block}.norm.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
        )
        hidden = functional.silu(functional.batch_norm(mixed[0, :, 0].T, mean, variance, scale, shift))
        return states + layers.linear(f"{block}.pointwise_conv2", hidden)

    def outputs(self, wave: Floats) -> Iterator[Tensor]:
        """Yield the [samples / 1280, width] states of some audio after each layer in turn."""
        mel, device = _features(wave, self.bands), self.layers.device
        padded = functional.pad(mel, (0, 0, 0, -len(mel) % (SUBSAMPLING * SHAPE_STEP)))
        states, length = self._subsample(padded.to(device.place, device.dtype), len(mel)), -(-len(mel) // SUBSAMPLING)
        for name in self.names:
            states = self._attention(name, self._feed_forward(name, 1, states), length)
            states = self._feed_forward(name, 2, self._convolution(name, states, length))
            states = self.layers.norm(f"{name}.norm_out", states)
            yield states[:length]

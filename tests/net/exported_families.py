"""Small PyTorch decoders of four latents, one for each family of today's generators."""

import torch
from torch import nn
from torch.nn import functional

LATENTS = 4
FAMILIES = {}


def family(cls):
    FAMILIES[cls.__name__] = cls
    return cls


class Tokens(nn.Module):
    """Six tokens of eight features."""

    def __init__(self):
        super().__init__()
        self.tokens = nn.Linear(LATENTS, 48)

    def forward(self, z):
        return self.body(self.tokens(z).view(-1, 6, 8))


class Picture(nn.Module):
    """Four channels of 4 × 4 pixels."""

    def __init__(self):
        super().__init__()
        self.pixels = nn.Linear(LATENTS, 64)

    def forward(self, z):
        return self.body(self.pixels(z).view(-1, 4, 4, 4), z)


@family
class Transformer(Tokens):
    def __init__(self):
        super().__init__()
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, activation="gelu", batch_first=True)
        self.attention = nn.MultiheadAttention(8, 2)

    def body(self, x):
        x = self.layer(x).transpose(0, 1)
        return self.attention(x, x, x)[0].transpose(0, 1)


@family
class CausalRotary(Tokens):
    def body(self, x):
        heads = x.view(-1, 6, 2, 4).transpose(1, 2)
        angles = torch.arange(6.0)[:, None] * torch.tensor([1, 0.1, 1, 0.1])
        turned = heads * angles.cos() + torch.cat([-heads[..., 2:], heads[..., :2]], -1) * angles.sin()
        fused = functional.scaled_dot_product_attention(turned, turned, heads, is_causal=True)
        scores = (turned @ heads.transpose(2, 3)).masked_fill(torch.ones(6, 6).triu(1) > 0, -torch.inf)
        return fused + scores.softmax(-1) @ heads


@family
class LearnedQueries(Tokens):
    def __init__(self):
        super().__init__()
        self.queries = nn.Parameter(torch.randn(1, 3, 8))

    def body(self, x):
        queries = self.queries.expand(x.shape[0], -1, -1)
        mixed = torch.bmm((queries @ x.transpose(1, 2)).softmax(-1), x) + queries
        return torch.einsum("bqf,btf->bqt", mixed, x)


@family
class Recurrent(Tokens):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(8, 3, 2, batch_first=True, bidirectional=True)
        self.gru = nn.GRU(6, 8, batch_first=True)
        self.rnn = nn.RNN(8, 5, batch_first=True)

    def body(self, x):
        return self.rnn(self.gru(self.lstm(x)[0], x[None, :, 0].contiguous())[0])[0]


@family
class Indexed(Tokens):
    def body(self, x):
        y = x.cumsum(1)
        y = y.index_copy(1, torch.tensor([4, 1]), x[:, :2].sin())
        y[:, :, 2:4] = x[:, :, :2].tanh()
        order = torch.arange(8).flip(0).expand(x.shape[0], 6, 8)
        return torch.cat([y.gather(2, order).flatten(1), x[:, [0, 3], [1, 2]], x.topk(2)[0].flatten(1)], 1)


@family
class Elementary(Tokens):
    def body(self, x):
        inside = 0.9 * x.tanh()
        return inside.asin() + inside.acos() * (x * x).log1p() + (2 + inside) ** inside


@family
class StyleGan2(Picture):
    """Convolutions whose weights are modulated for each row, which becomes a group."""

    def __init__(self):
        super().__init__()
        self.styles = nn.Linear(LATENTS, 10)
        self.up, self.plain = nn.Parameter(torch.randn(1, 6, 4, 3, 3)), nn.Parameter(torch.randn(1, 3, 6, 3, 3))

    @staticmethod
    def modulated(weights, style):
        weights = weights * style[:, None, :, None, None]
        return weights * torch.rsqrt(weights.pow(2).sum([2, 3, 4], keepdim=True) + 1e-8)

    def body(self, x, z):
        rows, styles = x.shape[0], self.styles(z) + 1
        up = self.modulated(self.up, styles[:, :4]).transpose(1, 2).reshape(rows * 4, 6, 3, 3)
        x = functional.conv_transpose2d(x.reshape(1, rows * 4, 4, 4), up, stride=2, groups=rows).tanh()
        plain = self.modulated(self.plain, styles[:, 4:]).reshape(rows * 3, 6, 3, 3)
        return functional.conv2d(x, plain, padding=1, groups=rows).view(rows, 3, 9, 9)


@family
class HyperConvolution(Picture):
    """Every weight depends on the code."""

    def __init__(self):
        super().__init__()
        self.weights = nn.Linear(LATENTS, 2 * 4 * 9)

    def body(self, x, z):
        rows, weights = x.shape[0], self.weights(z)
        y = functional.conv2d(x.reshape(1, -1, 4, 4), weights.view(rows * 2, 4, 3, 3), None, 2, 1, groups=rows)
        y = functional.conv_transpose2d(y, weights.view(rows * 2, 4, 3, 3), None, 2, 1, groups=rows)
        return y.view(rows, 4, 3, 3)


@family
class Diffusion(Picture):
    """As in the decoder of Stable Diffusion's VAE, and in mobile networks."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(4, 8, 3, padding=1),
            nn.GroupNorm(2, 8),
            nn.SiLU(),
            nn.Upsample(scale_factor=2),
            nn.Conv2d(8, 8, 3, padding=1, groups=8),
            nn.Conv2d(8, 8, 1),
            nn.Conv2d(8, 8, 3, padding=1, groups=2),
            nn.PixelShuffle(2),
        )

    def body(self, x, z):
        return self.layers(x)


@family
class Warp(Picture):
    def __init__(self):
        super().__init__()
        self.flow = nn.Linear(LATENTS, 30)

    def body(self, x, z):
        return functional.grid_sample(x, self.flow(z).view(-1, 3, 5, 2), align_corners=False)


@family
class Patches(Picture):
    def body(self, x, z):
        return functional.fold(functional.unfold(x, 3, padding=1).sin(), (4, 4), 3, padding=1)


@family
class Spectral(Tokens):
    def body(self, x):
        spectrum = torch.fft.rfft(x)
        return torch.fft.irfft(spectrum * torch.arange(1.0, 6), 8) + torch.view_as_real(spectrum).flatten(2)[..., :8]


@family
class Steps(nn.Module):
    def __init__(self):
        super().__init__()
        self.step = nn.Linear(LATENTS, LATENTS)

    def forward(self, z):
        states = []
        for _ in range(z.shape[1]):
            z = z + self.step(z).tanh()
            states.append(z)
        return torch.stack(states, 1)

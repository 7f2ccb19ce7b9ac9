"""DiVA-Former (Dong et al., section 3) and its baselines (section 4.2).

Each makes the digest D from text embeddings C (m x d) and visual embeddings V (n x d).
"""

import torch
from torch import Tensor, nn

_FFN_RATIO = 4
_ROTARY_BASE = 10_000


class DiVAFormer(nn.Module):
    def __init__(self, d: int, heads: int, layers: int, g_0: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Layer(d, heads, g_0) for _ in range(layers))

    def forward(self, C: Tensor, V: Tensor) -> Tensor:
        Q = V
        for layer in self.layers:
            Q = layer(C, Q)
        return Q  # (4)


class Layer(nn.Module):
    def __init__(self, d: int, heads: int, g_0: float | None) -> None:
        """Without `g_0` it has no gates."""
        super().__init__()
        self.attn_norm, self.cross_attn = nn.LayerNorm(d), CrossAttention(d, heads)
        self.ffn = nn.Sequential(nn.LayerNorm(d), *_mlp(d, _FFN_RATIO * d))
        self.g_attn, self.g_ffn = (
            1.0 if g_0 is None else nn.Parameter(torch.tensor(float(g_0))) for _ in range(2)
        )

    def forward(self, C: Tensor, Q: Tensor) -> Tensor:
        M = self.attn_norm(torch.cat([C, Q]))  # (1)
        Q = Q + self.g_attn * self.cross_attn(M[len(C) :], M)  # (2)
        return Q + self.g_ffn * self.ffn(Q)  # (3)


class CrossAttention(nn.Module):
    """Embeddings carry no order, so without positions 36 and 63 would give the same digest."""

    def __init__(self, d: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.q, self.k, self.v, self.out = (nn.Linear(d, d, bias=False) for _ in range(4))

    def forward(self, Q: Tensor, M: Tensor) -> Tensor:
        """The queries have the last positions of the memory."""
        q, k, v = (
            x.unflatten(-1, (self.heads, -1)).transpose(0, 1)[None]
            for x in (self.q(Q), self.k(M), self.v(M))
        )
        mixed = nn.functional.scaled_dot_product_attention(
            _rotated(q, first=len(M) - len(Q)), _rotated(k, first=0), v
        )
        return self.out(mixed[0].transpose(0, 1).flatten(1))


class Adapter(nn.Module):
    """A two-layer MLP on each token, which starts as the identity."""

    def __init__(self, d: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(*_mlp(d, _FFN_RATIO * d))
        for weight in self.mlp[-1].parameters():
            nn.init.zeros_(weight)

    def forward(self, C: Tensor, V: Tensor) -> Tensor:
        X = torch.cat([V, C])
        return X + self.mlp(X)


class Resampler(nn.Module):
    """DiVA's layers without gates, on K learnt queries."""

    def __init__(self, d: int, heads: int, layers: int, K: int) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.randn(K, d) * d**-0.5)
        self.layers = nn.ModuleList(Layer(d, heads, g_0=None) for _ in range(layers))

    def forward(self, C: Tensor, V: Tensor) -> Tensor:
        context, Q = torch.cat([V, C]), self.queries
        for layer in self.layers:
            Q = layer(context, Q)
        return Q


class Direct(nn.Module):
    def forward(self, C: Tensor, V: Tensor) -> Tensor:
        return torch.cat([V, C])


def _mlp(d: int, hidden: int) -> list[nn.Module]:
    return [nn.Linear(d, hidden), nn.GELU(), nn.Linear(hidden, d)]


def _rotated(x: Tensor, first: int) -> Tensor:
    """Rotary position embedding."""
    a, b = x.float().chunk(2, dim=-1)
    length, half = a.shape[-2:]
    rates = _ROTARY_BASE ** -(torch.arange(half, device=x.device) / half)
    angles = torch.arange(first, first + length, device=x.device)[:, None] * rates
    cos, sin = angles.cos(), angles.sin()
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1).to(x.dtype)

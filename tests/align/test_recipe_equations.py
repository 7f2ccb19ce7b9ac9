"""Each equation against a case that is worked out here without the module's own code."""

import math

import pytest
import torch
from PIL import Image, ImageDraw

from tablereason.align.recipes import twin_t_mint as mint
from tablereason.align.recipes.diva_former import Adapter, DiVAFormer, Resampler
from tablereason.align.recipes.twin_t_encoder import fuse, structure_map


def normed(x):
    mean = sum(x) / len(x)
    return [(v - mean) / math.sqrt(sum((w - mean) ** 2 for w in x) / len(x) + 1e-5) for v in x]


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def linear(layer, x):
    bias = [0] * layer.out_features if layer.bias is None else layer.bias.tolist()
    return [dot(row, x) + b for row, b in zip(layer.weight.tolist(), bias, strict=True)]


def mlp(first, second, x):
    return linear(second, [v * (1 + math.erf(v / math.sqrt(2))) / 2 for v in linear(first, x)])


def layer_in_plain_python(layer, C, Q, g_attn, g_ffn):
    """Two heads of size 2, so that a position turns each head's vector by as many radians."""
    attention, M = layer.cross_attn, [normed(x) for x in C + Q]
    for n, q in enumerate(Q, len(C)):
        mixed = []
        for head in (slice(0, 2), slice(2, 4)):
            query = complex(*linear(attention.q, M[n])[head]) * math.e ** (1j * n)
            keys = [
                complex(*linear(attention.k, x)[head]) * math.e ** (1j * j) for j, x in enumerate(M)
            ]
            weights = [math.exp((query * key.conjugate()).real / math.sqrt(2)) for key in keys]
            values = zip(*(linear(attention.v, x)[head] for x in M), strict=True)
            mixed += [dot(weights, column) / sum(weights) for column in values]
        q = [a + g_attn * b for a, b in zip(q, linear(attention.out, mixed), strict=True)]
        change = mlp(layer.ffn[1], layer.ffn[3], normed(q))
        yield [a + g_ffn * b for a, b in zip(q, change, strict=True)]


@pytest.fixture
def C_and_V():
    torch.manual_seed(0)
    return torch.randn(3, 4), torch.randn(2, 4)


@torch.no_grad()
def test_diva_follows_equations_1_to_4(C_and_V):
    C, V = C_and_V
    former, Q = DiVAFormer(d=4, heads=2, layers=2, g_0=0.5), V.tolist()
    for layer in former.layers:
        layer.g_ffn.fill_(-2)
        Q = list(layer_in_plain_python(layer, C.tolist(), Q, 0.5, -2))
    torch.testing.assert_close(former(C, V), torch.tensor(Q))
    assert not torch.allclose(former(C.flip(0), V), former(C, V), atol=1e-3)


@torch.no_grad()
def test_the_baselines_follow_their_descriptions(C_and_V):
    C, V = C_and_V
    both, resampler, adapter = V.tolist() + C.tolist(), Resampler(4, 2, layers=1, K=7), Adapter(4)
    D = layer_in_plain_python(resampler.layers[0], both, resampler.queries.tolist(), 1, 1)
    torch.testing.assert_close(resampler(C, V), torch.tensor(list(D)))
    assert adapter(C, V).tolist() == both
    adapter.mlp[2].weight.normal_()
    changes = torch.tensor([mlp(adapter.mlp[0], adapter.mlp[2], x) for x in both])
    torch.testing.assert_close(adapter(C, V), torch.tensor(both) + changes)


@pytest.mark.parametrize(
    ("switches", "expected"),
    [
        # The norm is 5, so w = sigmoid(ln 3) = 3/4 and gamma = 25/50. u = (0.6, 0.8), so the
        # projection is (3.6, 4.8), and E_det = (10, 0) - 9/32 (3.6, 4.8) = (8.9875, -1.35).
        ({}, [8.9875 / 4 + 2.25, -1.35 / 4 + 3]),
        ({"schur": False}, [10 / 4 + 2.25, 3]),
        # w = 1/2, so E_det = (10, 0) - 1/8 (3.6, 4.8).
        ({"gating": False}, [9.55 / 2 + 1.5, -0.6 / 2 + 2]),
    ],
)
def test_the_gate_and_the_schur_fusion(switches, expected):
    E_img, E_stru = torch.tensor([[10.0, 0]]), torch.tensor([[3.0, 4]])
    fused = fuse(E_img, E_stru, alpha=math.log(3), tau=4, lam=25, **switches)
    assert fused[0].tolist() == pytest.approx(expected, abs=1e-5)


def test_the_default_constants_come_from_each_tiles_own_norms():
    E_img, E_stru = torch.tensor([[1.0, 2], [3, 4]]), torch.tensor([[0.0, 0], [6, 8]])
    expected = fuse(E_img, E_stru, alpha=2 / 5, tau=5 + 5, lam=5**2)  # the norms are 5 ± 5
    tiles = fuse(torch.stack([E_img, E_img]), torch.stack([E_stru, 100 * E_stru]))
    torch.testing.assert_close(tiles[0], expected)


def test_the_structure_map_keeps_pale_lines_and_drops_fills():
    picture = Image.new("RGB", (60, 60), "white")
    ImageDraw.Draw(picture).line([(0, 10), (60, 10)], "#d8d8d8")
    ImageDraw.Draw(picture).rectangle([20, 30, 40, 50], "navy")
    edges = structure_map(picture).convert("L")
    assert edges.crop((0, 8, 60, 13)).getbbox() and edges.crop((18, 35, 22, 45)).getbbox()
    assert not edges.crop((23, 33, 38, 48)).getbbox() and not edges.crop((0, 14, 60, 27)).getbbox()


def reading(logits, tokens, states, M_num, M_key, M_evidence):
    visual = torch.tensor([[2.0, 0], [0, 5]])
    masks = (torch.tensor(mask, dtype=torch.bool) for mask in (M_num, M_key, M_evidence))
    return mint.Reading(
        torch.tensor(logits), torch.tensor(tokens), torch.tensor(states), visual, *masks
    )


def test_mint_is_the_sum_of_its_three_terms(monkeypatch):
    ch = reading(
        [[1.0, 0], [0, math.log(3)], [0, 5]],
        [0, 0, 1],
        [[3.0, 4], [1, 1], [9, 0]],
        M_num=[0, 1, 0],
        M_key=[0, 0, 1],
        M_evidence=[1, 1, 0],
    )
    rj = reading(  # its fourth token has no counterpart
        [[3.0, 0], [0, 1], [4, 0], [9, 9]],
        [0, 1, 0, 0],
        [[0.0, 7], [4, 3], [1, 1], [1, 1]],
        M_num=[0, 1, 0, 0],
        M_key=[0, 0, 1, 0],
        M_evidence=[1, 1, 0, 0],
    )
    # The rejected logits lead by 2, 1 and -1. W = (1, 2, 2) / (5/3).
    L_NK = (0.6 * 2 + 1.2 * 1 + 1.2 * 0) / 3
    L_Ent = -(0.25 * math.log(0.25) + 0.75 * math.log(0.75))
    L_TV = (1 + 0.8) / 2 - (0.8 + math.sqrt(0.5)) / 2
    monkeypatch.setattr(mint, "read_pair", lambda *_: (ch, rj))
    assert float(mint.mint_loss(None, None)) == pytest.approx(L_NK + L_Ent + L_TV)
    for name, term in {"num_key": L_NK, "low_entropy": L_Ent, "text_visual": L_TV}.items():
        without = mint.mint_loss(None, None, **{name: False})
        assert float(without) == pytest.approx(L_NK + L_Ent + L_TV - term)
    assert mint.L_TV(rj, ch) == 0
    nothing = torch.zeros(3, dtype=torch.bool)
    assert mint.L_Ent(ch._replace(M_num=nothing)) == mint.mu(ch._replace(M_evidence=nothing)) == 0

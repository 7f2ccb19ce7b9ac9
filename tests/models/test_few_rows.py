import pytest
import torch

from tablereason.models.local.few_rows import speed_up_few_rows


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (1, 100)])
def test_the_layer_gives_what_it_gave_before(bias, shape):
    torch.manual_seed(0)
    layer = torch.nn.Linear(16, 24, bias, dtype=torch.bfloat16)
    rows = torch.randn(*shape, 16, dtype=torch.bfloat16)
    before = layer(rows)
    speed_up_few_rows(torch.nn.Sequential(layer))
    assert type(layer) is not torch.nn.Linear and layer(rows).is_contiguous()
    torch.testing.assert_close(layer(rows), before, atol=0.02, rtol=0.02)

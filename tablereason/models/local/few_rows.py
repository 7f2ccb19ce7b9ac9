"""Quicker linear layers for decoding in bfloat16 on a CPU.

oneDNN repacks a product's right operand at every call. For a few tokens that is most of the
work, so the weights go on the left.
"""

import torch

_MOST_ROWS = 64


class _Linear(torch.nn.Linear):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        rows = input.reshape(-1, self.in_features)
        if len(rows) > _MOST_ROWS:
            return super().forward(input)
        output = (self.weight @ rows.T).T.contiguous().view(*input.shape[:-1], self.out_features)
        return output if self.bias is None else output + self.bias


def speed_up_few_rows(model: torch.nn.Module) -> None:
    for module in model.modules():
        is_plain = type(module) is torch.nn.Linear
        if is_plain and module.weight.is_cpu and module.weight.dtype == torch.bfloat16:
            module.__class__ = _Linear

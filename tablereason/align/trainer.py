"""The transformers Trainer, set up for one stage of a recipe."""

import json
import math
import sys
from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file, save_file
from tqdm import tqdm

from tablereason.align.encoding import IGNORED, Encoder, Inputs
from tablereason.align.recipe import Stage
from tablereason.align.settings import Settings
from tablereason.align.sharegpt import Sample
from tablereason.errors import ModelError, SetupError

_WEIGHTS = "trainable.safetensors"
_WARMUP_SHARE = 0.03
_LOG_STEPS = 10


class StageTrainer(transformers.Trainer):
    """A device takes one sample at a time, so nothing is padded; gradients add up to a batch."""

    loss_is_scaled_for_ga = True

    def __init__(
        self,
        encoder: Encoder,
        stage: Stage,
        settings: Settings,
        training: Sequence[Sample],
        validation: Sequence[Sample],
        folder: Path,
    ) -> None:
        model, self.stage = encoder.engine.model, stage
        dataset = partial(_Encoded, partial(stage.inputs, encoder))
        kinds = sorted({sample.kind for sample in validation})
        super().__init__(
            model,
            _arguments(model, stage, settings, len(training), bool(validation), folder),
            data_collator=itemgetter(0),
            train_dataset=dataset(training),
            eval_dataset={k: dataset([s for s in validation if s.kind == k]) for k in kinds}
            or None,
            callbacks=[_Progress(stage.name)],
        )
        self.remove_callback(transformers.PrinterCallback)  # it writes to standard output
        self.model_accepts_loss_kwargs = True  # has the batch's reply tokens counted
        if self.is_fsdp_enabled or self.is_deepspeed_enabled or self.args.n_gpu > 1:
            raise SetupError(
                "Several devices need one process each, without FSDP or DeepSpeed. "
                "Start the command with `accelerate launch --multi_gpu`."
            )

    def run(self) -> list[dict[str, float]]:
        """Trains from the last complete checkpoint, if there is one. Gives the log."""
        checkpoint, state = _last_checkpoint(Path(self.args.output_dir))
        if checkpoint and state["global_step"] >= self.args.max_steps:
            self._load_from_checkpoint(checkpoint)
            return state["log_history"]
        if checkpoint:
            self.args.eval_on_start = False
            note(f"{self.stage.name}: resuming after step {state['global_step']}", self.args)
        try:
            self.train(checkpoint)
        except torch.OutOfMemoryError:
            raise SetupError(
                "The device ran out of memory. Lower --max-length or --image-size; "
                "--batch-size makes no difference."
            ) from None
        return self.state.log_history

    def compute_loss(
        self,
        model: Any,
        inputs: Inputs,
        return_outputs: bool = False,
        num_items_in_batch: Any = None,
    ) -> Any:
        loss = self.stage.loss(model, inputs)
        if not loss.isfinite():
            raise ModelError("The loss is no longer finite. Train with a lower --learning-rate.")
        if return_outputs:  # validation
            return loss, {}
        share = (inputs["labels"] != IGNORED).sum() / num_items_in_batch
        return loss * share * self.args.world_size  # processes average their gradients

    # A checkpoint holds what this stage trains, wherever in the model that is, and nothing else.

    def _save(self, output_dir: str, state_dict: Any = None) -> None:
        Path(output_dir).mkdir(parents=True, exist_ok=True)
        weights = {n: w.detach() for n, w in self.model.named_parameters() if w.requires_grad}
        save_file(weights, Path(output_dir, _WEIGHTS))

    def _load_from_checkpoint(self, checkpoint: str, model: Any = None) -> None:
        for name, weight in load_file(Path(checkpoint, _WEIGHTS)).items():
            self.model.get_parameter(name).data.copy_(weight)


def _arguments(
    model: Any, stage: Stage, settings: Settings, n_samples: int, validates: bool, folder: Path
) -> transformers.TrainingArguments:
    on_cpu = model.device.type == "cpu"
    arguments = transformers.TrainingArguments(
        str(folder),
        use_cpu=on_cpu,
        bf16=any(weight.dtype == torch.bfloat16 for weight in model.parameters()),
        activation_checkpointing=not on_cpu if settings.recompute is None else settings.recompute,
        per_device_train_batch_size=1,
        per_device_eval_batch_size=1,
        max_steps=settings.max_steps or settings.epochs * math.ceil(n_samples / stage.batch_size),
        learning_rate=stage.learning_rate,
        lr_scheduler_type="cosine",
        seed=settings.seed,
        eval_strategy="steps" if validates else "no",
        eval_on_start=validates,
        eval_steps=settings.checkpoint_steps,
        prediction_loss_only=True,
        save_steps=settings.checkpoint_steps,
        save_total_limit=2,
        logging_steps=_LOG_STEPS,
        label_names=["labels"],
        remove_unused_columns=False,
        dataloader_num_workers=0 if on_cpu else 4,
        dataloader_pin_memory=not on_cpu,
        ddp_find_unused_parameters="vision" in stage.trains,  # some models skip its last layers
        disable_tqdm=True,
        report_to="none",
    )
    if stage.batch_size % arguments.world_size:
        raise SetupError(
            f"{arguments.world_size} processes cannot share a batch of {stage.batch_size}. "
            "Set --batch-size to a multiple of their number."
        )
    arguments.gradient_accumulation_steps = stage.batch_size // arguments.world_size
    # Rounded down, because the first step of a warm-up has the rate 0.
    arguments.warmup_steps = int(arguments.max_steps * _WARMUP_SHARE)
    return arguments


def _last_checkpoint(folder: Path) -> tuple[str | None, dict[str, Any]]:
    """The Trainer writes its state last, so a checkpoint cut short by a kill has none."""
    for path in sorted(folder.glob("checkpoint-*"), key=lambda p: -int(p.name.split("-")[1])):
        try:
            return str(path), json.loads((path / "trainer_state.json").read_text())
        except (OSError, ValueError):
            continue
    return None, {}


class _Encoded(torch.utils.data.Dataset):
    def __init__(self, encode: Any, samples: Sequence[Sample]) -> None:
        self._encode, self._samples = encode, samples

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: int) -> Inputs:
        return self._encode(self._samples[index])


def note(text: str, process: Any) -> None:
    if process.process_index == 0:
        tqdm.write(text, sys.stderr)


class _Progress(transformers.TrainerCallback):
    def __init__(self, name: str) -> None:
        self._name = name

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        hidden = True if args.process_index else None  # None hides it outside a terminal
        self._bar = tqdm(
            desc=self._name, total=state.max_steps, initial=state.global_step, disable=hidden
        )

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.update()
        if state.global_step == state.max_steps:
            control.should_log = control.should_save = True
            control.should_evaluate = args.eval_strategy != "no"

    def on_log(self, args: Any, state: Any, control: Any, logs: Any, **_: Any) -> None:
        for name, value in logs.items():
            if name.endswith("loss") and name != "train_loss":
                label = name.replace("eval", "validation").replace("_", " ")
                step = f"{state.global_step}/{state.max_steps}"
                note(f"{self._name} {step}: {label} {float(value):.4f}", args)

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.close()

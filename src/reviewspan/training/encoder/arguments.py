"""From flags to `TrainingArguments`, with the defaults that make a run fast."""

import argparse
import logging
from typing import Any, NoReturn

import torch
from transformers import HfArgumentParser, TrainingArguments
from transformers.hf_argparser import DataClassType

from reviewspan.modeling.errors import FlagError, suggestion
from reviewspan.modeling.network import has_bf16
from reviewspan.training.options import Options, flag_fields

logger = logging.getLogger(__name__)

# Flags that this training loop would ignore or break on, and what to do instead.
_REFUSED = {
    "deepspeed": "the model fits on one device, so use `accelerate launch --multi_gpu`",
    "fsdp": "the model fits on one device, so use `accelerate launch --multi_gpu`",
    "greater_is_better": "every validation measure is better when greater",
    "hub_always_push": "only the finished model is uploaded",
    "hub_private_repo": "a repo is private unless --public is given",
    "hub_revision": "the model is uploaded to the main branch",
    "hub_strategy": "only the finished model is uploaded",
    "label_smoothing_factor": "the loss is the CRF's likelihood",
    "remove_unused_columns": "the collator needs every column",
    "resume_from_checkpoint": "run the same command again, and it resumes by itself",
    "save_on_each_node": "the first process saves, and sends the others what they need to resume",
    "save_only_model": "a checkpoint is for resuming, which needs the optimizer too",
}
# Flags that leave the weights as they are, and so may change when a run resumes.
_COSMETIC = ("log", "save_", "disable_tqdm", "dataloader_num_workers", "ddp_timeout", "project")


class _TrainerParser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise FlagError(message)


def parse_trainer_flags(options: Options) -> dict[str, Any]:
    """The `TrainingArguments` fields that the recipe or the command line set."""
    parser = _TrainerParser([DataClassType(TrainingArguments)], allow_abbrev=False)
    for action in parser._actions:
        action.default = argparse.SUPPRESS
    given, unknown = parser.parse_known_args(options.trainer_arguments)
    if unknown:
        name = unknown[0].partition("=")[0].lstrip("-")
        known = [action.dest for action in parser._actions] + [f.name for f in flag_fields()]
        if name in options.recipe_keys:
            raise FlagError(f"{options.recipe}: unknown key {name}{suggestion(name, known)}")
        flag = unknown[0].partition("=")[0]
        raise FlagError(f"unknown argument {flag}{suggestion(flag, [f'--{k}' for k in known])}")
    flags = vars(given)
    for name in flags.keys() & _REFUSED:
        raise FlagError(f"--{name} does not apply: {_REFUSED[name]}")
    for name in ("per_device_train_batch_size", "gradient_accumulation_steps", "num_train_epochs"):
        if not flags.get(name, 1) > 0:
            raise FlagError(f"--{name} is {flags[name]}; it must be more than 0")
    if not flags.get("learning_rate", 0) >= 0:
        raise FlagError(f"--learning_rate is {flags['learning_rate']}; it must be 0 or more")
    return flags


def shaping_flags(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if not name.startswith(_COSMETIC)}


def training_arguments(options: Options, flags: dict[str, Any]) -> TrainingArguments:
    """Making these also joins the launcher's processes into one group."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    device = torch.device("cpu") if accelerator is None or flags.get("use_cpu") else accelerator
    defaults: dict[str, Any] = {
        "use_cpu": device.type == "cpu",
        "bf16": has_bf16(device) and not flags.get("fp16"),
        "dataloader_pin_memory": device.type == "cuda",
        "ddp_broadcast_buffers": False,  # they never change, and one is the embedding table
        "eval_strategy": "steps" if "eval_steps" in flags else "epoch",
        "save_strategy": "steps" if "save_steps" in flags else "no",
        "save_total_limit": 1,
        "logging_steps": 10,
        "logging_nan_inf_filter": False,
        "remove_unused_columns": False,
        "disable_tqdm": False,
        "seed": options.seed,
        "report_to": [name for name in options.report_to if name not in ("wandb", "none")],
    }
    try:
        args = TrainingArguments(**(defaults | flags))
    except (ValueError, ImportError) as error:
        raise FlagError(" ".join(str(error).split())) from None
    if args.n_gpu > 1:
        logger.info("Using one GPU. To use them all, run: accelerate launch --multi_gpu train.py")
        args._n_gpu = 1  # Trainer would fall back to DataParallel, which is slower than one GPU
    return args

"""The time and memory of one training step of the paper's recipe on Airy, beside plain Trainer.

    python benchmarks/training_step.py [--gpu] [--encoder NAME] [--seconds N]

Each contender runs in a process of its own. Run it on an idle machine.
"""

import argparse
import json
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryDirectory

from memory import peak_megabytes

WARM_UP_STEPS = 3
# Length grouping sorts 23 batches at a time, so 23 steps take in its long batches and its short.
TIMED_STEPS = 23

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--gpu", action="store_true")
parser.add_argument("--encoder", default="google-bert/bert-base-multilingual-uncased")
parser.add_argument("--seconds", type=float, default=60, help="the most for one contender")
parser.add_argument("--job", help=argparse.SUPPRESS)
ARGS = parser.parse_args()


class Enough(Exception):
    pass


def ours(folder):
    from reviewspan.cli.train import parse_options
    from reviewspan.training.run import train

    flags = f"--recipe=paper --dataset=airy --use_cpu={not ARGS.gpu} --report_to=none".split()
    train(
        parse_options(
            [*flags, "--model_name_or_path", ARGS.encoder, f"--output_dir={folder}/model"]
        )
    )


def plain(folder, **tuning):
    """What one would write with the usual parts: each batch is padded to its longest review."""
    import torch
    import transformers
    from torchcrf import CRF

    from reviewspan.data_prep.splits import load_splits
    from reviewspan.modeling import AuxiliaryLabelCollator, BertCrfConfig, make_examples
    from reviewspan.modeling.encoders import marker_ids

    tokenizer = transformers.AutoTokenizer.from_pretrained(ARGS.encoder)
    config = BertCrfConfig(term_labels=["ASPECT", "SENTIMENT"], **marker_ids(tokenizer))

    class PlainBertCrf(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.bert = transformers.AutoModelForTokenClassification.from_pretrained(
                ARGS.encoder, num_labels=config.num_labels
            )
            self.crf = CRF(config.num_labels, batch_first=True)

        def forward(self, input_ids, attention_mask, labels):
            emissions = self.bert(input_ids, attention_mask).logits.float()
            return {"loss": -self.crf(emissions, labels.clamp(min=0), attention_mask, "mean")}

    args = transformers.TrainingArguments(
        folder,
        learning_rate=1e-4,
        weight_decay=0.01,
        warmup_steps=0.5,
        per_device_train_batch_size=32,
        remove_unused_columns=False,
        use_cpu=not ARGS.gpu,
        **tuning,
    )
    examples = make_examples(load_splits("airy").train, tokenizer, config)
    transformers.Trainer(PlainBertCrf(), args, AuxiliaryLabelCollator(config), examples).train()


def tuned(folder):
    import torch

    from reviewspan.modeling.network import has_bf16

    torch.backends.cuda.enable_cudnn_sdp(False)  # it builds a kernel for each shape
    bf16 = has_bf16(torch.device("cuda" if ARGS.gpu else "cpu"))
    plain(folder, bf16=bf16, train_sampling_strategy="group_by_length")


CONTENDERS = {
    "reviewspan": ours,
    "Trainer with length grouping, and bf16 if the hardware has it": tuned,
    "plain Trainer with pytorch-crf": plain,
}


def measure(name):
    import torch
    from torch.optim.optimizer import register_optimizer_step_post_hook

    ends = []

    def after_step(*_):
        if ARGS.gpu:
            torch.cuda.synchronize()
        ends.append(time.perf_counter())
        timed = ends[WARM_UP_STEPS - 1 :]
        if timed and (len(timed) > TIMED_STEPS or timed[-1] - timed[0] > ARGS.seconds):
            steps = len(timed) - 1
            print("\n" + json.dumps([(timed[-1] - timed[0]) / steps, steps, peak_megabytes()]))
            raise Enough

    register_optimizer_step_post_hook(after_step)
    with TemporaryDirectory() as folder, suppress(Enough):
        CONTENDERS[name](folder)


def main():
    print(
        "| Trainer | Seconds a step | Times ours | Steps timed | Peak GB |\n|---|--:|--:|--:|--:|"
    )
    our_seconds = None
    for name in CONTENDERS:
        done = subprocess.run(
            [sys.executable, *sys.argv, "--job", name], capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            sys.exit(done.stderr)
        seconds, steps, megabytes = json.loads(done.stdout.splitlines()[-1])
        our_seconds = our_seconds or seconds
        cells = f"{seconds:.3g} | {seconds / our_seconds:.1f} | {steps} | {megabytes / 1000:.1f}"
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    measure(ARGS.job) if ARGS.job else main()

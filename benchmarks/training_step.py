"""The time and memory of one training step of the paper's recipe on Airy, beside plain Trainer.

Each contender runs in a process of its own, on the CPU. Run it on an idle machine.
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryDirectory

from memory import peak_megabytes

ENCODER = "google-bert/bert-base-multilingual-uncased"
WARM_UP_STEPS = 3
# Length grouping sorts 23 batches at a time, so 23 steps take in its long batches and its short.
TIMED_STEPS = 23
MAX_SECONDS = 90


class Enough(Exception):
    pass


def ours(folder):
    from reviewspan.cli.train import parse_options
    from reviewspan.training.run import train

    flags = "--recipe=paper --dataset=airy --use_cpu --report_to=none"
    train(parse_options([*flags.split(), f"--output_dir={folder}/model"]))


def plain(folder, **tuning):
    """What one would write with the usual parts: each batch is padded to its longest review."""
    import torch
    import transformers
    from torchcrf import CRF

    from reviewspan.data_prep.splits import load_splits
    from reviewspan.modeling import AuxiliaryLabelCollator, BertCrfConfig, make_examples
    from reviewspan.modeling.encoders import marker_ids

    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    config = BertCrfConfig(term_labels=["ASPECT", "SENTIMENT"], **marker_ids(tokenizer))

    class PlainBertCrf(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.bert = transformers.AutoModelForTokenClassification.from_pretrained(
                ENCODER, num_labels=config.num_labels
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
        use_cpu=True,
        **tuning,
    )
    examples = make_examples(load_splits("airy").train, tokenizer, config)
    transformers.Trainer(PlainBertCrf(), args, AuxiliaryLabelCollator(config), examples).train()


def tuned(folder):
    plain(folder, bf16=True, train_sampling_strategy="group_by_length")


CONTENDERS = {
    "reviewspan": ours,
    "Trainer with bf16 and length grouping": tuned,
    "plain Trainer with pytorch-crf": plain,
}


def measure(name):
    from torch.optim.optimizer import register_optimizer_step_post_hook

    ends = []

    def after_step(*_):
        ends.append(time.perf_counter())
        timed = ends[WARM_UP_STEPS - 1 :]
        if timed and (len(timed) > TIMED_STEPS or timed[-1] - timed[0] > MAX_SECONDS):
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
            [sys.executable, __file__, name], capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            sys.exit(done.stderr)
        seconds, steps, megabytes = json.loads(done.stdout.splitlines()[-1])
        our_seconds = our_seconds or seconds
        cells = f"{seconds:.2f} | {seconds / our_seconds:.1f} | {steps} | {megabytes / 1000:.1f}"
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    measure(sys.argv[1]) if sys.argv[1:] else main()

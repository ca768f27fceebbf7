"""Ways to get from a CSV of reviews to a JSONL file: ours, and those made from the usual parts.

Each takes the benchmark's flags, loads its model, and gives a function of the two files. The peers
have MODEL's encoder, and neither a CRF nor pairs. The batched ones write each subword's best tag
and find no terms, so their figures flatter them.
"""

import csv
import json
from pathlib import Path

PEER_BATCH = 32


def file_to_file(find):
    def run(source, target):
        with source.open(encoding="utf-8", newline="") as file:
            texts = [row["review"] for row in csv.DictReader(file)]
        with target.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(found, default=float) + "\n" for found in find(texts))

    return run


def command(model, device):
    from reviewspan.cli import main

    def run(source, target):
        flags = ["-o", str(target), "--overwrite", "--device", device]
        assert main(["extract", model, str(source), *flags]) == 0

    return run


def extractor(model, device):
    from reviewspan import Extractor

    loaded = Extractor.from_pretrained(model, device)
    return file_to_file(lambda texts: (review.to_dict() for review in loaded.extract_many(texts)))


def our_pipeline(args):
    from transformers import pipeline

    task = "token-classification"
    return file_to_file(pipeline(task, args.model, trust_remote_code=True, device=args.device))


def plain_classifier(folder):
    from transformers import AutoModelForTokenClassification

    from reviewspan.taggers.encoder import load_model

    encoder = load_model(Path(folder)).encoder
    model = AutoModelForTokenClassification.from_config(encoder.config)
    setattr(model, model.base_model_prefix, encoder)
    return model.eval()


def transformers_pipeline(args):
    from transformers import PreTrainedTokenizerFast, pipeline

    return file_to_file(
        pipeline(
            "token-classification",
            plain_classifier(args.model),
            tokenizer=PreTrainedTokenizerFast.from_pretrained(args.model),
            aggregation_strategy="simple",
            device=args.device,
        )
    )


def sorted_batches(folder, size, logits_of):
    import numpy as np

    from reviewspan.taggers.folders import read_tokenizer

    tokenizer = read_tokenizer(Path(folder))
    tokenizer.enable_truncation(512)

    def find(texts):
        rows = sorted((encoding.ids for encoding in tokenizer.encode_batch(texts)), key=len)
        for first in range(0, len(rows), size):
            batch = rows[first : first + size]
            ids = np.array([row + [-1] * (len(batch[-1]) - len(row)) for row in batch])
            yield from logits_of(ids.clip(0), 1 * (ids >= 0)).argmax(-1).tolist()

    return file_to_file(find)


def torch_peer(args):
    import torch

    from reviewspan.modeling.network import has_bf16

    dtype = torch.bfloat16 if has_bf16(torch.device(args.device)) else torch.float32
    model = plain_classifier(args.model).to(args.device, dtype)
    torch.backends.cuda.enable_cudnn_sdp(False)  # it builds a kernel for each shape

    @torch.inference_mode()
    def logits_of(*inputs):
        return model(*(torch.from_numpy(array).to(args.device) for array in inputs)).logits

    return sorted_batches(args.model, PEER_BATCH if args.device == "cpu" else 256, logits_of)


def write_int8_peer(args):
    import torch

    from reviewspan.taggers.onnx import runtime

    runtime()
    from onnxruntime.quantization import quantize_dynamic

    inputs = {name: torch.ones(3, 5, dtype=torch.long) for name in ("input_ids", "attention_mask")}
    axes = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
    shapes = dict.fromkeys(inputs, axes)
    traced = torch.onnx.export(plain_classifier(args.model), kwargs=inputs, dynamic_shapes=shapes)
    graph = traced.model_proto
    del graph.graph.value_info[:]  # the quantiser infers the shapes again
    quantize_dynamic(graph, args.int8_peer)


def int8_peer(args):
    from reviewspan.taggers.onnx import runtime
    from reviewspan.taggers.threads import own_cores

    options = runtime().SessionOptions()
    options.intra_op_num_threads = own_cores()
    session = runtime().InferenceSession(args.int8_peer, options)
    return sorted_batches(
        args.model,
        PEER_BATCH,
        lambda ids, mask: session.run(None, {"input_ids": ids, "attention_mask": mask})[0],
    )


OURS = {
    "student, command": lambda args: command(args.student, "cpu"),
    "student, `Extractor`": lambda args: extractor(args.student, "cpu"),
    "export, command": lambda args: command(args.export, "cpu"),
    "export, `Extractor`": lambda args: extractor(args.export, "cpu"),
    "no export, command": lambda args: command(args.model, args.device),
    "no export, `Extractor`": lambda args: extractor(args.model, args.device),
    "no export, our pipeline": our_pipeline,
}
PEERS = {
    "peer: ONNX Runtime, dynamic int8": int8_peer,
    "peer: PyTorch, sorted batches": torch_peer,
    "peer: transformers' pipeline": transformers_pipeline,
}

import copy
import itertools

import pytest
import tiny
import torch
from torchcrf import CRF

from reviewspan.modeling import AuxiliaryLabelCollator, BertCrfForTokenClassification, make_examples
from reviewspan.modeling.crf import by_halving
from reviewspan.modeling.dropout import drop
from reviewspan.modeling.labels import IGNORED
from reviewspan.modeling.packing import PACKABLE
from reviewspan.modeling.record import Review, Term
from reviewspan.modeling.settings import HEADS
from reviewspan.training.encoder.embedding_rows import training_only_rows

PAIRS = {
    "aspect_labels": ["ASPECT"],
    "opinion_labels": ["OPINION"],
    "polarities": ["positive", "negative"],
    "implicit_aspects": True,
}


def make(model_type="bert", **settings):
    tokenizer = tiny.make_tokenizer()
    encoder = tiny.make_encoder(tokenizer, model_type)
    model = BertCrfForTokenClassification.from_encoder(encoder, tokenizer, **settings).eval()

    def batch(reviews):
        examples = make_examples(reviews, tokenizer, model.config)
        return AuxiliaryLabelCollator(model.config)(examples)

    return model, batch


def test_the_papers_examples_get_its_auxiliary_labels():
    model, batch = make(term_labels=["ASPECT", "SENTIMENT"])
    terms = (Term(0, 9, "tempatnya", "ASPECT"), Term(10, 20, "oke banget", "SENTIMENT"))
    [labels] = batch([Review("1", "tempatnya oke banget utk", terms)])["labels"].tolist()
    assert [model.config.id2label[label] for label in labels] == [
        "A",
        *["B-ASPECT", "X-ASPECT"],  # tempat ##nya
        *["B-SENTIMENT", "X-SENTIMENT"],  # ok ##e
        *["I-SENTIMENT", *["X-SENTIMENT"] * 5],  # b ##a ##n ##g ##e ##t
        *["O", "Y"],  # ut ##k
        "Z",
    ]


@pytest.mark.parametrize("head", ["auxiliary", "first-subword"])
def test_loss_equals_enumeration_over_the_kept_positions(head):
    model, batch = make(head=head, term_labels=["ASPECT"])
    for weights in model.crf.parameters():
        torch.nn.init.normal_(weights)
    text = "pool ok" if head == "auxiliary" else "pool cold breakfast ok"
    inputs = batch([Review("1", text, (Term(0, 4, "pool", "ASPECT"),))])
    with torch.no_grad():
        output = model(**inputs)
        kept = inputs["labels"][0] != IGNORED
        emissions, gold, crf = output.logits[0, kept], inputs["labels"][0, kept], model.crf
        paths = torch.tensor([*itertools.product(range(crf.num_tags), repeat=len(gold))])
        scores = emissions[torch.arange(len(gold)), paths].sum(1)
        scores += crf.transitions[paths[:, :-1], paths[:, 1:]].sum(1)
        scores += crf.start_transitions[paths[:, 0]] + crf.end_transitions[paths[:, -1]]
    expected = scores.logsumexp(0) - scores[(paths == gold).all(1)]
    assert output.loss.item() == pytest.approx(expected.item(), rel=1e-5)


@pytest.mark.parametrize("length", [2, 7, 128])
def test_halving_gives_pytorch_crfs_loss_and_gradients(length):
    torch.manual_seed(length)
    crf = CRF(5, batch_first=True)
    for weights in crf.parameters():
        torch.nn.init.normal_(weights, std=3)
    emissions = (10 * torch.randn(6, length, 5)).requires_grad_()
    tags = torch.randint(5, (6, length))
    mask = torch.arange(length) < torch.randint(1, length + 1, (6, 1))
    losses = [by_halving(crf, emissions, tags, mask), -crf(emissions, tags, mask, "none")]
    torch.testing.assert_close(*losses, rtol=1e-4, atol=1e-3)
    gradients = [torch.autograd.grad(loss.sum(), [emissions, *crf.parameters()]) for loss in losses]
    torch.testing.assert_close(*gradients, rtol=1e-2, atol=1e-2)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("head", HEADS)
def test_a_gpu_gives_the_cpus_loss_and_gradients(head):
    model, batch = make(head=head, **PAIRS)
    inputs = batch(tiny.REVIEWS)
    inputs["labels"][1] = IGNORED
    results = []
    for device in ("cpu", "cuda"):
        loss = model.to(device)(**{key: rows.to(device) for key, rows in inputs.items()}).loss
        results.append([t.cpu() for t in (loss, *torch.autograd.grad(loss, model.parameters()))])
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("head", HEADS)
def test_each_review_scores_in_a_batch_as_it_does_alone(head):
    model, batch = make(head=head, **PAIRS)
    with torch.no_grad():
        alone = [model(**batch([review])).loss.item() for review in tiny.REVIEWS]
        together = model(**batch(tiny.REVIEWS)).loss.item()
    assert together == pytest.approx(sum(alone) / len(alone), rel=1e-5)


@pytest.mark.parametrize("model_type", [*sorted(PACKABLE), "deberta-v2", "modernbert", "mpnet"])
def test_the_tuned_path_gives_the_plain_loss_and_gradients(model_type):
    model, batch = make(model_type)
    long = tiny.review("ok " * 50 + "nice pool", [("pool", "nice", "positive")])
    inputs = batch([*tiny.REVIEWS, long])
    mask = inputs["attention_mask"]

    plain = copy.deepcopy(model)
    padded = inputs["input_ids"].masked_fill(~mask, 1)
    states = plain.encoder(input_ids=padded, attention_mask=mask.long()).last_hidden_state
    tags = inputs["labels"].clamp(min=0)
    plain_loss = -plain.crf(plain.classifier(states), tags, mask, reduction="mean")
    plain_loss.backward()

    table = plain.get_input_embeddings().weight
    with training_only_rows(model, inputs["input_ids"][mask].tolist()):
        loss = model(**inputs).loss
        loss.backward()
        part = model.get_input_embeddings()
        assert len(part.rows) < len(table) / 2
        gradients = {name: weights.grad for name, weights in model.named_parameters()}
    torch.testing.assert_close(loss, plain_loss)
    for name, weights in plain.named_parameters():
        if weights is table:
            found = torch.zeros_like(table).index_put((part.used,), part.rows.grad)
        else:
            found = gradients[name]
        torch.testing.assert_close(found, weights.grad, rtol=1e-3, atol=1e-5)
    assert torch.equal(model.get_input_embeddings().weight, table)


def test_attention_with_dropout_is_the_same_attention():
    model, batch = make()
    expected = model(**batch(tiny.REVIEWS)).loss
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 1e-12
    torch.testing.assert_close(model.train()(**batch(tiny.REVIEWS)).loss, expected)


def test_dropout_has_its_rate_keeps_the_mean_and_follows_the_seed():
    torch.manual_seed(1)
    first, second = drop(torch.ones(200_001), 0.1), drop(torch.ones(200_001), 0.1)
    torch.manual_seed(1)
    assert torch.equal(drop(torch.ones(200_001), 0.1), first) and not torch.equal(first, second)
    assert (first == 0).float().mean().item() == pytest.approx(0.1, abs=0.003)
    assert first.mean().item() == pytest.approx(1, abs=0.004)


def test_reviews_without_annotated_pairs_train_the_terms_only():
    model, batch = make(**PAIRS)
    linked = tiny.REVIEWS[0]
    inputs = batch([Review("1", linked.text, linked.terms)])
    loss = model(**inputs).loss
    loss.backward()
    assert loss == model(inputs["input_ids"], labels=inputs["labels"]).loss
    assert loss < model(**batch([linked])).loss
    # Zero, not absent: across processes, every weight must report a gradient.
    assert all(not weights.grad.any() for weights in model.pair_head.parameters())


def test_new_weights_are_small_and_follow_the_seed_and_the_encoder_is_kept(tiny_encoder):
    models = []
    for _ in range(2):
        torch.manual_seed(3)
        tokenizer = tiny.make_tokenizer()
        models.append(BertCrfForTokenClassification.from_encoder(str(tiny_encoder), tokenizer))
    first, second = (model.crf.transitions for model in models)
    assert torch.equal(first, second) and 0 < first.abs().max() <= 0.1
    original = tiny.make_encoder(tokenizer).state_dict()
    torch.testing.assert_close(models[0].encoder.state_dict(), original, rtol=0, atol=0)


@pytest.mark.parametrize("model_type", ["roberta", "deberta-v2", "modernbert"])
def test_a_saved_model_loads_whole(model_type, tmp_path):
    model, batch = make(model_type, **PAIRS)
    model.save_pretrained(tmp_path)
    loaded = BertCrfForTokenClassification.from_pretrained(tmp_path)
    assert loaded(**batch(tiny.REVIEWS)).loss == model(**batch(tiny.REVIEWS)).loss


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_the_crf_works_in_fp32_on_half_precision_emissions(dtype):
    model, _ = make()
    generator = torch.Generator().manual_seed(0)
    size = model.config.num_labels
    emissions = (200 + torch.randn(1, 500, size, generator=generator)).to(dtype).requires_grad_()
    labels = torch.randint(size, (1, 500), generator=generator)
    with torch.autocast("cpu", torch.bfloat16):
        loss = model.tag_loss(emissions, labels)
    loss.backward()
    exact = CRF(size, batch_first=True).double()
    exact.load_state_dict(model.crf.state_dict())
    assert loss.item() == pytest.approx(
        -exact(emissions.double(), labels, labels >= 0).item(), rel=1e-3
    )
    assert emissions.grad.isfinite().all()

"""Two baselines for `tinyrel predict`, fitted on the same labels and scored by `tinyrel evaluate`.

python -m benchmarks.baselines {setfit,markers} --support FILE --queries FILE --out FILE

setfit    SetFit (Tunstall et al., 2022), on sentences whose mentions are marked in the text.
          It needs `pip install setfit`, best in a virtual environment of its own.
markers   BERT-base fine-tuned with entity markers, classifying the states of the two opening
          markers (Soares et al., 2019).

Both read a same-type pair in text order, with each direction as a class of its own, and choose
among the classes that the query's group has in the support set. Loading a model is not timed.
"""

import argparse
import math
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from tinyrel.io.writing import refuse_overwrite, write_json_lines
from tinyrel.models.common.traits import is_chinese
from tinyrel.schema import REJECT, is_na, load_schema
from tinyrel.sources import load_source

MAX_TOKENS = 512


def group_of(instance):
    return instance.group or (instance.head.type, instance.tail.type)


def is_read_turned(instance):
    """Types tell head from tail. Where they are equal, the first mention is read as the head."""
    head, tail = instance.head, instance.tail
    return head.type == tail.type and (tail.start, tail.end) < (head.start, head.end)


def as_read(instance):
    return instance.turned() if is_read_turned(instance) else instance


def class_of(example, schema):
    """The example's label, and whether it points from the second mention to the first."""
    label = schema.label(example.group, example.label) if schema else None
    is_directed = label.directed if label else not is_na(example.label)
    return example.label, is_directed and example.label != REJECT and is_read_turned(example)


def marked(instance, marks):
    """The text with `marks` before and after the head, then before and after the tail."""
    head, tail = instance.head, instance.tail
    # Where one mention ends and the other starts, the closing mark comes first.
    edges = [(head.start, 1, marks[0]), (head.end, 0, marks[1])]
    edges += [(tail.start, 1, marks[2]), (tail.end, 0, marks[3])]
    text = instance.text
    for at, _, mark in sorted(edges, reverse=True):
        text = text[:at] + mark + text[at:]
    return text


class SetFit:
    """Contrastive tuning of a sentence encoder, then logistic regression: the package's recipe."""

    english = "sentence-transformers/all-MiniLM-L6-v2"
    chinese = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    # The body knows these characters already, which new special tokens would not be.
    marks = ("[ ", " ]", "< ", " >")

    def __init__(self, name, class_count, arguments):
        from setfit import SetFitModel

        self.arguments = arguments
        self.model = SetFitModel.from_pretrained(name, device=arguments.device)
        self.model.model_body.max_seq_length = MAX_TOKENS

    def fit(self, texts, targets, allowed):
        from datasets import Dataset
        from setfit import Trainer, TrainingArguments

        with tempfile.TemporaryDirectory() as scratch:
            settings = TrainingArguments(
                output_dir=scratch,
                batch_size=self.arguments.batch_size or 16,
                num_epochs=self.arguments.epochs or 1,
                num_iterations=self.arguments.iterations,
                max_steps=self.arguments.steps or -1,
                body_learning_rate=self.arguments.learning_rate or 2e-5,
                seed=self.arguments.seed,
                save_strategy="no",
                report_to="none",
                show_progress_bar=False,
            )
            examples = Dataset.from_dict({"text": texts, "label": targets})
            Trainer(model=self.model, args=settings, train_dataset=examples).train()

    def logits(self, texts):
        return np.log(self.model.predict_proba(texts, as_numpy=True, show_progress_bar=False))


class Markers(torch.nn.Module):
    english = "google-bert/bert-base-uncased"
    chinese = "google-bert/bert-base-chinese"
    marks = ("[E1]", "[/E1]", "[E2]", "[/E2]")

    def __init__(self, name, class_count, arguments):
        from transformers import AutoModel, AutoTokenizer

        super().__init__()
        self.arguments = arguments
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.tokenizer.add_tokens(list(self.marks), special_tokens=True)
        self.openings = torch.tensor(self.tokenizer.convert_tokens_to_ids(list(self.marks[::2])))
        self.body = AutoModel.from_pretrained(name, dtype=torch.float32)
        # Started at the mean of all embeddings, the four markers would be almost equal.
        self.body.resize_token_embeddings(len(self.tokenizer), mean_resizing=False)
        self.head = torch.nn.Sequential(
            torch.nn.Dropout(0.1), torch.nn.Linear(2 * self.body.config.hidden_size, class_count)
        )
        self.to(arguments.device)

    def forward(self, texts):
        batch = self.tokenizer(
            texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        )
        # [B, 2]. A marker that was cut off gets place 0, and so the state of CLS.
        places = (batch["input_ids"][:, :, None] == self.openings).int().argmax(1)
        states = self.body(**batch.to(self.arguments.device)).last_hidden_state
        return self.head(states[torch.arange(len(texts))[:, None], places].flatten(1)).cpu()

    def fit(self, texts, targets, allowed):
        from transformers import get_linear_schedule_with_warmup

        size = self.arguments.batch_size or 8
        steps = self.arguments.steps or (self.arguments.epochs or 10) * math.ceil(len(texts) / size)
        rate = self.arguments.learning_rate or 3e-5
        optimizer = torch.optim.AdamW(self.parameters(), rate, fused=True)
        schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
        targets, allowed = torch.tensor(targets), torch.from_numpy(allowed)
        batches = []
        while len(batches) < steps:
            batches += torch.randperm(len(texts)).split(size)
        self.train()
        for rows in batches[:steps]:
            logits = self([texts[row] for row in rows]).masked_fill(~allowed[rows], -math.inf)
            torch.nn.functional.cross_entropy(logits, targets[rows]).backward()
            torch.nn.utils.clip_grad_norm_(self.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()

    @torch.inference_mode()
    def logits(self, texts):
        self.eval()
        # Texts of like length share a batch, so that little time goes on padding.
        order = torch.tensor([len(text) for text in texts]).argsort()
        parts = [self([texts[row] for row in rows]) for rows in order.split(32)]
        return torch.cat(parts)[order.argsort()].numpy()


def prediction(query, classes, logits, allowed):
    """A row as `tinyrel predict` writes it. A label's score is that of its likelier direction."""
    if not allowed.any():
        return replace(query, label=None).to_dict()
    chances = torch.from_numpy(np.where(allowed, logits, -np.inf)).softmax(0).numpy()
    scores = {classes[n][0]: float(chances[n]) for n in chances.argsort() if allowed[n]}
    label, is_reversed = classes[chances.argmax()]
    answer = replace(query.turned() if is_reversed else query, label=label)
    return answer.to_dict() | {"scores": scores}


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("baseline", choices=["setfit", "markers"])
    parser.add_argument("--support", required=True)
    parser.add_argument("--queries", required=True)
    parser.add_argument("--out", required=True, type=Path)
    parser.add_argument("--schema", help="says which labels are symmetric or NA")
    parser.add_argument("--model", help="by default one for the support set's language")
    parser.add_argument("--epochs", type=int, help="default: setfit 1, markers 10")
    parser.add_argument("--steps", type=int, help="updates in all, in place of --epochs")
    parser.add_argument(
        "--iterations", type=int, default=20, help="setfit: like and unlike pairs for each example"
    )
    parser.add_argument("--batch-size", type=int, help="default: setfit 16, markers 8")
    parser.add_argument("--learning-rate", type=float, help="default: setfit 2e-5, markers 3e-5")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    refuse_overwrite(arguments.out, [arguments.support, arguments.queries, arguments.schema])
    schema = load_schema(arguments.schema) if arguments.schema else None
    source = load_source(arguments.support, schema=schema)
    source.require_labels()
    support = source.instances
    queries = [as_read(query) for query in load_source(arguments.queries, schema=schema).instances]

    true_classes = [class_of(example, source.schema) for example in support]
    classes = sorted(set(true_classes))
    targets = [classes.index(true_class) for true_class in true_classes]
    allowed = defaultdict(lambda: np.zeros(len(classes), bool))
    for example, target in zip(support, targets, strict=True):
        allowed[group_of(example)][target] = True

    torch.manual_seed(arguments.seed)
    kind = SetFit if arguments.baseline == "setfit" else Markers
    name = arguments.model or (kind.chinese if is_chinese(support) else kind.english)
    model = kind(name, len(classes), arguments)

    start = time.perf_counter()
    model.fit(
        [marked(as_read(example), kind.marks) for example in support],
        targets,
        np.stack([allowed[group_of(example)] for example in support]),
    )
    fitted = time.perf_counter()
    logits = model.logits([marked(query, kind.marks) for query in queries])
    predicted = time.perf_counter()

    write_json_lines(
        arguments.out,
        (
            prediction(query, classes, row, allowed[group_of(query)])
            for query, row in zip(queries, logits, strict=True)
        ),
    )
    print(
        f"{arguments.baseline} on {name}: fitted {len(support):,} labels in {fitted - start:.1f} s,"
        f" predicted {len(queries):,} queries in {predicted - fitted:.1f} s"
    )


if __name__ == "__main__":
    main()

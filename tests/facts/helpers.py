def predicted(text, head, tail, label="acquired", confidence=0.9, **fields):
    """A row as `predict` writes it. A mention is a name's first occurrence, or (start, end)."""

    def span(mention):
        if isinstance(mention, str):
            return {"start": text.index(mention), "end": text.index(mention) + len(mention)}
        return {"start": mention[0], "end": mention[1]}

    scores = {} if confidence is None else {"scores": {label or "acquired": confidence}}
    return {"text": text, "head": span(head), "tail": span(tail), "label": label} | scores | fields


def event(text, trigger, label, confidence=0.9):
    start = text.index(trigger)
    span = {"start": start, "end": start + len(trigger)}
    return {"text": text, "trigger": span, "label": label, "confidence": confidence}


def triples(facts):
    return [(fact.head, fact.relation, fact.tail) for fact in facts]

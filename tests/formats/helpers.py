def shown(instance):
    return (instance.text, *((s.start, s.text) for s in instance.spans.values()), instance.label)


def reasons(notes):
    return {note.partition(" (first at")[0]: count for note, count in notes.items()}

"""Step 1: uploading text and dictionaries."""

from collections.abc import Iterable
from functools import partial
from typing import Literal

import streamlit as st

from tinyrel.annotate_app.lead.parts import alert, confirm, first_rows, show
from tinyrel.annotate_app.owner.visit import Visit
from tinyrel.project import Project, add_uploads, list_uploads, remove_upload, uploads
from tinyrel.project.uploads import SUFFIXES, Added, UploadKind, text_size

_REFUSALS_SHOWN = 5


def show_text(visit: Visit) -> None:
    t = visit.t
    adding, listing = st.columns(2, gap="large")
    with adding:
        show("heading", title=t("add_text"), hint=t("add_text_hint"))
        files, folder = st.columns(2)
        with files:
            show_uploader(visit, "text", t("choose_files"))
        with folder:
            show_uploader(visit, "text", t("choose_folder"), many="directory")
        st.text_area(t("paste"), key="pasted", height=96)
        st.button(t("add_pasted"), on_click=visit.callback(partial(_add_pasted, t("pasted_name"))))
        show("heading", title=t("add_dictionaries"), hint=t("add_dictionaries_hint"))
        show_uploader(visit, "dictionary", t("choose_dictionaries"))
        limits = {
            "file": uploads.MAX_FILE_MEGABYTES,
            "project": uploads.MAX_PROJECT_MEGABYTES,
            "files": uploads.MAX_FILES,
        }
        show("hint", text=t("limits", **limits))
    with listing:
        _show_uploads(visit)


def show_uploader(
    visit: Visit, kind: UploadKind, label: str, many: Literal[True, "directory"] = True
) -> None:
    """Stores files as soon as they arrive. A new key then empties the widget."""
    name = f"upload-{kind}-{many}"
    turn = st.session_state.get(name, 0)
    key = f"{name}-{turn}"

    def add(project: Project) -> None:
        # A new widget reports its empty list as a change.
        if files := sorted(st.session_state[key] or (), key=lambda file: file.name):
            st.session_state[name] = turn + 1
            _add(project, ((file.name, file.getvalue()) for file in files), kind)

    st.file_uploader(
        label,
        # A folder's pictures are passed over. A file that was picked by itself gets a reason.
        type=SUFFIXES[kind] if many == "directory" else None,
        accept_multiple_files=many,
        key=key,
        on_change=visit.callback(add),
    )


def show_added(visit: Visit) -> None:
    """What became of the last upload, if there is more to say than the list shows."""
    added: Added = st.session_state.get("added") or Added()
    if added.known:
        confirm(visit.t("files_known", n=added.known))
    if added.passed_over:
        alert(visit.t("files_passed_over", n=added.passed_over))
    if added.refused:
        lines = list(map(visit.in_words, added.refused[:_REFUSALS_SHOWN]))
        alert("\n".join([visit.t("files_refused", n=len(added.refused)), *lines]))


def _add(project: Project, files: Iterable[tuple[str, bytes]], kind: UploadKind) -> None:
    st.session_state["added"] = add_uploads(project, files, kind)


def _add_pasted(name: str, project: Project) -> None:
    _add(project, [(name, st.session_state["pasted"].encode(errors="replace"))], "text")
    st.session_state["pasted"] = ""


def _show_uploads(visit: Visit) -> None:
    project, t = visit.project, visit.t
    size = text_size(project)
    summary = t("text_size", **size._asdict())
    show("heading", title=t("your_text"), hint=summary if size.files else t("no_text_yet"))
    show_added(visit)
    visit.show_failure("read")
    texts = list_uploads(project, "text")[::-1]
    texts.sort(key=lambda upload: not upload.problem)
    with st.container(gap="xsmall"):
        for upload in first_rows("uploads", list_uploads(project, "dictionary") + texts, t):
            row = st.container(
                horizontal=True, vertical_alignment="center", key=f"row-upload-{upload.number}"
            )
            with row:
                problem = upload.problem and visit.about_file(upload.name, upload.problem)
                show("owner/upload", t=t, upload=upload, problem=problem)
                remove = visit.callback(partial(remove_upload, number=upload.number))
                st.button(t("remove"), type="tertiary", on_click=remove, key=f"x-{upload.number}")

"""A small dialog that stays open until what was typed is accepted."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from nicegui import ui

from npckit.core.errors import NpckitError
from npckit.studio.frame.widgets import problem


def ask(
    title: str,
    label: str,
    accept: Callable[..., Any],
    *,
    value: str = "",
    hint: str = "",
    words: Sequence[str] = (),
    choice: tuple[str, list[str] | dict[str, str], str | None] | None = None,
    verb: str = "OK",
) -> None:
    """Call `accept(text)`, which may be async, or raise to refuse.

    `words` complete the text. `choice` is the label, options and value of a second argument.
    """

    async def submit() -> None:
        if not (confirm.enabled and dialog.value):  # Enter, pressed twice
            return
        confirm.disable()
        try:
            result = accept((field.value or "").strip(), *([select.value] if choice else []))
            if inspect.isawaitable(result):
                await result
        except NpckitError as error:
            refusal.clear()
            with refusal:
                problem(NpckitError(error.cause, hint=error.hint))
        else:
            dialog.close()
        finally:
            confirm.enable()

    # Outside the form that asked, which is built anew on each edit.
    with (
        ui.context.client.content,
        ui.dialog(value=True) as dialog,
        ui.card().classes("w-96 gap-2"),
    ):
        ui.label(title).classes("text-base font-medium")
        field = ui.input(label, value=value, autocomplete=list(words)).classes("w-full")
        field.props("autofocus spellcheck=false").on("keydown.enter", submit)
        if hint:
            ui.label(hint).classes("soft text-xs")
        if choice:
            select = ui.select(choice[1], label=choice[0], value=choice[2]).classes("w-full")
        refusal = ui.element().classes("w-full")
        with ui.row().classes("self-end"):
            ui.button("Cancel", on_click=dialog.close, color=None).props("flat")
            confirm = ui.button(verb, on_click=submit)
    dialog.props("transition-duration=0").on("hide", dialog.delete)

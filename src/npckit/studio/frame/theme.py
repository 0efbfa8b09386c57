"""The colours, and the defaults that make Quasar's controls dense and calm."""

from pathlib import Path

from nicegui import app, ui

# Each is also a CSS variable: `var(--accent)`.
COLOURS = {
    "ground": "#14171c",
    "panel": "#1b1f26",
    "raised": "#252a33",
    "rule": "#303641",
    "ink": "#dde2ea",
    "soft": "#939cab",
    "accent": "#6aa9f4",
    "pass": "#5cc98d",
    "warn": "#e8b455",
    "fail": "#f27a72",
}

ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">'
    f'<rect width="32" height="32" rx="7" fill="{COLOURS["raised"]}"/>'
    f'<g fill="none" stroke="{COLOURS["accent"]}" stroke-width="3" stroke-linecap="round">'
    '<circle cx="17" cy="7" r="1.5"/><path d="M16 13l-1 6-5 8M15 19l5 3v5M9 17l7-4 7 4"/></g></svg>'
)


def install_theme() -> None:
    """Give every page the look. Call it once, before the first is built."""
    app.colors(
        primary=COLOURS["accent"],
        secondary=COLOURS["soft"],
        accent=COLOURS["accent"],
        dark=COLOURS["raised"],
        dark_page=COLOURS["ground"],
        positive=COLOURS["pass"],
        negative=COLOURS["fail"],
        warning=COLOURS["warn"],
        info=COLOURS["accent"],
    )
    variables = "".join(f"--{name}:{colour};" for name, colour in COLOURS.items())
    sheet = Path(__file__).with_name("theme.css").read_text(encoding="utf-8")
    ui.add_head_html(f"<style>:root{{{variables}}}\n{sheet}</style>", shared=True)
    ui.button.default_props("no-caps unelevated dense")
    ui.toggle.default_props("no-caps unelevated dense")
    ui.tabs.default_props("no-caps dense")
    ui.select.default_props("dense outlined options-dense")
    ui.tooltip.default_props("delay=400")
    ui.card.default_props("flat")
    for control in (ui.input, ui.number, ui.textarea):
        control.default_props("dense outlined")
    for small in (ui.checkbox, ui.switch, ui.radio, ui.slider, ui.expansion):
        small.default_props("dense")

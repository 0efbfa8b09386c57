"""Takes the manual's pictures of Review and the playground: `python docs/make_studio_pictures.py`.

It needs what the studio's tests need. The playground shows its step time, so use an idle machine.
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from make_pictures import FOLDER, keyed_by_eye

import npckit
from npckit.samples import members

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.studio import browsing, running

FIELD = "document.querySelector('.playground-picture').field"


def review(scratch):
    """The townsperson's walk as keyed by eye, beside its repair, at the moment when it sinks."""
    sound = members()["townsperson"]
    (walk,) = keyed_by_eye(sound).clips
    clips = tuple(walk if clip.name == walk.name else clip for clip in sound.clips)
    npckit.save(replace(sound, clips=clips), scratch / "models" / "townsperson.glb")
    with running(scratch / "models") as studio, browsing(studio) as tab:
        page = tab.open("/review", who="townsperson.glb", clip="Walk")
        page.wait_for_selector(".review-clips .selected")
        for switch in ("Curves", "Before / after"):
            page.get_by_role("switch", name=switch).click()
        page.locator(".stage-label", has_text="After").wait_for()
        page.locator(".review-clip [data-gate=sink] .review-value").first.click()
        page.wait_for_selector(".stage-mark span")
        page.mouse.move(100, 600)  # away from every tooltip
        page.wait_for_timeout(3000)
        tab.screenshot(FOLDER / "studio-review.webp")


def playground(scratch):
    """The demo's cast, as the guards close on a target on the stairs."""
    assert npckit.demo(scratch / "demo").passed
    with running(scratch / "demo") as studio, browsing(studio) as tab:

        def send(**changes):
            answer = studio.request("POST", "/api/playground", changes, token=True)
            assert answer.status == 200, answer.body
            return answer.json()

        send(paused=True)
        page = tab.open("/playground")
        page.wait_for_selector("[data-drawn=true]")
        # Drawing in software takes every core, and would count towards the step.
        page.goto("about:blank")
        print("step:", send(target=[-4.8, 0.9], step=7)["step_ms"], "ms")
        page = tab.open("/playground")
        page.wait_for_selector("[data-drawn=true]")
        page.evaluate(
            f"""() => {{
                const {{ camera, controls }} = {FIELD}.stage;
                controls.dispatchEvent({{ type: "start" }});
                controls.target.set(-2.4, 0.4, -0.6);
                camera.position.set(-0.4, 8.4, 14.5);
                controls.update();
            }}"""
        )
        page.wait_for_timeout(3000)
        tab.screenshot(FOLDER / "studio-playground.webp")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for take in (review, playground):
            if take.__name__ in sys.argv[1:] or not sys.argv[1:]:
                take(Path(folder))

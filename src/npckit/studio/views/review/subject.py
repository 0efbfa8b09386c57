"""One revision of a member, and the comparisons that have been worked out for it."""

from dataclasses import dataclass
from functools import cached_property

from npckit.anatomy.infer import rig_of
from npckit.checks import check
from npckit.checks.results import CheckResult, Gate
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError
from npckit.pipeline.builds.stages import unfinished
from npckit.pipeline.recipes.reading import read_recipe
from npckit.pipeline.reviewing import Version, try_repair, verdict
from npckit.studio.workspace import Member, Workspace
from npckit.studio.workspace.saving import is_inside


@dataclass(frozen=True)
class Comparison:
    """Two versions of a clip under their `labels`, or one and the `reason` for no other."""

    versions: tuple[Version, ...]
    labels: tuple[str, str] = ("Before", "After")
    reason: str = ""
    refused: bool = False


class Subject:
    """Making one, and `compare`, are slow."""

    def __init__(self, workspace: Workspace, member: Member) -> None:
        self.member = member
        self.character: Character = workspace.character(member)
        self.result: CheckResult = workspace.checked(member)
        self.names = [clip.name for clip in self.character.clips]
        # Only beside a file of the user's own does a repaired copy have a place.
        self.loose = member.origin == "model" and is_inside(member.source, workspace.root)
        self.compared: dict[str, Comparison] = {}
        self._versions: dict[str, Version] = {}
        joints, pelvis = self.character.skeleton.names, rig_of(self.character).pelvis
        self.first_joint = joints[pelvis or 0] if joints else None

    @property
    def repairable(self) -> bool:
        return bool(self.character.meshes and self.names)

    @property
    def notes(self) -> list[Note]:
        """Warnings, then guesses, then remarks."""
        found = dict.fromkeys((*self.result.notes, *self.character.notes))
        return sorted(found, key=lambda note: ("warning", "guess", "info").index(note.level))

    def gates(self, clip: str | None) -> list[Gate]:
        """Those on `clip`. With None, all that belong to no clip in the list."""
        if clip is None:
            return [gate for gate in self.result.gates if gate.clip not in self.names]
        return [gate for gate in self.result.gates if gate.clip == clip]

    def version(self, name: str) -> Version:
        if name not in self._versions:
            self._versions[name] = Version.of(self.character, name, self.result)
        return self._versions[name]

    def first_clip(self) -> str | None:
        """The one that most needs a look: the worst, and among equals a walk."""
        kinds = {facts.name: facts.kind for facts in self.result.clips}

        def urgency(name: str) -> tuple[bool, bool, bool]:
            status = verdict(self.gates(name))
            return status == "fail", status == "warn", kinds.get(name) == "walk"

        return max(self.names, key=urgency, default=None)

    def compare(self, name: str) -> Comparison:
        """The clip without and with repair. It is kept in `compared`, unless a file is at fault."""
        own = self.version(name)
        try:
            self.compared[name] = self._compare(own)
        except NpckitError as error:
            return Comparison((own,), reason=str(error), refused=True)
        return self.compared[name]

    def _compare(self, own: Version) -> Comparison:
        clip = own.clip
        if clip.origin == "generated":
            return Comparison((own,), reason="This clip was generated, so it has no source take.")
        limits = {gate.id: gate.limit for gate in own.gates if gate.custom_limit and gate.limit}
        if self.member.origin == "recipe" and clip.origin == "edited":
            source = self._unfinished
            take = Version.of(source, clip.name, check(source, clips=[clip.name], limits=limits))
            if take.clip.edits != clip.edits:
                return Comparison((take, own), ("Source take", "Built"))
        trial = try_repair(self.character, clip.name, limits=limits)
        if trial.after:
            return Comparison((own, trial.after))
        reason = trial.reason
        if self.member.origin == "build" and clip.edits and not trial.refused:
            reason = "The build has repaired it. To see its source take, open the recipe."
        return Comparison((own,), reason=reason, refused=trial.refused)

    @cached_property
    def _unfinished(self) -> Character:
        assert self.member.recipe
        return unfinished(read_recipe(self.member.recipe))

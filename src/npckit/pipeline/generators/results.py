"""Using the results of jobs in a build, and refusing those that their receipts do not vouch for."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError
from npckit.core.skeleton import Skeleton
from npckit.pipeline.generators.jobs import Job, jobs_of
from npckit.pipeline.recipes.creature_keys import RigTable
from npckit.pipeline.recipes.reading import Recipe
from npckit.rigging.accept import accept
from npckit.rigging.fit import unrigged
from npckit.rigging.weights import auto_weights, prepare_for_weighting, resting_as_bound
from npckit.storage.files import read_bytes, sha256
from npckit.storage.receipts import Receipt, Stage, read_receipt, receipt_path


@dataclass
class Results:
    """The `receipts` of the results that have been vouched for so far, and `notes` on them."""

    recipe: Recipe
    receipts: dict[Path, Receipt] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    def require(self, *stages: Stage, body: Character | None = None) -> None:
        """Raise unless every job of `stages` has its result. Clips must be for `body`'s rig."""
        for job in jobs_of(self.recipe):
            if job.stage in stages:
                with self.recipe.document.at(*job.place):
                    receipt = _vouched(job, made_for(job, self.recipe, body))
                self.receipts[job.file] = receipt
                if changed := _changed(job, receipt):
                    message = (
                        f"{job.file.name} was made with another {' and '.join(changed)} than the "
                        f"recipe has now; {job.flag} makes it again"
                    )
                    self.notes.append(Note("outdated", message, where=job.name))


def made_for(job: Job, recipe: Recipe, body: Character | None) -> dict[str, str]:
    """The hash of what the result of `job` must fit, by its name in a receipt."""
    if job.stage == "rig":
        return {"mesh_sha256": sha256(read_bytes(recipe.document.path("model", "file")))}
    return {"rig_sha256": rig_hash(body.skeleton)} if job.stage == "clip" and body else {}


def rig_hash(skeleton: Skeleton) -> str:
    """Of the joints' names, parents and rest pose, rounded so that machines agree on it."""
    rest = np.round(skeleton.rest_matrices[:, :3] * 1e4).astype(np.int64)
    return sha256(json.dumps([skeleton.names, skeleton.parents.tolist(), rest.tolist()]).encode())


def mesh_to_rig(model: Character, keys: RigTable) -> Character:
    """What a job for a rig is given: `model` accepted, without any rig of its own."""
    return accept(unrigged(resting_as_bound(model) or model), main_island=keys.main_island)


def as_twin(result: Character) -> Character:
    """The `result` of a job for a rig, weighted here if it came with only a skeleton."""
    if any(mesh.joints is not None for mesh in result.meshes):
        return result
    return auto_weights(prepare_for_weighting(result))


def _vouched(job: Job, wanted: dict[str, str]) -> Receipt:
    name, again = job.file.name, f"{job.flag} runs its job"
    if not job.file.is_file():
        raise NpckitError(f"{name} has not been generated yet", hint=again)
    if not receipt_path(job.file).is_file():
        raise NpckitError(
            f"{name} has no receipt", hint=f"{again}; to use the file as it is, remove the job"
        )
    receipt = read_receipt(job.file)
    if receipt.output_sha256 != sha256(read_bytes(job.file)):
        raise NpckitError(
            f"{name} is not the file that its receipt describes",
            hint=f"{again}; to keep a file that you edited, remove the job",
        )
    if any(getattr(receipt, key) != digest for key, digest in wanted.items()):
        other = "mesh" if job.stage == "rig" else "rig"
        raise NpckitError(f"{name} was generated for another {other}", hint=f"{again} again")
    return receipt


def _changed(job: Job, receipt: Receipt) -> list[str]:
    same = {
        "generator": receipt.backend == job.keys.generator,
        "prompt": receipt.prompt == job.keys.prompt,
        "seed": receipt.seed == job.keys.seed,
        "image": receipt.image_sha256 == (job.image and sha256(read_bytes(job.image))),
    }
    return [key for key, alike in same.items() if not alike]

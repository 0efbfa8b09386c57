"""One model's share of a run: all that a worker is sent, does and sends back."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.reactions.media import Media
from npckit.reactions.store import Receipt, Store
from npckit.reactions.table import LIBRARY, TABLE, Model
from npckit.storage.files import sha256
from npckit.storage.text import code_page_guesses

CRASHED, NOT_WRITTEN = "crashed", "not_written"  # no fault of the model's, so tried again next run


@dataclass(frozen=True, slots=True)
class Job:
    """`media` and `output` are absolute. `run` tells a worker that outlives a run of the next."""

    run: str
    media: str
    output: str
    prefixes: tuple[str, ...]
    model: str
    mesh: str


def work(job: Job) -> tuple[Model, list[str]]:
    """Write the model's files, or remove them if it is refused. Returns warnings too."""
    # Here, so that the process which only hands out work never loads NumPy.
    from npckit.reactions.outputs import make_files
    from npckit.reactions.sources import RefusalError, Sources

    media = _media(job.media, job.run)
    sources = Sources(media, job.mesh)
    try:
        with code_page_guesses() as guesses:
            files = make_files(sources, job.model, job.prefixes)
        library = f"{job.model}/{LIBRARY}" if LIBRARY in files else None
        result = Model(model=job.model, table=f"{job.model}/{TABLE}", library=library)
    except RefusalError as refusal:
        files, result = {}, Model(model=job.model, reason=refusal.reason, message=str(refusal))
    receipt = Receipt(
        mesh=job.mesh,
        prefixes=job.prefixes,
        lookups=sources.lookups,
        outputs={name: sha256(data) for name, data in files.items()},
        result=result,
    )
    warnings = [f"{job.model}: {guess}" for guess in guesses]
    try:
        return result, [*warnings, *Store(Path(job.output)).keep(receipt, files)]
    except NpckitError as error:
        return Model(model=job.model, reason=NOT_WRITTEN, message=str(error)), []


@lru_cache(maxsize=1)
def _media(folder: str, run: str) -> Media:
    return Media(folder)

"""The keys of a recipe that name outside generators and their jobs."""

from pydantic import Field

from npckit.pipeline.recipes.values import Text
from npckit.storage.schema import Table


class GeneratorTable(Table):
    """A program that makes meshes, rigs or clips."""

    command: list[str] = Field(min_length=1)
    """The program and its arguments, such as ["python", "{here}/walk.py", "{output}"]."""
    device: Text = "cuda"
    """What the program is told to run on, unless --device says otherwise."""
    timeout: float = Field(1800, gt=0, le=604800)
    """Seconds after which a job is ended."""


class JobTable(Table):
    """How an outside generator makes the file, such as { generator = "motion", prompt = "..." }."""

    generator: Text
    """The name of one of the recipe's [generators]."""
    prompt: str = ""
    """The text that it is given."""
    seed: int = Field(0, ge=0)
    """The whole number that it is given for its random choices."""
    image: Text | None = None
    """The path of a picture that it is given."""

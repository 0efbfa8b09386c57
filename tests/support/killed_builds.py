"""`python killed_builds.py RECIPE OUT SCRATCH` builds into copies of OUT, and kills each build.

The build into SCRATCH/n gets SIGKILL just before its nth change to the file system. The last copy
is the first whose build was left to finish. Forking spares each child the start-up.
"""

import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

from npckit.pipeline.builds.batch import build

CHANGES = ("os.rename", "os.remove", "os.mkdir", "os.rmdir")


def die_at(step, folder):
    steps = itertools.count()

    def hook(event, arguments):
        changes = event in CHANGES or (event == "open" and arguments[2] & os.O_CREAT)
        if changes and str(arguments[0]).startswith(str(folder)) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


def main(recipe, output, scratch):
    build(recipe, scratch.with_name("warm"))
    for step in itertools.count():
        folder = shutil.copytree(output, scratch / str(step))
        if not (child := os.fork()):
            die_at(step, folder)
            os._exit(0 if build(recipe, folder).passed else 1)
        if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
            sys.exit(code)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

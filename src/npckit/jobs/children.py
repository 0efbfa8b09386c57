"""Starting another Python that imports what this one does, to talk to through pipes.

Not multiprocessing: that runs the user's script again, and its workers may have no children.
"""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path


def start_server(
    module: str,
    *arguments: str,
    env: Mapping[str, str],
    stderr: int | None = None,
    start_new_session: bool = False,
) -> subprocess.Popen[bytes]:
    """A process that runs `serve()` of `module`. The options, and its `OSError`, are `Popen`'s."""
    search = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    return subprocess.Popen(
        # With -P, no file in the current folder can pass for a module.
        [sys.executable, "-P", "-c", f"from {module} import serve; serve()", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env={**env, "PYTHONPATH": search},
        start_new_session=start_new_session,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )

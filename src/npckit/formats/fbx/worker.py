"""The child process: reads one pickled request from standard input and writes one answer."""

import faulthandler
import gc
import os
import pickle
import sys
from contextlib import suppress

import numpy as np

from npckit.core.errors import NpckitError
from npckit.formats.fbx.nodes import read_scene
from npckit.formats.fbx.read import AGAIN, ANSWER, Found


def main() -> None:
    data, units, seconds = pickle.load(sys.stdin.buffer)
    # The parent ends a hang, unless it was itself killed.
    faulthandler.dump_traceback_later(seconds + 5, exit=True)
    if sys.platform == "linux":
        import resource

        # A damaged count must not take the machine's memory.
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, ((1 << 30) + 200 * len(data),) * 2)
    gc.disable()
    np.seterr(all="ignore")
    answer: Found | NpckitError
    try:
        answer = read_scene(data, units)
    except NpckitError as error:
        answer = error
    except MemoryError:
        answer = NpckitError("it claims more data than a file of its size can hold", hint=AGAIN)
    sys.stdout.buffer.write(ANSWER + pickle.dumps(answer))
    sys.stdout.buffer.flush()
    # The binding's destructors can crash, so none is run.
    os._exit(0)


if __name__ == "__main__":
    main()

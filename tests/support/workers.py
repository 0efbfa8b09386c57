"""Work for batch tests. Spawned processes must be able to import it by name."""

import os


def square(number):
    if number == "die":
        os._exit(7)
    return number * number, os.getpid()

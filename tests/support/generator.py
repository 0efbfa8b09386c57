"""A stand-in for an outside generator, run as a real child process.

`generator.py REQUEST HOME ARGUMENT...` copies HOME/stock/STAGE.glb to the output, and adds a line
to HOME/calls. If there is a file HOME/fault, it first does what that names. It imports no npckit.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

request, home = json.loads(Path(sys.argv[1]).read_bytes()), Path(sys.argv[2])
fault = (home / "fault").read_text() if (home / "fault").exists() else ""
call = {"request": request, "arguments": sys.argv[3:], "folder": str(Path.cwd())}
call["cuda"] = os.environ.get("CUDA_VISIBLE_DEVICES")
with (home / "calls").open("a") as calls:
    print(json.dumps(call), file=calls)
print("loading the weights", flush=True)

# A second job at the same time would find this folder, and fail.
(home / "busy").mkdir()
if fault == "slow":
    time.sleep(0.5)
shutil.copy(home / "stock" / f"{request['stage']}.glb", request["output"])
(home / "busy").rmdir()

if fault == "crash":
    sys.exit("out of memory")
if fault == "nothing":
    Path(request["output"]).unlink()
if fault == "garbage":
    Path(request["output"]).write_bytes(b"glTF, cut short")
if fault in ("hang", "litter"):
    sleeper = [sys.executable, "-c", "import time; time.sleep(120)"]
    sessions = (False, True) if fault == "hang" else (False,)
    workers = [subprocess.Popen(sleeper, start_new_session=own) for own in sessions]
    (home / "pids").write_text(json.dumps([os.getpid(), *(worker.pid for worker in workers)]))
    time.sleep(120 if fault == "hang" else 1)

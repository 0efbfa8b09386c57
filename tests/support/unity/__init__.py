"""Compiles an export's C# against a stand-in for Unity, and runs it under Mono."""

import json
import subprocess
from pathlib import Path

from support import needs

HERE = Path(__file__).parent
GENERATED = "Assets/NpckitGenerated"


def _run(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout[:3000] + done.stderr[:3000]
    return done.stdout


def compile_scripts(export, folder):
    """One assembly for each of the export's, so that a game cannot depend on the editor."""
    scripts = export / "Scripts"
    # Unity fills fields by reflection, which warning 649 does not know.
    strict = ["-langversion:7", "-warnaserror", "-nowarn:649"]
    assemblies = {
        "UnityEngine.dll": [HERE / "Engine.cs", HERE / "Json.cs"],
        "Npckit.dll": [*strict, *scripts.glob("Runtime/*.cs")],
        "UnityEditor.dll": [HERE / "Editor.cs"],
        "Npckit.Editor.dll": [*strict, *scripts.glob("Editor/*.cs")],
        "Driver.exe": ["-target:exe", HERE / "Driver.cs", HERE / "Importer.cs"],
    }
    earlier = []
    for name, arguments in assemblies.items():
        _run([needs.mcs(), "-target:library", f"-out:{name}", *earlier, *arguments], cwd=folder)
        earlier.append(f"-r:{name}")
    return folder / "Driver.exe"


def open_project(driver, project, *, actions=("load",), plays=(), glbs="mecanim"):
    """What the editor made. `actions` are "load" or menu items; a play is (id, steps, script)."""
    (project / "Assets").mkdir(exist_ok=True)
    plays = [
        {"prefab": f"{GENERATED}/{i}/{i}.prefab", "steps": n, "script": s} for i, n, s in plays
    ]
    job = json.dumps({"actions": actions, "plays": plays, "glbs": glbs})
    return json.loads(_run(["mono", driver], input=job, cwd=project))

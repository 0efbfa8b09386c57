"""Gates as JUnit XML, which CI systems show as tests: a suite a file, and a case a gate."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from npckit.checks.results import CheckedFile, Gate

# XML cannot hold most of these even as references, and the rest would move a terminal's cursor.
_UNFIT = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_report(files: Sequence[CheckedFile]) -> bytes:
    """The document, in UTF-8. A warning passes, with its text; what was not measured is skipped."""
    root = Element("testsuites", name="npckit check")
    root.extend([_suite(each) for each in files])
    _total(root, sum(each.seconds for each in files))
    del root.attrib["skipped"]  # the schema that Jenkins validates by has none here
    indent(root)
    data: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return data + b"\n"


def _suite(checked: CheckedFile) -> Element:
    file = _text(checked.file.as_posix())
    suite = Element("testsuite", name=file)
    seen: Counter[str] = Counter()

    def case(name: str) -> Element:
        # GitLab shows only the first of the cases that share a name.
        seen[name := _text(name)] += 1
        name += f" ({seen[name]})" if seen[name] > 1 else ""
        return SubElement(suite, "testcase", classname=file, name=name, time="0")

    if error := checked.error:
        found = SubElement(case("read"), "error", message=_text(error.headline), type="bad input")
        found.text = "\n".join(_text(line) for line in (error.headline, error.hint) if line)
    if result := checked.result:
        for gate in result.gates:
            _describe(case(f"{gate.clip}: {gate.id}" if gate.clip else gate.id), gate)
        if result.notes:
            lines = (_text(f"{note.level}: {note.message}") for note in result.notes)
            SubElement(suite, "system-out").text = "\n".join(lines)
    _total(suite, checked.seconds)
    return suite


def _describe(case: Element, gate: Gate) -> None:
    text = _text(gate.finding)
    if gate.status == "fail":
        SubElement(case, "failure", message=text, type=gate.id).text = text
    elif gate.status == "not_measured":
        SubElement(case, "skipped", message=text)
    elif text:
        SubElement(case, "system-out").text = f"warning: {text}" if gate.status == "warn" else text


def _total(element: Element, seconds: float) -> None:
    for attribute, tag in _COUNTED.items():
        element.set(attribute, str(len(list(element.iter(tag)))))
    element.set("time", f"{seconds:.3f}")


def _text(text: str) -> str:
    return _UNFIT.sub(lambda found: found[0].encode("unicode_escape").decode(), text)

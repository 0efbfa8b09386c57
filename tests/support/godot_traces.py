"""The cases of `traces`, as orders for probe.gd, and its answers as traces."""

from support import traces

_OPTIONS = {
    "play": {"fade": 0.2, "inertialize": False, "root_motion": False},
    "play_layer": {"mask": None, "additive": False, "weight": 1, "fade": 0.2},
    "stop_layer": {"fade": 0.2},
}


def orders_of(case):
    # A crowd's first character polls at once, whichever instance this one is.
    orders = [["delay_polls", 0]]
    for step, calls in enumerate(case.script):
        for call, *given in calls:
            if call in _OPTIONS:
                given = [given[0], *(_OPTIONS[call] | given[1]).values()]
            orders.append(["set_parameter" if call == "set" else call, *given])
        orders += [["steps", 1, case.dt], *([["joints"]] if step % traces.EVERY == 0 else [])]
    return orders


def trace_of(run):
    steps = zip(run["states"], run["roots"], strict=True)
    trace = [{"state": state, "events": [], "root": root} for state, root in steps]
    for step, *event, _ in run["events"]:
        trace[step]["events"].append(event)
    for step, joints in zip(trace[:: traces.EVERY], run["joints"], strict=True):
        step["joints"] = joints
    return trace

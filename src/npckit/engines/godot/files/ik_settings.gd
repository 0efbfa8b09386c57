extends RefCounted
## What all characters' IK shares: the settings, the focus, and who is within the budget.

## As in npckit's own runtime. A value is from `least`, or else `above` it, up to `most`.
const KEYS := {
	"ray_rate": {"initial": null, "above": 0, "most": 1000},
	"smoothing": {"initial": 0.05, "least": 0, "most": 10},
	"dead_zone": {"initial": 0.003, "least": 0, "most": 1},
	"ray_length": {"initial": 0.75, "above": 0, "most": 100},
	"max_tilt": {"initial": 45.0, "least": 0, "most": 80},
	"foot_lock": {"initial": 0.0, "least": 0, "most": 1},
	"fade": {"initial": 0.25, "least": 0, "most": 60},
	"turn_rate": {"initial": 360.0, "above": 0, "most": 1000000},
	"look_yaw": {"initial": 70.0, "least": 0, "most": 170},
	"look_pitch": {"initial": 40.0, "least": 0, "most": 85},
	"budget": {"initial": null, "least": 0, "whole": true},
	"far": {"initial": null, "least": 0, "most": 1000000000},
	"far_rate": {"initial": 10.0, "above": 0, "most": 1000},
}
## Rounds of steps after which one who has not asked gives up its place in the budget.
const PATIENCE := 4

## By key. Change them with [method configure].
static var values := _initial()
## From where `budget` and `far` are measured.
static var focus := Vector3.ZERO

## By id: the place of each, and the round in which it last asked.
static var _rivals := {}
static var _granted := {}
static var _round := 0


## Changes the settings that are given. False, with an error and no change, if any is wrong.
static func configure(changes: Variant) -> bool:
	var fault := fault_in(changes)
	if fault:
		push_error("npckit: " + fault)
		return false
	values.merge(changes, true)
	return true


## What is wrong with [param changes], or "".
static func fault_in(changes: Variant) -> String:
	if not changes is Dictionary:
		return 'IK settings are a Dictionary, such as {"ray_rate": 5}, not %s' % [changes]
	for key: Variant in changes:
		if not key in KEYS:
			return 'there is no IK setting "%s"; there are %s' % [key, KEYS.keys()]
		var rule: Dictionary = KEYS[key]
		if not _allows(rule, changes[key]):
			var wanted := "a whole number" if "whole" in rule else "a number"
			wanted += " from %s" % rule.least if "least" in rule else " above %s" % rule.above
			wanted += " up to %s" % rule.most if "most" in rule else ""
			wanted += ", or null" if rule.initial == null else ""
			return 'the IK setting "%s" must be %s, not %s' % [key, wanted, changes[key]]
	return ""


## Characters step one by one, so a round of steps has ended when one of them asks again.
static func is_within_budget(id: int, place: Vector3) -> bool:
	if values.budget == null:
		_rivals.clear()
		_granted.clear()
		return true
	if id in _rivals and _rivals[id][1] == _round:
		var nearest := []
		for each: int in _rivals.keys():
			if _round - _rivals[each][1] >= PATIENCE:
				_rivals.erase(each)
			else:
				nearest.append([focus.distance_squared_to(_rivals[each][0]), nearest.size(), each])
		nearest.sort()
		_granted.clear()
		for entry: Array in nearest.slice(0, int(minf(values.budget, nearest.size()))):
			_granted[entry[2]] = true
		_round += 1
	_rivals[id] = [place, _round]
	if _granted.size() < values.budget:
		_granted[id] = true
	return id in _granted


static func _allows(rule: Dictionary, value: Variant) -> bool:
	if value == null:
		return rule.initial == null
	if not (value is float or value is int) or not is_finite(value):
		return false
	var fits: bool = value >= rule.least if "least" in rule else value > rule.above
	return fits and value <= rule.get("most", INF) and not ("whole" in rule and fmod(value, 1.0))


static func _initial() -> Dictionary:
	var found := {}
	for key: String in KEYS:
		found[key] = KEYS[key].initial
	return found

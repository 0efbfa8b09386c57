extends RefCounted
## One of those whom a behaviour runs: its machine, and the character that this drives.

const Rules := preload("rules.gd")
const World := preload("world.gd")
## On a character: weak references to its members, which a hit asks.
const MEMBERS := &"_npckit_members"

var who: Object
var id: int
var number: int
var unit: String
var rules: Rules
## Those of the last step: `old`, `new` and the `way`. A start has no old state and no way.
var moves: Array[Dictionary] = []

var _starting := true
var _character: Node3D
var _controller: Rules
var _finishes := 0


func _init(object: Object, slot: int, unit_type: String, machine: Dictionary) -> void:
	who = object
	id = object.get_instance_id()
	number = slot
	unit = unit_type
	rules = Rules.new(machine, slot)
	rules.moved.connect(_on_moved)
	_find_character()


## Tells whether a parameter of this [param type] can have the [param value].
static func suits(type: String, value: Variant) -> bool:
	if typeof(value) not in [TYPE_BOOL, TYPE_INT, TYPE_FLOAT] or not is_finite(float(value)):
		return false
	var given := float(value)
	if type == "int":
		return given == floorf(given) and absf(given) < 1 << 31
	return type == "float" or given == 0.0 or given == 1.0


## Tells whether its state lets a hit in.
func is_interruptible() -> bool:
	var state: Dictionary = rules.states[rules.state]
	return state.interruptible and not state.final


## Steps it, and tells whether it has any [member moves].
func step(delta: float) -> bool:
	moves.clear()
	if _starting:
		_starting = false
		moves.append({"old": "", "new": rules.state, "way": null})
	var ended := false
	if is_instance_valid(_character) or _find_character():
		ended = _controller.finishes != _finishes
		_finishes = _controller.finishes
	rules.step(delta, ended)
	return not moves.is_empty()


## Gives its character what [param state] drives. Lists the parameters that this did not take.
func drive(state: String) -> Array[String]:
	var lacking: Array[String] = []
	var values: Dictionary = rules.states[state].drive
	for parameter: String in values:
		if is_instance_valid(_character) and _character.has_parameter(parameter):
			_character.set_parameter(parameter, values[parameter])
		else:
			lacking.append(parameter)
	return lacking


## Says which `drive` of [param machine] its character would refuse, or nothing.
func drive_fault(machine: Dictionary) -> String:
	for state: Dictionary in machine.states if _find_character() else []:
		for parameter: String in state.drive:
			var type: String = _controller.type_of(parameter)
			if type and not suits(type, state.drive[parameter]):
				return 'the %s "%s" cannot be %s' % [type, parameter, state.drive[parameter]]
	return ""


## Goes on with [param machine]. If its state is gone, it enters the initial one in the next step.
func reload(machine: Dictionary) -> void:
	var before := rules.state
	var interval: float = rules.machine.interval
	rules.reload(machine)
	if machine.interval != interval:
		rules.wait = machine.interval * fposmod(number * Rules.GOLDEN, 1.0)
	_starting = _starting or rules.state != before


## A body may have none until it is in the scene.
func _find_character() -> bool:
	if is_instance_valid(_character):
		return true
	_character = World.character_of(who)
	if _character:
		_controller = _character._rules
		_finishes = _controller.finishes
		var known: Array = _character.get_meta(MEMBERS, [])
		known = known.filter(func(each: WeakRef) -> bool: return each.get_ref() != null)
		_character.set_meta(MEMBERS, known + [weakref(self)])
	return _character != null


func _on_moved(from: String, way: Dictionary) -> void:
	moves.append({"old": from, "new": way.to, "way": way})

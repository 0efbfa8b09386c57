extends Node
## What characters decide to do: a state machine for each, which drives its controller.
##
## `who` is a character, a body, or any other object that was added; a list of them; or null for
## all. In the scene it steps itself, before the characters do.

enum Stepping { PROCESS, PHYSICS, MANUAL }

const Form := preload("form.gd")
const Member := preload("member.gd")
const Rules := preload("rules.gd")
const World := preload("world.gd")
const LOG_LENGTH := 10000
const STATE := {"drive": {}, "final": false, "interruptible": false, "transitions": [{"key": ""}]}

## The name of one of the export's behaviours. Set it before anything else is asked.
@export var source := "guard"
## When [method step] is called: each frame, each physics tick, or only by you.
@export var stepping := Stepping.PROCESS

## The seconds that it has been stepped through.
var time := 0.0
## Totals of `steps`, `events`, `events_handled` and `transitions`, and the `seconds` they took.
var counters := {"steps": 0, "events": 0, "events_handled": 0, "transitions": 0, "seconds": 0.0}
## The names of the states of all unit types.
var states: Array:
	get:
		var found := {}
		for machine: Dictionary in _machines.values():
			found.merge(Form.named(machine.states))
		return found.keys()

## By unit type; the base has the empty name.
var _machines: Dictionary:
	get:
		if _machines.is_empty() and World.has("behaviour", source, World.FILE.data.behaviors):
			_machines = _by_unit(World.FILE.data.behaviors[source])
		return _machines
## By number, with null in those that are free.
var _slots: Array[Member] = []
var _members: Dictionary[int, Member] = {}
var _leaving: Array[Array] = []
var _entering: Array[Array] = []
var _log: Array[Dictionary] = []
var _undriven := {}
var _calling := false


func _init(behavior := "guard") -> void:
	source = behavior
	process_priority = -1
	process_physics_priority = -1


func _process(delta: float) -> void:
	if stepping == Stepping.PROCESS:
		step(delta)


func _physics_process(delta: float) -> void:
	if stepping == Stepping.PHYSICS:
		step(delta)


## Starts [param who] afresh as the unit type [param unit], or with none as the base. It enters the
## initial state in the next step, and runs until it is removed or freed.
func add(who: Variant, unit := "") -> void:
	if _machines.is_empty() or not World.has("unit type", unit, _machines):
		return
	var several: Array = who if who is Array else [who]
	if not several.all(is_instance_valid):
		push_error("npckit: a behaviour takes a character, a body or another object, not %s" % [who])
		return
	_drop_freed()
	for each: Object in several:
		var old: Member = _members.get(each.get_instance_id())
		var number := old.number if old else _slots.find(null)
		if number < 0:
			number = _slots.size()
			_slots.append(null)
		_slots[number] = Member.new(each, number, unit, _machines[unit])
		_members[each.get_instance_id()] = _slots[number]


## Stops their machines. No callback is called.
func remove(who: Variant) -> void:
	for member in _chosen(who):
		_drop(member)


## Sends an event, for the next step. A state that does not wait for it ignores it.
func send(event: String, who: Variant = null) -> void:
	if _machines and World.has("event", event, _machines[""].events):
		for member in _chosen(who):
			member.rules.send(event)
			counters.events += 1


## Gives a parameter a value. For a trigger, false clears it.
func set_parameter(parameter: String, value: Variant, who: Variant = null) -> void:
	var type := _type_of(parameter)
	if type and not Member.suits(type, value):
		push_error('npckit: the %s "%s" cannot be %s' % [type, parameter, value])
	elif type:
		for member in _chosen(who):
			member.rules.assign(parameter, float(value))


## Gives the value that one of them has. A bool or a trigger is 0 or 1.
func get_parameter(parameter: String, who: Object) -> float:
	var found := _chosen([who])
	return found[0].rules.value_of(parameter) if found and _type_of(parameter) else 0.0


## Sets a trigger. It stays set until a transition takes it.
func trigger(parameter: String, who: Variant = null) -> void:
	var type := _type_of(parameter)
	if type == "trigger":
		set_parameter(parameter, true, who)
	elif type:
		push_error('npckit: "%s" is no trigger; use set_parameter' % parameter)


## Gives the name of the state of one of them.
func state_of(who: Object) -> String:
	var found := _chosen([who])
	return found[0].rules.state if found else ""


## Lists who is in [param state].
func in_state(state: String) -> Array:
	var found := []
	if World.has("state", state, states):
		for member in _chosen(null):
			if member.rules.state == state:
				found.append(member.who)
	return found


## Calls [param callback] with each one who enters [param state], after all have stepped.
func on_enter(state: String, callback: Callable) -> void:
	if World.has("state", state, states):
		_entering.append([state, callback])


## Calls [param callback] with each one who leaves [param state], before those for entering.
func on_exit(state: String, callback: Callable) -> void:
	if World.has("state", state, states):
		_leaving.append([state, callback])


## Lists the last 10,000 transitions, oldest first: `time`, `character`, `event`, `old` and `new`.
func get_log() -> Array[Dictionary]:
	return _log.slice(-LOG_LENGTH)


## Goes [param delta] seconds on, and lists who took a transition.
func step(delta: float) -> Array:
	if _calling or not (delta >= 0.0 and is_finite(delta)):
		push_error("npckit: a step takes 0 or more seconds, and no callback can make one")
		return []
	var began := Time.get_ticks_usec()
	var busy: Array[Member] = []
	time += delta
	for member in _slots:
		if member == null:
			continue
		if not is_instance_valid(member.who):
			_drop(member)
		elif member.step(delta):
			busy.append(member)
	var moved := _record(busy)
	counters.steps += 1
	counters.seconds += (Time.get_ticks_usec() - began) / 1e6
	_call_back(busy)
	return moved.filter(_is_running).map(func(member: Member) -> Object: return member.who)


## Goes on with this behaviour as the export has it now. See [method replace].
func reload() -> bool:
	var behaviors: Variant = World.read_again().get("behaviors")
	return replace(behaviors.get(source) if behaviors is Dictionary else null)


## Goes on with [param data], one of the `behaviors` of a world.json. Unit types, states and
## parameters are kept by name. False, with an error and no change, if it is refused.
func replace(data: Variant) -> bool:
	var refusal := "a callback cannot replace it" if _calling else _refusal(data)
	if refusal:
		push_error('npckit: the behaviour "%s" stays as it was: %s' % [source, refusal])
		return false
	_machines = _by_unit(data.duplicate(true))
	for member in _chosen(null):
		member.reload(_machines[member.unit])
	return true


static func _by_unit(data: Dictionary) -> Dictionary:
	return {"": data.base}.merged(data.units)


func _refusal(data: Variant) -> String:
	var fault := Form.fault(data, {"base": {}, "units": {}}, "the behaviour")
	if fault:
		return fault
	var machines := _by_unit(data)
	for machine: Variant in machines.values():
		fault = fault if fault else Rules.refusal(machine)
		fault = fault if fault else Form.fault(machine.states, [STATE], "states")
	for member in _chosen(null):
		if not fault and member.unit not in machines:
			fault = 'it has no unit type "%s", which is in use' % member.unit
		fault = fault if fault else member.drive_fault(machines[member.unit])
	return fault


## Logs the transitions, those of events first, and lists who took any.
func _record(busy: Array[Member]) -> Array[Member]:
	var moved: Array[Member] = []
	for by_event: bool in [true, false] if busy else []:
		for member in busy:
			for move in member.moves:
				if move.way and (move.way.event != null) == by_event:
					var entry := {"time": time, "character": member.who, "event": move.way.key}
					_log.append(entry.merged({"old": move.old, "new": move.new}))
					counters.transitions += 1
					counters.events_handled += int(by_event)
	for member in busy:
		if member.moves[-1].way:
			moved.append(member)
	if _log.size() > 2 * LOG_LENGTH:
		_log = get_log()
	return moved


## Round n has each one's n-th move: exits, then drives, then entries.
func _call_back(busy: Array[Member]) -> void:
	_calling = true
	var n := 0
	while busy:
		_call(_leaving, busy, n, "old")
		for member: Member in busy.filter(_is_running):
			for parameter in member.drive(member.moves[n].new):
				if parameter not in _undriven:
					_undriven[parameter] = true
					var said := 'npckit: "%s" drives "%s", which %s does not take'
					push_warning(said % [source, parameter, member.who])
		_call(_entering, busy, n, "new")
		n += 1
		busy = busy.filter(func(member: Member) -> bool: return member.moves.size() > n)
	_calling = false


func _call(callbacks: Array[Array], busy: Array[Member], n: int, side: String) -> void:
	for pair: Array in callbacks.duplicate():
		for member in busy:
			if member.moves[n][side] == pair[0] and _is_running(member) and pair[1].is_valid():
				pair[1].call(member.who)


## An earlier callback may have freed it, removed it or started it afresh.
func _is_running(member: Member) -> bool:
	return _slots[member.number] == member and is_instance_valid(member.who)


func _type_of(parameter: String) -> String:
	var known := Form.named(_machines[""].parameters) if _machines else {}
	return known[parameter].type if World.has("parameter", parameter, known) else ""


func _chosen(who: Variant) -> Array[Member]:
	var found: Array[Member] = []
	if typeof(who) == TYPE_NIL:
		_drop_freed()
		return _slots.filter(func(member: Member) -> bool: return member != null)
	for each: Variant in who if typeof(who) == TYPE_ARRAY else [who]:
		if not is_instance_valid(each) or each.get_instance_id() not in _members:
			push_error('npckit: %s was not added to the behaviour "%s"' % [each, source])
			return []
		found.append(_members[each.get_instance_id()])
	return found


func _drop_freed() -> void:
	for member in _slots:
		if member and not is_instance_valid(member.who):
			_drop(member)


func _drop(member: Member) -> void:
	_slots[member.number] = null
	_members.erase(member.id)

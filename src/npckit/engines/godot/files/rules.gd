extends RefCounted
## A state machine's parameters and transitions, by the rules that npckit itself follows.
##
## Godot's own advance conditions cannot latch a trigger, rank transitions or queue events.

## It took [param way], one of the `transitions` of the state [param from].
signal moved(from: String, way: Dictionary)

const Form := preload("form.gd")
## Its multiples spread the polls of any run of instances evenly over an interval.
const GOLDEN := 0.6180339887498949
const NONE: Array[String] = []
const TYPES: Array[String] = ["float", "int", "bool", "trigger"]
const FORM := {
	"initial": "",
	"interval": 0.0,
	"events": [""],
	"parameters": [{"name": "", "type": "", "default": 0.0}],
	"states": [{"name": "", "loop": false, "transitions": [{
		"to": "",
		"event?": "",
		"trigger?": "",
		"at_end": false,
		"polled": false,
		"any": false,
		"conditions": [{"parameter": "", "operator": "", "value": 0.0}],
	}]}],
}

## The machine as it was exported, and its states and the types of its parameters by name.
var machine: Dictionary
var states: Dictionary
var types: Dictionary
## By name. Change them with [method assign].
var values: Dictionary
var state: String
## Seconds until the conditions are next polled.
var wait: float
## How many states that do not loop it has seen to their end.
var finishes := 0

var _interval: float
## For each parameter, the values that it is compared with.
var _limits: Dictionary
var _queue: Array[String] = []
## Whether an answer may have changed since the triggers were tried, and since the last poll.
var _untried := true
var _unpolled := true
var _finished := false


## Instances with different [param number]s poll in different steps.
func _init(data: Dictionary, number := 0) -> void:
	reload(data)
	wait = _interval * fposmod(number * GOLDEN, 1.0)


## Says why [param data] is no machine, or nothing if it is one.
static func refusal(data: Variant) -> String:
	var fault := Form.fault(data, FORM, "the machine")
	if fault:
		return fault
	var known := {"state": Form.named(data.states), "parameter": Form.named(data.parameters)}
	var used: Array[Array] = [["state", data.initial]]
	for parameter: Dictionary in data.parameters:
		if parameter.type not in TYPES:
			return 'there is no type "%s"; there are %s' % [parameter.type, TYPES]
	for each: Dictionary in data.states:
		for way: Dictionary in each.transitions:
			used.append(["state", way.to])
			if way.trigger != null:
				used.append(["parameter", way.trigger])
			for test: Dictionary in way.conditions:
				used.append(["parameter", test.parameter])
	for pair in used:
		if pair[1] not in known[pair[0]]:
			return 'it has no %s "%s"; it has %s' % [pair[0], pair[1], known[pair[0]].keys()]
	return ""


## Goes over to [param data]. It keeps its state, and each parameter of the same name and type.
## A state that is gone gives way to the initial one.
func reload(data: Dictionary) -> void:
	var kept := {}
	var kinds := {}
	_limits = {}
	for each: Dictionary in data.parameters:
		var same: bool = types.get(each.name) == each.type
		kept[each.name] = values[each.name] if same else float(each.default)
		kinds[each.name] = each.type
		_limits[each.name] = [0.0] if each.type == "trigger" else []
	for each: Dictionary in data.states:
		for way: Dictionary in each.transitions:
			for test: Dictionary in way.conditions:
				if not _limits[test.parameter].has(float(test.value)):
					_limits[test.parameter].append(float(test.value))
	machine = data
	states = Form.named(data.states)
	values = kept
	types = kinds
	_interval = data.interval
	wait = minf(wait, _interval)
	_untried = true
	_unpolled = true
	if state not in states:
		state = data.initial
		_finished = false


## 0 if there is no such parameter.
func value_of(parameter: String) -> float:
	return values.get(parameter, 0.0)


## One of [constant TYPES]; empty if there is no such parameter.
func type_of(parameter: String) -> String:
	return types.get(parameter, "")


func assign(parameter: String, value: float) -> void:
	var old: float = values[parameter]
	if value == old:
		return
	values[parameter] = value
	for limit: float in _limits[parameter]:
		if (old - limit) * (value - limit) <= 0.0:
			_untried = true
			_unpolled = true


## The nearest values below and above that of a float at which a condition changes its answer.
## Between them it may be written straight into [member values].
func limits_around(parameter: String) -> PackedFloat64Array:
	if type_of(parameter) != "float":
		return [0.0, 0.0]
	var around := PackedFloat64Array([-INF, INF])
	for limit: float in _limits[parameter]:
		around[0] = maxf(around[0], limit) if limit <= values[parameter] else around[0]
		around[1] = minf(around[1], limit) if limit >= values[parameter] else around[1]
	return around


func send(event: String) -> void:
	_queue.append(event)


## Whether a step in which no clip ends would do nothing at all, until it is next given something.
func is_at_rest() -> bool:
	return _interval == 0.0 and not (_untried or _unpolled or _queue)


## One step. [param ended] says that the clip ended in the one before. Returns the states entered.
func step(delta: float, ended: bool) -> Array[String]:
	wait -= delta
	if _queue:
		var entered := _deliver(ended or _finished)
		if entered:
			return entered
	var due := wait <= 0.0
	if due:
		wait = _interval - fposmod(-wait, _interval) if _interval > 0.0 else 0.0
	if not (ended or _untried or (due and _unpolled)):
		return NONE
	if ended and not _finished and not states[state].loop:
		_finished = true
		finishes += 1
	_untried = false
	_unpolled = _unpolled and not due
	var settled := false
	for way: Dictionary in states[state].transitions:
		var ranked: bool = way.polled and way.any
		if way.event != null or (way.polled and not due) or (ranked and settled):
			continue
		if not _holds(way, ended or _finished):
			continue
		if not (ranked and way.to == state):
			return [_take(way)]
		settled = true
	return NONE


func _deliver(ended: bool) -> Array[String]:
	var entered: Array[String] = []
	var events := _queue
	_queue = []
	for event in events:
		for way: Dictionary in states[state].transitions:
			if way.event == event and _holds(way, ended and entered.is_empty()):
				entered.append(_take(way))
				break
	return entered


func _take(way: Dictionary) -> String:
	if way.trigger != null:
		values[way.trigger] = 0.0
	var from := state
	state = way.to
	_untried = true
	_unpolled = true
	_finished = false
	moved.emit(from, way)
	return way.to


func _holds(way: Dictionary, ended: bool) -> bool:
	if (way.at_end and not ended) or (way.trigger != null and values[way.trigger] == 0.0):
		return false
	for test: Dictionary in way.conditions:
		var value: float = values[test.parameter]
		var limit: float = test.value
		var outcome := "<" if value < limit else ">" if value > limit else "="
		var operator: String = test.operator
		if not (outcome != "=" if operator == "!=" else operator.contains(outcome)):
			return false
	return true

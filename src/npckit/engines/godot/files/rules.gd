extends RefCounted
## A controller's parameters and transitions, by the rules that npckit itself follows.
##
## Godot's own advance conditions cannot latch a trigger, rank transitions or queue events.

var state: String
## Seconds until the conditions are next polled.
var wait := 0.0

var _controller: Dictionary
var _values: Dictionary = {}
var _queue: Array[String] = []


func _init(controller: Dictionary) -> void:
	_controller = controller
	state = controller.initial
	for parameter: String in controller.parameters:
		_values[parameter] = controller.parameters[parameter].default


func value_of(parameter: String) -> float:
	return _values.get(parameter, 0.0)


## "float", "int", "bool" or "trigger"; empty if there is no such parameter.
func type_of(parameter: String) -> String:
	return _controller.parameters[parameter].type if _values.has(parameter) else ""


func assign(parameter: String, value: float) -> void:
	_values[parameter] = value


func send(event: String) -> void:
	_queue.append(event)


## One step. [param ended] says that the clip ended in the one before. Returns the states entered.
func step(delta: float, ended: bool) -> Array[String]:
	var entered: Array[String] = []
	for event in _queue:
		for way: Dictionary in _ways_out():
			if way.event == event and _holds(way, ended and entered.is_empty()):
				entered.append(_take(way))
				break
	_queue.clear()
	wait -= delta
	if not entered.is_empty():
		return entered

	var due := wait <= 0.0
	var interval: float = _controller.interval
	if due:
		wait = interval - fposmod(-wait, interval) if interval > 0.0 else 0.0
	var settled := false
	for way: Dictionary in _ways_out():
		var ranked: bool = way.polled and way.any
		if way.event != null or (way.polled and not due) or (ranked and settled):
			continue
		if not _holds(way, ended):
			continue
		if ranked and way.to == state:
			settled = true
			continue
		entered.append(_take(way))
		break
	return entered


func _ways_out() -> Array:
	return _controller.states[state].transitions


func _take(way: Dictionary) -> String:
	if way.trigger != null:
		_values[way.trigger] = 0.0
	state = way.to
	return state


func _holds(way: Dictionary, ended: bool) -> bool:
	if (way.at_end and not ended) or (way.trigger != null and _values[way.trigger] == 0.0):
		return false
	for test: Dictionary in way.conditions:
		var value: float = _values[test.parameter]
		var limit: float = test.value
		var outcome := "<" if value < limit else ">" if value > limit else "="
		var operator: String = test.operator
		if not (outcome != "=" if operator == "!=" else operator.contains(outcome)):
			return false
	return true

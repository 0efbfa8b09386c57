extends RefCounted
## The clock of one state: a clip, or an idle, a walk and a run that keep in step.

## In passes or seconds. Sixty steps of 1/60 s must reach what one step of 1 s does.
const SLACK := 1e-9

## The name of its node in the AnimationTree's state machine.
var node: String
## Its clips, slowest first.
var clips: Array[Dictionary] = []
## Seconds of the fade into it, and since it started.
var fade: float
var age := 0.0
## Whether the last advance wrapped or, if it does not loop, whether it is over.
var ended := false
## For each clip: its share of the pose, and the share of it that has been played.
var weights: Array[float] = []
var phases: Array[float] = []
## For each clip of a blend, its `offset` and its `share` for one cycle. Empty for a single clip.
var strides: Array

var _loops: bool
var _knots: Array
var _position := 0.0
var _idling := 0.0
var _voice := -1


func _init(state: Dictionary) -> void:
	node = state.node
	fade = state.fade
	strides = state.get("strides", [])
	_knots = state.get("knots", [])
	_loops = state.loop
	for clip: Dictionary in state.clips:
		weights.append(1.0 if clips.is_empty() else 0.0)
		phases.append(0.0)
		clips.append(clip)


## Moves on by [param delta] seconds at [param pace] metres a second. Returns the events passed,
## each as [seconds into the step, event, clip].
func advance(delta: float, pace: float) -> Array[Array]:
	var passed: Array[Array] = []
	var before := _position
	if strides.is_empty():
		var rate := 1.0 / maxf(clips[0].duration, SLACK)
		var after := before + rate * delta
		_position = after if _loops or after < 1.0 - SLACK else 1.0
		phases[0] = _wrapped(_position) if _loops else _position
		_list(0, before, _position, 0.0, rate, passed)
	else:
		_advance_blend(delta, pace, passed)
	ended = floorf(_position + SLACK) > (floorf(before + SLACK) if _loops else 0.0)
	return passed


func _advance_blend(delta: float, pace: float, passed: Array[Array]) -> void:
	var at := 0
	while at + 1 < _knots.size() and _knots[at + 1].pace <= pace:
		at += 1
	var slow: Dictionary = _knots[at]
	var level: float = slow.level
	var cadence: float
	if at + 1 == _knots.size():
		cadence = pace / slow.length
	else:
		var fast: Dictionary = _knots[at + 1]
		var along := inverse_lerp(slow.pace, fast.pace, pace)
		level = lerpf(slow.level, fast.level, along)
		# A cycle's length is what blends. The cadence is then whatever keeps pace with the ground.
		var length := lerpf(slow.length, fast.length, along)
		cadence = pace / length if length > 0.0 else fast.pace / fast.length

	var before := _position
	var idled := _idling
	var idle_rate: float = 1.0 / clips[0].duration if clips[0].duration > 0.0 else 0.0
	_position += cadence * delta
	_idling += idle_rate * delta
	for index in clips.size():
		weights[index] = maxf(0.0, 1.0 - absf(level - index))
		phases[index] = _wrapped(_stepped(index, _position) if index else _idling)

	var heaviest := floori(level + 0.5)
	if heaviest == 0:
		_voice = -1
		_list(0, idled, _idling, 0.0, idle_rate, passed)
		return
	if _voice < 0:
		_voice = heaviest
	# Whose events count changes only between cycles, so no footstep is doubled or lost.
	var turn := floorf(before) + 1.0
	for span: Array in [[before, minf(_position, turn)], [turn, _position]]:
		var from := _stepped(_voice, span[0])
		var rate: float = cadence * strides[_voice].share
		_list(_voice, from, _stepped(_voice, span[1]), (span[0] - before) / cadence, rate, passed)
		if _position >= turn:
			_voice = heaviest


func _stepped(index: int, cycles: float) -> float:
	return strides[index].offset + cycles * strides[index].share


func _wrapped(passes: float) -> float:
	return maxf(passes - floorf(passes + SLACK), 0.0)


func _list(
	index: int, from: float, to: float, seconds: float, rate: float, passed: Array[Array]
) -> void:
	var clip := clips[index]
	# A clip with no length would otherwise pass its events without end.
	var until := to if clip.duration > 0.0 else minf(to, 1.0)
	for event: Dictionary in clip.events:
		# An event at 0 belongs to the pass that it starts, not to the one that ends there.
		var phase := clampf(event.time / maxf(clip.duration, SLACK), 3.0 * SLACK, 1.0) - SLACK
		for turn in range(floori(from - phase) + 1, floori(until - phase) + 1):
			passed.append([seconds + (turn + phase - from) / rate, event, clip.name])

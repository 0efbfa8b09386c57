extends Node3D
## A character from npckit. The game moves this node and sets parameters; it does the rest.

## A clip passed one of its events. [param fading] says that another clip was replacing it.
signal event_fired(event: String, clip: String, fading: bool, data: Dictionary)
## A transition led into [param state].
signal state_entered(state: String)
## A step of [param delta] seconds has posed the skeleton. What goes over that pose can go on now.
signal posed(delta: float)

enum Stepping { PROCESS, PHYSICS, MANUAL }

const Poser := preload("poser.gd")
const Rules := preload("rules.gd")
const Tint := preload("tint.gd")
const Track := preload("track.gd")
## Seconds in which a blend gets halfway to a new speed.
const PACE_HALF_LIFE := 0.05

## Its clips, controller and sockets.
@export var description: JSON
## When [method step] is called: each frame, each physics tick, or only by you.
@export var stepping := Stepping.PROCESS
## While this is off no transition is taken, so [method play] alone chooses the clip.
@export var obeys_controller := true

## How fast the game moves it, in metres a second. This blends and paces idle, walk and run.
var speed: float:
	get:
		return get_parameter("speed")
	set(value):
		set_parameter("speed", value)
## The colour of its clothing, for this instance alone.
var tint: Color:
	get:
		return ($Tint as Tint).color
	set(value):
		($Tint as Tint).color = value
## The controller's state.
var state: String:
	get:
		return _rules.state
## By name: `duration`, `loop`, `kind`, `speed` over the ground, its `direction`, and `events`.
var clips: Dictionary:
	get:
		return description.data.clips

# Made on first use, so that parameters can be set before the node is in the scene.
var _rules: Rules:
	get:
		if _rules == null:
			_rules = Rules.new(description.data.controller)
		return _rules
var _poser: Poser
## Those that are fading out, oldest first, and then the one that plays.
var _tracks: Array[Track] = []
var _pace := 0.0


func _ready() -> void:
	if not clips.is_empty():
		_poser = Poser.new($AnimationTree, $Model, get_skeleton(), description.data)
		_start(description.data.controller.states[state])
		_advance(0.0)


func _process(delta: float) -> void:
	if stepping == Stepping.PROCESS:
		step(delta)


func _physics_process(delta: float) -> void:
	if stepping == Stepping.PHYSICS:
		step(delta)


## Gives a float, int or bool parameter a value. For a trigger, false clears it.
func set_parameter(parameter: String, value: Variant) -> void:
	var type := _rules.type_of(parameter)
	var number := float(value)
	if not _has("parameter", parameter, description.data.controller.parameters):
		return
	if not is_finite(number) or (type == "int" and number != floorf(number)):
		push_error('%s: the %s "%s" cannot be %s' % [name, type, parameter, value])
	else:
		_rules.assign(parameter, number if type in ["float", "int"] else float(number != 0.0))


## A bool or a trigger is 0 or 1.
func get_parameter(parameter: String) -> float:
	_has("parameter", parameter, description.data.controller.parameters)
	return _rules.value_of(parameter)


## Sets a trigger. It stays set until a transition takes it.
func trigger(parameter: String) -> void:
	if _rules.type_of(parameter) in ["float", "int", "bool"]:
		push_error('%s: "%s" is no trigger; use set_parameter' % [name, parameter])
	else:
		set_parameter(parameter, true)


## Sends the controller an event. A state that does not wait for it ignores it.
func send(event: String) -> void:
	if _has("event", event, description.data.controller.events):
		_rules.send(event)


## Plays any clip, until the controller's next transition. The node must be in the scene.
func play(clip: String, fade := 0.2) -> void:
	if not is_node_ready():
		push_error("%s: add it to the scene before it plays a clip" % name)
	elif _has("clip", clip, clips):
		var facts: Dictionary = clips[clip]
		_start({"node": facts.node, "clips": [facts], "loop": facts.loop, "fade": fade})


## The node that follows a socket. Add what the character holds as its child.
func get_socket(socket: String) -> Node3D:
	var sockets: Dictionary = description.data.sockets
	return get_node(sockets[socket]) if _has("socket", socket, sockets) else null


## Null for a model with no joints.
func get_skeleton() -> Skeleton3D:
	return get_node_or_null(^"Model/Armature/Skeleton3D")


## Takes transitions, then advances the clips by [param delta] seconds.
func step(delta: float) -> void:
	if _tracks.is_empty():
		return
	var entered: Array[String] = []
	if obeys_controller:
		entered = _rules.step(delta, _tracks[-1].ended)
	if not entered.is_empty():
		_start(description.data.controller.states[state])
	var passed := _advance(delta)
	posed.emit(delta)
	if not passed.is_empty() or not entered.is_empty():
		_place_sockets()
	for each in entered:
		state_entered.emit(each)
	for each in passed:
		event_fired.emit(each[1].name, each[2], each[3], each[1].data)


func _start(played: Dictionary) -> void:
	var track := Track.new(played)
	if track.fade <= 0.0:
		_tracks.clear()
	if _tracks.all(func(each: Track) -> bool: return each.strides.is_empty()):
		_pace = _wanted_pace()
	_tracks.append(track)
	_poser.enter(_tracks)


## Returns the events passed, in order, each as [seconds, event, clip, fading].
func _advance(delta: float) -> Array[Array]:
	var gap := (_pace - _wanted_pace()) * pow(0.5, delta / PACE_HALF_LIFE)
	_pace = _wanted_pace() + (gap if absf(gap) > 1e-4 else 0.0)
	var size := maxf(global_basis.y.length() if is_inside_tree() else 1.0, 1e-6)
	var passed: Array[Array] = []
	var lasts := delta
	var oldest := 0
	# From the newest: a track lasts until one above it has faded in.
	for order in range(_tracks.size() - 1, -1, -1):
		var track := _tracks[order]
		for each in track.advance(lasts, _pace / size):
			passed.append(each + [track != _tracks[-1], passed.size()])
		var to_go := track.fade - track.age
		track.age += delta
		if to_go <= delta + Track.SLACK:
			lasts = clampf(to_go, 0.0, lasts)
			oldest = maxi(oldest, order)
	_tracks.assign(_tracks.slice(oldest))
	_poser.show(_tracks, delta)
	passed.sort_custom(func(a: Array, b: Array) -> bool: return [a[0], a[4]] < [b[0], b[4]])
	return passed


## Godot would only do so at the end of the frame, after a listener has asked where the hand is.
func _place_sockets() -> void:
	for holder in $Sockets.get_children():
		if holder is BoneAttachment3D and holder.is_inside_tree():
			holder.on_skeleton_update()


func _wanted_pace() -> float:
	return maxf(_rules.value_of("speed"), 0.0)


func _has(kind: String, wanted: String, known: Variant) -> bool:
	if wanted in known:
		return true
	var names: Array = known.keys() if known is Dictionary else known
	push_error('%s has no %s "%s"; it has %s' % [name, kind, wanted, names])
	return false

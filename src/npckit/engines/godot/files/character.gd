extends Node3D
## A character from npckit. The game moves this node and sets parameters; it does the rest.

## A clip passed one of its events. [param fading] says that another clip was replacing it.
signal event_fired(event: String, clip: String, fading: bool, data: Dictionary)
## A transition led into [param state].
signal state_entered(state: String)
## A step of [param delta] seconds has posed the skeleton. What goes over that pose can go on now.
signal posed(delta: float)

enum Stepping { PROCESS, PHYSICS, MANUAL }

const Director := preload("director.gd")
const Layers := preload("layers.gd")
const Playback := preload("playback.gd")
const Poser := preload("poser.gd")
const Repertoire := preload("repertoire.gd")
const Rules := preload("rules.gd")
const Tint := preload("tint.gd")
const Version := preload("version.gd")

## How many have been made, by which their polls are spread over the controller's interval.
static var _made := 0

## Its clips, controller and sockets.
@export var description: JSON
## When [method step] is called: each frame, each physics tick, or only by you.
@export var stepping := Stepping.PROCESS:
	set(value):
		stepping = value
		_choose_callbacks()
## While this is off no transition is taken, so [method play] alone chooses the clip.
@export var obeys_controller := true

## How fast the game moves it, in metres a second. This blends and paces idle, walk and run.
var speed: float:
	get:
		return get_parameter("speed")
	set(value):
		# Games set it in every frame, and it seldom passes a limit that the controller tests.
		if value > _slowest and value < _fastest:
			_values["speed"] = value
			_playback.pace = value
			_paced = true
		elif value != _values.get("speed"):
			set_parameter("speed", value)
			_free_speeds()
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
## That state's `ik`, `final`, `interruptible`, `over` and so on; `blend` says that it is a blend
## or plays over one.
var state_info: Dictionary:
	get:
		if _state_info.get("name") != state and state in _rules.states:
			_state_info = _rules.states[state].duplicate()
			var beneath: Dictionary = _rules.states.get(_state_info.over, _state_info)
			_state_info.blend = beneath.gait != null
		return _state_info
## The controller, as `<id>.json` has it.
var controller: Dictionary:
	get:
		return _rules.machine
## How many states that do not loop it has played to their end.
var finishes: int:
	get:
		return _rules.finishes
## What the last step asks the game to add to its place: an `offset` in metres in the world, and a
## `turn` in radians to the left.
var root_motion: Dictionary:
	get:
		var travel := _playback.travel
		var axes := global_basis if is_inside_tree() else basis
		return {"offset": axes * Vector3(travel.x, travel.y, travel.z), "turn": travel.w}
## By name: `duration`, `loop`, `kind`, `speed` over the ground, its `direction`, and `events`.
var clips: Dictionary:
	get:
		return description.data.clips
## Feet on the ground, hands on targets, and a head that looks. It costs nothing until it is read.
var ik: RefCounted:
	get:
		if _ik == null:
			_ik = _part("ik.gd")
		return _ik
## Its `visible`, `alpha`, `highlight`, `outline` and `tint`. [method set_display] changes them.
var display: Dictionary:
	get:
		return _displaying().values.merged({"visible": visible, "tint": tint})
## What [method attach] has hung at each socket, by its name.
var attachments: Dictionary:
	get:
		return _props.carried()

# Made on first use, so that parameters can be set before the node is in the scene.
var _rules: Rules:
	get:
		if _rules == null:
			_rules = Rules.new(description.data.controller, _made)
			_made += 1
		return _rules
var _playback := Playback.new()
var _repertoire: Repertoire
var _director: Director
var _poser: Poser
var _ik: RefCounted
var _state_info := {}
## Whether the controller has anything to look at in the next step.
var _stirred := true
## Whether it has a speed, and whether the last step had a listener to `posed`.
var _paced := false
var _watched := false
## The parameters' values, and the speeds between which the controller need not hear of a change.
var _values := {}
var _slowest := 0.0
var _fastest := 0.0
var _tags := {}
# These are loaded on first use, and so cost nothing otherwise.
var _display: Node
var _props: RefCounted:
	get:
		if _props == null:
			_props = _part("props.gd")
		return _props


func _ready() -> void:
	_choose_callbacks()
	if not clips.is_empty() and Version.is_supported():
		_repertoire = Repertoire.of(description, $Model, get_skeleton())
		_director = Director.new(_repertoire, _playback)
		_poser = Poser.new(_repertoire, $Model, get_skeleton())
		_steer()
		_director.enter(_rules, true)
		_poser.show(_playback, true)


func _process(delta: float) -> void:
	if stepping == Stepping.PROCESS:
		step(delta)


func _physics_process(delta: float) -> void:
	if stepping == Stepping.PHYSICS:
		step(delta)


## Whether the controller has a parameter of this name.
func has_parameter(parameter: String) -> bool:
	return parameter in _rules.types


## Gives a float, int or bool parameter a value. For a trigger, false clears it.
func set_parameter(parameter: String, value: Variant) -> void:
	var rules := _rules
	var type: String = rules.types.get(parameter, "")
	var number := float(value) if value is float or value is int or value is bool else NAN
	if not type:
		_has("parameter", parameter, rules.types)
	elif not is_finite(number) or (type == "int" and number != floorf(number)):
		push_error('%s: the %s "%s" cannot be %s' % [name, type, parameter, value])
	elif number != rules.values[parameter]:
		rules.assign(parameter, number if type == "float" or type == "int" else absf(signf(number)))
		_stirred = true
		_fastest = 0.0 if parameter == "speed" else _fastest


## A bool or a trigger is 0 or 1.
func get_parameter(parameter: String) -> float:
	_has("parameter", parameter, _rules.types)
	return _rules.value_of(parameter)


## Sets a trigger. It stays set until a transition takes it.
func trigger(parameter: String) -> void:
	if _rules.type_of(parameter) in ["float", "int", "bool"]:
		push_error('%s: "%s" is no trigger; use set_parameter' % [name, parameter])
	else:
		set_parameter(parameter, true)


## Sends the controller an event. A state that does not wait for it ignores it.
func send(event: String) -> void:
	if _has("event", event, _rules.machine.events):
		_rules.send(event)
		_stirred = true


## Goes over to a controller that was exported again: the data of the new `<id>.json`, or its
## `controller`. The state and the parameters are kept by name. False, with an error and no change,
## if this model cannot play it.
func set_controller(data: Variant) -> bool:
	var given: Variant = data.data if data is JSON else data
	var export: Dictionary = description.data
	if given is Dictionary and "controller" in given:
		export = given
		given = export.controller
	var refusal := Director.refusal(given, description.data, export)
	if refusal:
		push_error("%s keeps its controller: %s" % [name, refusal])
		return false
	var before := state
	var played := state_info
	_rules.reload(given.duplicate(true))
	_state_info = {}
	_stirred = true
	_free_speeds()
	var keys: Array[String] = ["name", "clip", "gait", "mask", "over", "additive", "loop"]
	var same := keys.all(func(key: String) -> bool: return played.get(key) == state_info[key])
	if _director and obeys_controller and not (same and played.over == null):
		_director.enter(_rules, false)
	if state != before:
		state_entered.emit(state)
	return true


## Plays any clip from its start, until the controller's next transition. To [param inertialize] is
## to play it alone at once, while what the old pose differs by dies away. [param with_root_motion]
## plays it in place, and hands its travel over in [member root_motion].
func play(clip: String, fade := 0.2, inertialize := false, with_root_motion := false) -> void:
	if _can_play(clip, fade):
		var facts: Dictionary = clips[clip]
		var id: String = facts.in_place if with_root_motion and facts.in_place else clip
		_playback.play(_repertoire.clip(id), facts.loop, fade, inertialize, true)


## Plays a clip over all else. [param mask] names parts of the body, or joints with all below them:
## one, a list, or a weight for each. An [param additive] layer adds how the clip differs from its
## first frame. A clip that is no loop plays once and fades out.
func play_layer(
	clip: String, mask: Variant = null, additive := false, weight := 1.0, fade := 0.2
) -> void:
	if not _can_play(clip, fade):
		return
	var weights: Variant = _repertoire.weights_of(mask)
	if weights is String or not (weight >= 0.0 and weight <= 1.0):
		push_error("%s: %s" % [name, weights if weights is String else "a weight is from 0 to 1"])
		return
	var layer := Layers.Layer.new()
	layer.clip = _repertoire.clip(clip)
	layer.mask = _repertoire.mask(weights, layer.clip)
	layer.base = _repertoire.base_of(layer.clip) if additive else null
	layer.loops = clips[clip].loop and layer.clip.duration > 0.0
	layer.returns = not layer.loops
	layer.goal = weight
	if not _playback.play_layer(layer, fade):
		push_error("%s plays %d layers already; end one with stop_layer" % [name, Layers.MOST])


## Fades out the layer that plays [param clip], or every layer.
func stop_layer(clip := "", fade := 0.2) -> void:
	if _can_play(clip, fade) if clip else _is_fade(fade):
		_playback.layers.stop(_repertoire.clip(clip) if clip else null, fade)


## The node that follows a socket, a joint, or a standard name such as `hand_r`.
func get_socket(socket: String) -> Node3D:
	var sockets: Dictionary = description.data.sockets
	return get_node(sockets[socket]) if socket in sockets else _props.place(socket)


## Hangs [param prop] at a socket, in place of what is there, and gives its node. It is the name of
## one that was exported, a PackedScene, or a Node3D, which is taken from wherever it is.
func attach(socket: String, prop: Variant) -> Node3D:
	return _props.attach(socket, prop)


## Takes away what hangs at a socket. A node of yours is given back, and any other is freed.
func detach(socket: String) -> Node3D:
	return _props.detach(socket)


## Sets those of `visible`, `alpha`, `highlight`, `outline` and `tint` that are given. False, with an
## error and no change, if any is refused.
func set_display(changes: Dictionary) -> bool:
	return _displaying().change(changes)


## Attaches a word that cues can ask for, or takes it off.
func tag(word: String, on := true) -> void:
	_tags[word] = on


func has_tag(word: String) -> bool:
	return _tags.get(word, false)


## Null for a model with no joints.
func get_skeleton() -> Skeleton3D:
	return get_node_or_null(^"Model/Armature/Skeleton3D")


## Takes transitions, then advances the clips by [param delta] seconds.
func step(delta: float) -> void:
	if _poser == null:
		if _ik:
			_ik.begin(delta)
		return
	var playback := _playback
	var entered := Rules.NONE
	if _stirred:
		entered = _direct(delta)
	if _paced and is_inside_tree():
		playback.size = maxf(global_basis.y.length(), 1e-6)
	var news := playback.advance(delta)
	_stirred = _stirred or news
	if _ik == null or _ik.begin(delta):
		var watched := has_connections(&"posed")
		_poser.show(playback, watched or _watched)
		_watched = watched
		if watched:
			posed.emit(delta)
	if entered or (news and playback.passed):
		_announce(entered)


## Steps the controller, and starts what it chooses. Returns the states entered.
func _direct(delta: float) -> Array[String]:
	_steer()
	if not obeys_controller:
		return Rules.NONE
	var layered := _director.layered
	var ended := _playback.layers.ended(layered, _playback.ended) if layered else _playback.ended
	var entered := _rules.step(delta, ended)
	if entered:
		_director.enter(_rules, true)
	_stirred = layered != null or not _rules.is_at_rest()
	return entered


func _announce(entered: Array[String]) -> void:
	var passed := _playback.passed
	_playback.passed = []
	passed.sort()
	_place_sockets()
	for each in entered:
		state_entered.emit(each)
	for each in passed:
		event_fired.emit(each[2].name, each[3], each[4], each[2].data)


func _part(file: String) -> Object:
	return load((Tint as Script).resource_path.get_base_dir().path_join(file)).new(self)


func _displaying() -> Node:
	if _display == null:
		_display = _part("display.gd")
		add_child(_display, false, INTERNAL_MODE_BACK)
	return _display


func _redress() -> void:
	if _display:
		_display.redress()


func _steer() -> void:
	var values := _rules.values
	_playback.pace = maxf(values.get("speed", 0.0), 0.0)
	_playback.direction = deg_to_rad(values.get("direction", 0.0))
	_playback.turn = deg_to_rad(values.get("turn", 0.0))
	_paced = _playback.pace > 0.0


## Godot would only do so at the end of the frame, after a listener has asked where the hand is.
func _place_sockets() -> void:
	if _ik and _ik.apply():
		return
	for holder in $Sockets.get_children():
		if holder is BoneAttachment3D and holder.is_inside_tree():
			holder.on_skeleton_update()


## A callback costs time even if it does nothing. A script that extends this one may need both.
func _choose_callbacks() -> void:
	if get_script().get_base_script() == null:
		set_process(stepping == Stepping.PROCESS)
		set_physics_process(stepping == Stepping.PHYSICS)


func _free_speeds() -> void:
	var limits := _rules.limits_around("speed")
	_values = _rules.values
	_slowest = maxf(limits[0], 0.0)
	_fastest = limits[1]


func _can_play(clip: String, fade: float) -> bool:
	if not is_node_ready():
		push_error("%s: add it to the scene before it plays a clip" % name)
		return false
	return _has("clip", clip, clips) and _is_fade(fade) and _poser != null


func _is_fade(seconds: float) -> bool:
	if not is_finite(seconds):
		push_error("%s: a fade cannot take %s seconds" % [name, seconds])
	return is_finite(seconds)


func _has(kind: String, wanted: String, known: Variant) -> bool:
	if wanted in known:
		return true
	var names: Array = known.keys() if known is Dictionary else known
	push_error('%s has no %s "%s"; it has %s' % [name, kind, wanted, names])
	return false

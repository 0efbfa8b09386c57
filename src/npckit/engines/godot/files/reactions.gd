extends RefCounted
## One clip library in one character, played by the indices of the original game.
##
## It never chooses a clip and draws no random number. The character's AnimationPlayer keeps it
## alive, and it keeps nothing of the character alive.

## The clip at [param index] passed one of its events. [param data] has the attributes of its KEY.
signal event_fired(event: String, index: int, data: Dictionary)
## A clip that does not loop played to its end.
signal finished(index: int)

const Fitting := preload("fitting.gd")
const Leftovers := preload("leftovers.gd")
const Overlay := preload("overlay.gd")
const Reactions := preload("reactions.gd")
const FORMAT_VERSION := 1
## Seconds. Positions and the times of events are not summed alike.
const SLACK := 1e-6

## Whether the library is installed. If it is not, [member reason] says why.
var ready: bool:
	get:
		return reason.is_empty()
var reason: String:
	get:
		return _refusal if _refusal or is_instance_valid(_player) else "the character was freed"
## The whole table, by index: `name`, `animation` (null if not in the library), `events`, `keys`...
var entries: Array = []
## The index of the clip that is playing or paused. -1 if that is none of this library's.
var active: int:
	get:
		return _indices.get(_player.assigned_animation, -1) if _is_showing() else -1
## While this is off, [method hit] does nothing.
var interruptible := true
## What [method hit] leaves alone: names of the player's animations, or of a controller's states.
var uninterruptible: PackedStringArray = []

var _refusal := ""
var _digest := ""
var _player: AnimationPlayer
var _skeleton: Skeleton3D
## Those of an exported character, whose controller poses the skeleton too. Otherwise null.
var _character: Node
var _overlay: Overlay
var _prefix := ""
## The index of each animation and of its looping twin, by the player's names for them.
var _indices: Dictionary[StringName, int] = {}
## The animation last seen, the time up to which its events have fired, and whether it is over.
var _seen := &""
var _heard := -1.0
var _over := false
var _last_loop := &""
## The player may pose in the middle of [method play], which is not yet a step of the new clip.
var _starting := false
## Signals that wait for the player to finish its step, since a listener may start another clip.
var _due: Array[Callable] = []
var _leftovers: Leftovers


## Installs [param library] into an AnimationPlayer, or the one in or below [param character].
## What that is playing goes on, and a character with none gets one. [param skeleton] is needed only
## to choose among several that fit. Installing a library again returns the first result.
static func install(
	character: Node, library: AnimationLibrary, skeleton: Skeleton3D = null
) -> Reactions:
	var made := Reactions.new()
	var data: Dictionary = library.get_meta(&"npckit", {}) if library else {}
	var players := _below(character, "AnimationPlayer")
	if data.get("format_version") != FORMAT_VERSION:
		made._refusal = "this is no library from the same npckit as this script; export it again"
	elif character == null:
		made._refusal = "there is no character"
	elif players.is_empty():
		# Godot gives none to a model whose clips are all in other files.
		var player := AnimationPlayer.new()
		player.name = "AnimationPlayer"
		character.add_child(player, true)
		made._refusal = made._install(player, library, data, skeleton)
		if not made.ready:
			player.free()
	elif character is not AnimationPlayer and players.size() > 1:
		made._refusal = "the character has %d AnimationPlayers; pass the one to use" % players.size()
	else:
		for link: Dictionary in players[0].mixer_applied.get_connections():
			var other: Object = link.callable.get_object()
			if other is Reactions and other._digest == data.digest:
				if skeleton in [null, other._skeleton]:
					return other
		made._refusal = made._install(players[0], library, data, skeleton)
	return made


## Whether the library has the clip at [param index].
func has(index: int) -> bool:
	return ready and index >= 0 and index < entries.size() and entries[index].animation != null


## Plays a clip from its start, and empties the queue. False, with no change, if it has none.
func play(index: int, loop := false, fade := 0.1) -> bool:
	if not has(index):
		return false
	var animation := _animation(index, loop)
	var again := _player.assigned_animation == animation
	var blend := fade
	if _overlay:
		# Its player must not run by itself, or the controller would pose over it.
		_player.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
		_overlay.fade = fade
		blend = fade if _player.is_playing() else 0.0
	_player.clear_queue()
	_starting = true
	_player.play(animation, blend)
	if again:
		_player.seek(0.0)
	_starting = false
	_start(animation)
	return true


## Plays a clip after those that are playing and queued, or at once if none is playing.
func queue(index: int, loop := false, fade := 0.1) -> bool:
	if not has(index) or not _player.is_playing():
		return play(index, loop, fade)
	_queue(_animation(index, loop), fade)
	return true


## If what the character is doing allows it: calls [param cancel], plays the clip at [param index],
## and then loops the one at [param idle]. Otherwise false, with no change. With an idle of -1 it
## goes back to the last clip that looped, or to the controller's pose.
func hit(index: int, idle := -1, cancel := Callable(), fade := 0.1) -> bool:
	if not has(index) or not (idle == -1 or has(idle)) or not interruptible:
		return false
	var playing := _player.is_playing() or _is_showing()
	if playing and String(_player.assigned_animation) in uninterruptible:
		return false
	if _character and (_character.state in uninterruptible or not _states_let_in()):
		return false
	if cancel.is_valid():
		cancel.call()
	if not play(index, false, fade):  # the callback may have freed the character
		return false
	if idle != -1:
		_queue(_animation(idle, true), fade)
	elif not _overlay and _player.has_animation(_last_loop):
		_queue(_last_loop, fade)
	return true


## Ends this library's clip, if one is active, and the queue. A controller's pose shows again.
func stop() -> void:
	if active >= 0:
		_player.stop(true)
		_over = true


## Whether the states of the controller, and of each behaviour that runs it, let a hit in.
func _states_let_in() -> bool:
	for reference: WeakRef in _character.get_meta(&"_npckit_members", []):
		if reference.get_ref() and not reference.get_ref().is_interruptible():
			return false
	var info: Dictionary = _character.get(&"state_info") if &"state_info" in _character else {}
	return info.get("interruptible", true) and not info.get("final", false)


static func _below(node: Node, type: String) -> Array[Node]:
	var found: Array[Node] = []
	if node:
		found = node.find_children("*", type, true, false)
		if node.is_class(type):
			found.push_front(node)
	return found


func _install(
	player: AnimationPlayer, library: AnimationLibrary, data: Dictionary, skeleton: Skeleton3D
) -> String:
	var root := player.get_node_or_null(player.root_node)
	if root == null:
		return "the AnimationPlayer's root_node leads to no node"
	var why := "there is no Skeleton3D below the AnimationPlayer's root_node; pass the one to use"
	var fitting: Fitting
	for each: Skeleton3D in [skeleton] if skeleton else _below(root, "Skeleton3D"):
		var tried := Fitting.new(data, each)
		if tried.reason:
			why = tried.reason
		elif fitting:
			return "several skeletons fit the library; pass the one to use"
		else:
			fitting = tried
			_skeleton = each
	if fitting == null:
		return why
	_player = player
	_leftovers = Leftovers.new(_skeleton, fitting.bones)
	_digest = data.digest
	_prefix = "npckit_" + _digest.left(8)
	while player.has_animation_library(_prefix):
		_prefix += "_"
	entries = data.entries.duplicate(true)
	player.add_animation_library(_prefix, fitting.fitted(library, root))
	for index in entries.size():
		if has(index):
			_indices[_animation(index, false)] = index
			_indices[_animation(index, true)] = index
	_start(player.assigned_animation)
	player.mixer_applied.connect(_applied.bind(self))  # the argument keeps this alive
	player.animation_finished.connect(_ended)
	player.animation_changed.connect(_moved_on)
	var holder := root.get_parent()
	if holder and holder.has_signal(&"posed") and holder.get(&"clips"):
		_character = holder
		_overlay = Overlay.new(player, _skeleton)
		holder.posed.connect(_posed)
		holder.state_entered.connect(_state_entered)
	return ""


func _animation(index: int, loop: bool) -> StringName:
	return "%s/%s%s" % [_prefix, entries[index].animation, Fitting.LOOPING if loop else ""]


func _queue(animation: StringName, fade: float) -> void:
	var waiting := _player.get_queue()
	var before := _player.assigned_animation if waiting.is_empty() else StringName(waiting[-1])
	_player.set_blend_time(before, animation, fade)
	_player.queue(animation)


func _is_showing() -> bool:
	if not ready or _player.assigned_animation not in _indices:
		return false
	# A player tells a pause from a stop only by where it stands.
	return _player.is_playing() or (not _over and _player.current_animation_position > 0.0)


func _posed(delta: float) -> void:
	_overlay.show(_is_showing(), delta)


func _state_entered(_state: String) -> void:
	# A hit plays on, since cancelling a skill is itself a transition.
	if active >= 0 and _player.assigned_animation.ends_with(Fitting.LOOPING):
		stop()


func _start(animation: StringName) -> void:
	_leftovers.forget()
	if _seen in _indices and animation and animation not in _indices and not _overlay:
		_leftovers.find(_player.get_animation(animation))
	if _player.has_animation(animation) and _player.get_animation(animation).loop_mode:
		_last_loop = animation
	_seen = animation
	_heard = -1.0
	_over = false


func _ended(animation: StringName) -> void:
	if animation != _seen:
		_start(animation)
	if animation in _indices and not _over:
		_hear(INF)
		_over = true
		_due.append(emit_signal.bind(&"finished", _indices[animation]))


func _moved_on(from: StringName, to: StringName) -> void:
	if from == _seen:
		_ended(from)
	_start(to)


func _applied(_self: RefCounted) -> void:
	if _starting:
		return
	if _player.assigned_animation != _seen or (_over and _player.is_playing()):
		_start(_player.assigned_animation)
	if _seen in _indices and _player.is_playing():
		var time := _player.current_animation_position + SLACK
		if time < _heard and _seen.ends_with(Fitting.LOOPING) and _player.get_playing_speed() > 0.0:
			_hear(INF)
			_heard = -1.0
		_hear(time)
	if not _leftovers.reset() and _seen and _player.current_animation_position > 0.0:
		_leftovers.forget()  # no fade moves them any more
	var due := _due
	_due = []
	for each in due:
		each.call()


func _hear(until: float) -> void:
	var index := _indices[_seen]
	for event: Dictionary in entries[index].events:
		if event.time > _heard and event.time <= until:
			_due.append(emit_signal.bind(&"event_fired", event.name, index, event.data))
	_heard = until

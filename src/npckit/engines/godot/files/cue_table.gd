extends RefCounted
## Turns the clip events of characters into the effects and sounds that the game should play.

## [param cue] has the `character`, the `event`, an `effect` and a `sound` (empty for none), and its
## socket's `transform` and `position` in the world.
signal cued(cue: Dictionary)

const World := preload("world.gd")

## While this is on, sounds are left out.
var muted := false

## By event, in the order tried.
var _rules := {}


func _init() -> void:
	for rule: Dictionary in World.FILE.data.cues:
		_rules.get_or_add(rule.event, []).append(rule)


## Hears the events of a character or a body, for as long as both it and this table exist.
func watch(who: Object) -> void:
	var character := World.character_of(who) if who else null
	if character == null:
		push_error("npckit: %s is no character, nor a body that has one yet" % who)
	elif not character.event_fired.is_connected(_hear):
		character.event_fired.connect(_hear.bind(character))


## Hears them no longer.
func unwatch(who: Object) -> void:
	var character := World.character_of(who) if who else null
	if character and character.event_fired.is_connected(_hear):
		character.event_fired.disconnect(_hear)


## Signals the cue for an [param event] of [param character], such as one of a reaction.
func announce(character: Node3D, event: String, data := {}) -> void:
	var mark: Variant = data.get("cue", "")
	# Godot reads every number of a JSON file as a float.
	var text := str(int(mark) if mark is float and mark == floorf(mark) else mark)
	for rule: Dictionary in _rules.get(event, []):
		if rule.type not in [null, character.description.data.name] or rule.cue not in [null, text]:
			continue
		if rule.tag == null or character.has_tag(rule.tag):
			_emit(character, rule)
			return


func _hear(event: String, _clip: String, _fading: bool, data: Dictionary, character: Node3D) -> void:
	announce(character, event, data)


func _emit(character: Node3D, rule: Dictionary) -> void:
	var effect: String = "" if rule.effect == null else rule.effect
	var sound: String = "" if muted or rule.sound == null else rule.sound
	if not (effect or sound):
		return
	var node: Node3D = character if rule.socket == null else character.get_socket(rule.socket)
	if node:
		var place := node.global_transform if node.is_inside_tree() else node.transform
		var cue := {"character": character, "event": rule.event, "effect": effect, "sound": sound}
		cued.emit(cue.merged({"transform": place, "position": place.origin}))

extends RefCounted
## Starts what a controller's states play: a clip or a blend, and perhaps a layer over it.

const Clip := preload("clip.gd")
const Form := preload("form.gd")
const Layers := preload("layers.gd")
const Playback := preload("playback.gd")
const Repertoire := preload("repertoire.gd")
const Rules := preload("rules.gd")
const BAND := {
	"members": [{"clip": "", "offset": 0.0, "share": 0.0}],
	"knots": [{"pace": 0.0, "length": 0.0, "level": 0.0}],
	"low": 0.0, "high": 0.0, "middle": 0.0, "reach": 0.0, "direction": 0.0, "turn": 0.0,
	"steers": false,
}
const STATE := {
	"clip?": "", "gait?": {"bands": [BAND]}, "mask?": [0.0], "over?": "", "fade": 0.0, "ik": 0.0,
	"inertialize": false, "additive": false, "final": false, "interruptible": false,
}

## The clip that the present state plays as a layer, or null.
var layered: Clip

var _repertoire: Repertoire
var _playback: Playback


func _init(repertoire: Repertoire, playback: Playback) -> void:
	_repertoire = repertoire
	_playback = playback


## Says why the character of [param description] cannot play [param controller], or nothing.
## [param export] is the description that the controller came in, or else the character's own.
static func refusal(controller: Variant, description: Dictionary, export: Dictionary) -> String:
	var fault := Rules.refusal(controller)
	fault = fault if fault else Form.fault(controller.states, [STATE], "states")
	if fault:
		return fault
	var states := Form.named(controller.states)
	for state: Dictionary in controller.states:
		var needed: Array = [] if state.gait != null else [state.clip]
		var sound: bool = state.gait == null or not state.gait.bands.is_empty()
		for band: Dictionary in state.gait.bands if state.gait != null else []:
			needed += band.members.map(func(member: Dictionary) -> String: return member.clip)
			sound = sound and not band.knots.is_empty()
			for knot: Dictionary in band.knots:
				sound = sound and knot.level >= 0 and knot.level <= band.members.size() - 1
		if state.over != null:
			sound = sound and state.gait == null and state.over in states and state.mask != null
			sound = sound and state.mask.size() == description.joints.size()
		if not sound:
			return 'the state "%s" was not exported for this model' % state.name
		for id: Variant in needed:
			var own := _duration(description, id)
			if own < 0.0 or not is_equal_approx(own, _duration(export, id)):
				var why := "lacks" if own < 0.0 else "has in another version"
				return 'the state "%s" needs "%s", a clip that the model %s' % [state.name, id, why]
	return ""


static func _duration(description: Dictionary, id: Variant) -> float:
	for list: Variant in [description.get("clips"), description.get("copies")]:
		if list is Dictionary and not Form.fault(list.get(id), {"duration": 0.0}, "it"):
			return list[id].duration
	return -1.0


## Fades to the state of [param rules]. Unless [param restart], what plays already plays on.
func enter(rules: Rules, restart: bool) -> void:
	var state: Dictionary = rules.states[rules.state]
	var fade: float = state.fade if _playback.newest else 0.0
	var had := layered
	layered = _repertoire.clip(state.clip) if state.over != null else null
	var layer := _layer(state) if layered else null
	if had and (restart or had != layered):
		_playback.layers.stop(had, fade)
	if layer and not _playback.play_layer(layer, fade):
		push_error('the state "%s" finds %d layers playing already' % [state.name, Layers.MOST])
	# What plays beneath a layer goes on as it was.
	var base: Dictionary = rules.states[state.over] if layered else state
	var anew := restart and not (had or layered)
	_playback.play(_repertoire.move(base), base.loop, fade, state.inertialize, anew)


func _layer(state: Dictionary) -> Layers.Layer:
	var layer := Layers.Layer.new()
	layer.clip = layered
	layer.mask = _repertoire.mask(state.mask, layered)
	layer.base = _repertoire.base_of(layered) if state.additive else null
	layer.loops = state.loop and layered.duration > 0.0
	layer.goal = 1.0
	return layer

extends SceneTree
## Uses what a trace cannot show of a character, and writes down what it sees.

const Character := preload("res://npckit/character.gd")
const DT := 1.0 / 60.0

var _seen := {}


func _process(_delta: float) -> bool:
	_polls()
	_facts()
	_listeners()
	_live_changes()
	FileAccess.open("res://.seen", FileAccess.WRITE).store_string(JSON.stringify(_seen))
	return true


func _made(id: String) -> Character:
	var npc: Character = load("res://%s.tscn" % id).instantiate()
	npc.stepping = Character.Stepping.MANUAL
	root.add_child(npc)
	return npc


func _run(npc: Character, steps: int) -> void:
	for step in steps:
		npc.step(DT)


func _pose(npc: Character) -> Array:
	var skeleton := npc.get_skeleton()
	return range(skeleton.get_bone_count()).map(skeleton.get_bone_pose)


func _polls() -> void:
	_seen.polls = []
	for index in 12:
		var npc := _made("own")
		var steps := 0
		npc.speed = 1.0
		while npc.state == "idle" and steps < 100:
			npc.step(DT)
			steps += 1
		_seen.polls.append(steps)


func _facts() -> void:
	var npc := _made("player")
	_seen.has = [npc.has_parameter("turn"), npc.has_parameter("wings")]
	_seen.infos = [npc.state_info]
	_seen.speeds = []
	for speed: float in [1.0, 1.1, 0.0, -1.0, 1.2, 1.3]:
		npc.speed = speed
		npc.step(DT)
		_seen.speeds.append([npc.speed, npc.state])
	npc.trigger("Attack")
	npc.step(DT)
	_seen.infos.append(npc.state_info)
	_seen.finishes = [npc.finishes]
	_run(npc, 200)
	_seen.finishes.append(npc.finishes)
	npc.trigger("Die")
	_run(npc, 300)
	_seen.finishes.append(npc.finishes)


## One whose listener moves every bone must be posed as its twin is, then and afterwards.
func _listeners() -> void:
	var npc := _made("player")
	var twin := _made("player")
	var skeleton := npc.get_skeleton()
	_seen.afresh = []
	var meddle := func(_delta: float) -> void:
		_seen.afresh.append(_pose(npc) == _pose(twin))
		for bone in skeleton.get_bone_count():
			skeleton.set_bone_pose_scale(bone, Vector3.ONE * 2.0)
	npc.posed.connect(meddle)
	for step in 3:
		twin.step(DT)
		npc.step(DT)
	npc.posed.disconnect(meddle)
	twin.step(DT)
	npc.step(DT)
	meddle.call(DT)


func _live_changes() -> void:
	var npc := _made("player")
	var twin := _made("player")
	var other := _made("player")
	for each: Character in [npc, twin]:
		each.speed = 0.6
		each.set_parameter("direction", 30.0)
		_run(each, 40)
	var data: Dictionary = npc.description.data.duplicate(true)
	data.controller.parameters.append({"name": "weary", "type": "bool", "default": 0})
	for state: Dictionary in data.controller.states:
		if state.name == "move":
			state.transitions[-1].conditions = [{"parameter": "speed", "operator": "<", "value": 0.5}]
	_seen.accepted = npc.set_controller(data)
	_run(npc, 5)
	_run(twin, 5)
	_seen.kept = [npc.state, npc.speed, npc.get_parameter("direction"), _pose(npc) == _pose(twin)]
	_seen.weary = [npc.has_parameter("weary"), other.has_parameter("weary")]
	npc.speed = 0.4
	npc.step(DT)
	_seen.by_new_rule = npc.state

	var entered: Array[String] = []
	twin.state_entered.connect(entered.append)
	data = twin.description.data.controller.duplicate(true)
	data.states = data.states.filter(func(state: Dictionary) -> bool: return state.name == "idle")
	data.states[0].transitions = []
	twin.set_controller(data)
	_run(twin, 30)
	_run(other, 30)
	_seen.dropped = [entered, _pose(twin) == _pose(other)]

extends Node
## Loads the export's characters and props when they are first wanted, and lets unused ones go.
##
## A model is in use while a node that was spawned here from it exists. In the scene it steps itself.

const World := preload("world.gd")

## Seconds for which an unused model is kept.
@export var release_after := 30.0
## Bytes above which unused models go sooner.
@export var memory_budget := 512e6

## The ids of the characters, and the names of the props.
var names: Array:
	get:
		return _models.keys()
## Those that are held, least recently used first.
var loaded: Array:
	get:
		return _held.keys()
## The bytes of their meshes, keys and textures. A model that several share is counted once.
var memory: int:
	get:
		var sizes := {}
		for each: String in _held:
			sizes[_models[each]] = World.FILE.data.memory[_models[each]]
		return sizes.values().reduce(func(sum: int, size: int) -> int: return sum + size, 0)

## By name: the id of its model, and the path of its scene.
var _models := {}
var _paths := {}
## By name: its `scenes` by path, the ids of its `users`, and when it was last `used`.
var _held := {}
var _requested := {}
var _time := 0.0
var _warned := false


func _init() -> void:
	for character: Dictionary in World.FILE.data.characters:
		_models[character.id] = character.model
		_paths[character.id] = World.path_of(character.id + ".tscn")
	for prop: Dictionary in World.FILE.data.props:
		_models[prop.name] = prop.id
		_paths[prop.name] = World.path_of("props/%s.glb" % prop.id)


func _process(delta: float) -> void:
	step(delta)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		for model: String in _requested:  # Godot keeps a request until it is collected
			ResourceLoader.load_threaded_get(_paths[model])


## Makes a character or a prop, which the game adds to its scene. It waits for any loading.
func spawn(model: String) -> Node3D:
	return _spawn(model, _paths[model]) if World.has("model", model, _models) else null


## Makes a character within the body that steers it.
func spawn_body(model: String) -> Node3D:
	var ids: Array = World.FILE.data.characters.map(func(each: Dictionary) -> String: return each.id)
	return _spawn(model, World.path_of(model + "_body.tscn")) if World.has("body", model, ids) else null


## Starts to load it on another thread, so that a later spawn need not pause the game.
func request(model: String) -> void:
	if World.has("model", model, _models) and model not in _held and model not in _requested:
		_requested[model] = true
		ResourceLoader.load_threaded_request(_paths[model])


## Goes [param delta] seconds on, and releases what has waited long enough or does not fit.
func step(delta: float) -> void:
	_time += delta
	for model: String in _requested.keys():
		var status := ResourceLoader.load_threaded_get_status(_paths[model])
		if status != ResourceLoader.THREAD_LOAD_IN_PROGRESS:
			_hold(model, _paths[model])
	for model: String in _held.keys():
		var users: Array = _held[model].users
		while users and not is_instance_id_valid(users[-1]):
			users.pop_back()
		if users:
			_touch(model)
	for model: String in _held.keys():
		var held: Dictionary = _held[model]
		if held.users or (_time - held.used < release_after and memory <= memory_budget):
			break
		_held.erase(model)
	var over := memory > memory_budget
	if over and not _warned:
		var said := "npckit: the models in use take %.1f MB, which is over the budget of %.1f MB"
		push_warning(said % [memory / 1e6, memory_budget / 1e6])
	_warned = over


func _spawn(model: String, path: String) -> Node3D:
	var scene := _hold(model, path)
	if scene == null:
		return null
	var node: Node3D = scene.instantiate()
	var users: Array = _held[model].users
	if nearest_po2(users.size()) == users.size():  # seldom, since a step looks only at the last
		users.assign(users.filter(func(id: int) -> bool: return is_instance_id_valid(id)))
	users.append(node.get_instance_id())
	return node


func _hold(model: String, path: String) -> PackedScene:
	var scenes: Dictionary = _held[model].scenes if model in _held else {}
	if _requested.erase(model):
		scenes[_paths[model]] = ResourceLoader.load_threaded_get(_paths[model])
	if scenes.get(path) == null:
		scenes[path] = load(path)
	if scenes[path]:
		_held.get_or_add(model, {"scenes": scenes, "users": []})
		_touch(model)
	return scenes[path]


func _touch(model: String) -> void:
	var held: Dictionary = _held[model]
	held.used = _time
	_held.erase(model)
	_held[model] = held

extends SceneTree
## Plays the cases of support/worlds.py, and uses props, the registry and the selector as a game would.

const Behavior := preload("res://npcs/npckit/behavior.gd")
const CueTable := preload("res://npcs/npckit/cue_table.gd")
const Registry := preload("res://npcs/npckit/registry.gd")
const World := preload("res://npcs/npckit/world.gd")
const Generator := preload("res://tables/npckit/generator.gd")
const Selector := preload("res://tables/npckit/selector.gd")
const SCENE := "res://npcs/fighter.tscn"

var job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://.job"))
var seen := {}


func _initialize() -> void:
	await process_frame
	seen.registry = await registry()
	for case: String in job.cases:
		seen[case] = replay(case)
	seen.props = props()
	seen.choices = choices()
	seen.by_itself = await by_itself()
	seen.body = body()
	print("REFUSALS")
	seen.refusals = refusals()
	FileAccess.open("res://.seen", FileAccess.WRITE).store_string(JSON.stringify(seen, "", false, true))
	quit()


func made(number: int) -> Node3D:
	var npc: Node3D = load(SCENE).instantiate()
	npc.stepping = npc.Stepping.MANUAL
	npc.position.x = number
	npc.rotation.y = number
	npc.set_meta(&"number", number)
	root.add_child(npc)
	return npc


func number_of(npc: Node) -> int:
	return npc.get_meta(&"number")


func replay(case: String) -> Dictionary:
	var behavior := Behavior.new(case)
	var table := CueTable.new()
	var cast := {}
	var calls := []
	var cues := []
	var steps := []
	var logged := []
	for state: String in behavior.states:
		behavior.on_exit(state, func(who: Node) -> void: calls.append(["exit", state, number_of(who)]))
		behavior.on_enter(state, func(who: Node) -> void: calls.append(["enter", state, number_of(who)]))
	table.cued.connect(func(cue: Dictionary) -> void:
		var at: Vector3 = cue.position
		cues.append([number_of(cue.character), cue.event, cue.effect, cue.sound, [at.x, at.y, at.z]])
	)
	for orders: Array in job.cases[case]:
		for order: Array in orders:
			obey(behavior, table, cast, order)
		var moved := behavior.step(job.dt)
		for entry: Dictionary in behavior.get_log().slice(logged.size()):
			logged.append([entry.time, number_of(entry.character), entry.event, entry.old, entry.new])
		cast.sort()
		for npc: Node in cast.values():
			npc.step(job.dt)
		steps.append({
			"states": cast.values().map(behavior.state_of),
			"controllers": cast.values().map(func(npc: Node) -> String: return npc.state),
			"moved": moved.map(number_of), "calls": calls.duplicate(), "cues": cues.duplicate(),
		})
		calls.clear()
		cues.clear()
	var counters := behavior.counters.values().slice(0, 4)
	behavior.free()
	return {"steps": steps, "log": logged, "counters": counters}


func obey(behavior: Behavior, table: CueTable, cast: Dictionary, order: Array) -> void:
	var find := func(number: float) -> Node: return cast.get(number)
	var who: Variant = order[-1].map(find) if order[-1] is Array else null
	match order[0]:
		"add":
			for number: float in order[1]:
				if number not in cast:
					cast[number] = made(int(number))
				table.watch(cast[number])
				behavior.add(cast[number], order[2] if order[2] else "")
		"remove":
			who[0].free()
			cast.erase(order[1][0])
		"send":
			behavior.send(order[1], who)
		"set":
			behavior.set_parameter(order[1], order[2], who)
		"trigger":
			behavior.trigger(order[1], who)
		"tag":
			for npc: Node in who:
				npc.tag(order[1])
		"mute":
			table.muted = order[1]
		"replace":
			assert(behavior.replace(World.FILE.data.behaviors[order[1]]) == order[2])


func props() -> Dictionary:
	var npc := made(1)
	var other := made(2)
	npc.play("Walk", 0.0)
	npc.step(0.3)
	npc._place_sockets()
	var found := {"matrices": []}
	for socket: String in job.sockets:
		var at: Transform3D = npc.attach(socket, "a plank").global_transform
		found.matrices.append(range(3).map(func(row: int) -> Array:
			return [at.basis.x[row], at.basis.y[row], at.basis.z[row], at.origin[row]]))
	var first: Node = npc.attachments.head
	var own := MeshInstance3D.new()
	own.mesh = BoxMesh.new()
	npc.set_display({"alpha": 0.5, "outline": Color.RED})
	npc.attach("head", own)
	var checks := {"replaced": first.is_queued_for_deletion(), "faded": own.get_child_count(true) == 2}
	other.attach("hand_l", own)
	checks.handed = "head" not in npc.attachments and other.attachments == {"hand_l": own}
	checks.restored = own.get_child_count(true) == 0 and own.cast_shadow == 1
	checks.returned = other.detach("hand_l") == own and own.get_parent() == null
	own.free()
	npc.attachments.grip.free()
	npc.set_display({"highlight": 1})
	checks.left = npc.attachments.keys() == ["hand_r", "lowerarm.l", "carry"]
	npc.set_display({"alpha": 1, "outline": false, "highlight": 0})
	checks.idle = not npc._display.is_processing()
	other.set_display({"alpha": 0.5, "outline": Color.RED, "tint": Color.RED})
	other.free()
	found.checks = checks
	return found


func registry() -> Array:
	var models := Registry.new()
	var said := []
	var note := func() -> void:
		said.append([models.loaded, ResourceLoader.has_cached("res://npcs/models/fighter-model.glb")])
	models.release_after = 10
	note.call()
	var npc := models.spawn("fighter")
	root.add_child(npc)
	npc.set_display({"outline": Color.RED})
	models.spawn("a plank").free()
	var mesh: WeakRef = weakref(npc.find_children("*", "MeshInstance3D")[0].mesh)
	said.append(models.memory)
	models.step(9)
	note.call()
	models.step(2)
	note.call()
	npc.free()
	models.step(9)
	note.call()
	models.step(2)
	note.call()
	said.append(mesh.get_ref() == null)
	models.request("fighter")
	while models.loaded.is_empty():
		await process_frame
		models.step(0)
	note.call()
	models.memory_budget = 1
	models.step(0)
	said.append(models.loaded)
	models.free()
	return said


func choices() -> Dictionary:
	var found := {"draws": [], "chosen": []}
	var generator := Generator.new(1)
	for state: String in job.states:
		generator.restore(state.to_int())
		for n in 200:
			var floats := [generator.unit(), generator.uniform(), generator.uniform(-0.1, 7.3)]
			var bits := PackedFloat64Array(floats).to_byte_array().hex_encode()
			found.draws.append([bits, generator.integer(-5, n - 8), str(generator.save())])
	for table: Dictionary in job.tables:
		var selector := Selector.new(table.names, table.weights, table.variants)
		generator.restore(table.state.to_int())
		for wish: Array in table.wishes:
			found.chosen.append([selector.has(wish[0]), selector.choose(wish[0], generator, wish[1], wish[2])])
	found.names = Selector.new(load("res://tables/models/brute.tres")).names
	found.seeded = Generator.new(1).unit()
	return found


## It steps itself, takes a new export, and keeps hits out of a state that allows none.
func by_itself() -> Array:
	var behavior := Behavior.new("patrol")
	var npc := made(0)
	var reactions: RefCounted = load("res://tables/npckit/reactions.gd").install(
		npc, load("res://tables/models/brute.tres"))
	root.add_child(behavior)
	behavior.add(npc)
	var said := [reactions.hit(int(job.hit))]
	behavior.send("see")
	behavior.send("reach", npc)
	await process_frame
	await process_frame
	said += [behavior.in_state("attack") == [npc], reactions.hit(int(job.hit))]
	var newer: Dictionary = World.read_again()
	newer.behaviors.patrol = newer.behaviors.later
	FileAccess.open(World.FILE.resource_path, FileAccess.WRITE).store_string(JSON.stringify(newer))
	said += [behavior.reload(), behavior.state_of(npc), behavior.get_parameter("health", npc)]
	behavior.remove(npc)
	return said + [reactions.hit(int(job.hit))]


func body() -> Array:
	var models := Registry.new()
	var behavior := Behavior.new()
	var guard := models.spawn_body("fighter")
	behavior.add(guard)
	for node: Node in [models, behavior, guard]:
		root.add_child(node)
	behavior.send("see_enemy", guard)
	return [behavior.step(0.1) == [guard], guard.character.get_parameter("Motion"), models.loaded]


func refusals() -> Array:
	var behavior := Behavior.new("patrol")
	var npc := made(0)
	root.add_child(behavior)
	behavior.send("see", npc)
	behavior.add(npc, "hero")
	behavior.add(npc)
	behavior.send("sea")
	behavior.set_parameter("tired", 0.5)
	var wrong: Dictionary = World.FILE.data.behaviors.later.duplicate(true)
	wrong.base.states[0].drive = {"Motion": 0.5}
	behavior.replace(wrong)
	behavior.replace({"base": {}, "units": {}})
	npc.attach("hand", "a plank")
	npc.attach("head", "torch")
	npc.set_display({"visible": false, "alpha": 2})
	npc.set_display({"glow": 1})
	Selector.new(["HIT", "HIT"], 1, {"bow": {0: "HIT"}})
	Generator.new(0)
	return ["sleep" in behavior.states, npc.attachments.is_empty(), npc.display.visible]

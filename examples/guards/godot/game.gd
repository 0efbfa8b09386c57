extends Node3D
## Guards patrol, and fight a thief. Run ../export.py first; ../sentry.toml is their mind.

const Behavior := preload("res://npcs/npckit/behavior.gd")
const Body := preload("res://npcs/npckit/body.gd")
const BEATS := [[3, 2, 3, -4], [-6, 0.5, -1, -3], [-2, -6, -4.5, -1]]  # from (x, z) to (x, z)
var minds := Behavior.new("sentry")
var posts := {}
var health := {}
@onready var thief := spawn(Vector3(0, 1, 7.5), Color("d9a514"), 20)

func _ready() -> void:
	$Navigation.bake_navigation_mesh(false)
	add_child(minds)
	thief.navigation_layers = 0
	thief.avoids = false
	thief.top_speed = thief.run_speed
	for beat: Array in BEATS:
		var guard := spawn(Vector3(beat[0], 1.5, beat[1]), Color("2f55b5"), 2)
		posts[guard] = [Vector3(beat[2], 1, beat[3]), guard.position]
		guard.arrived.connect(posts[guard].reverse)
		minds.add(guard)

func spawn(at: Vector3, tint: Color, lives: int) -> Body:
	var body: Body = preload("res://npcs/guard_body.tscn").instantiate()
	body.position = at
	add_child(body)
	body.character.tint = tint
	body.character.attach("hand", "spear")
	body.character.event_fired.connect(func(event: String, ..._more: Array) -> void:
		if event == "OnEnemyAttackImpact": strike(body))
	health[body] = lives
	return body

func strike(by: Body) -> void:
	for foe: Body in posts.keys() if by == thief else [thief]:
		if foe.position.distance_to(by.position + by.forward * 0.7) < 1.2 and health[foe] > 0:
			health[foe] -= 1
			foe.character.trigger("Hit" if health[foe] else "Die")
			if foe != thief and not health[foe]: minds.send("die", foe)

func _physics_process(delta: float) -> void:
	var keys := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	thief.move_to(thief.position + Vector3(keys.x, 0, keys.y) * 2)
	if Input.is_action_just_pressed("ui_accept"): thief.character.trigger("Attack")
	$Camera.position = $Camera.position.lerp(thief.position + Vector3(0, 3.4, 5.5), 4 * delta)
	for guard: Body in posts:
		var to := thief.position - guard.position
		var state := minds.state_of(guard)
		minds.set_parameter("distance", to.length() if health[thief] else 99.0, guard)
		minds.set_parameter("bearing", rad_to_deg(guard.forward.angle_to(to.slide(Vector3.UP))), guard)
		minds.set_parameter("eager", fmod(minds.time + guard.get_index() * 1.3, 4) < 0.5, guard)
		guard.top_speed = guard.run_speed if state == "chase" else guard.walk_speed
		guard.face(null if state in ["patrol", "chase"] else thief.position)
		match state:
			"patrol": guard.move_to(posts[guard][0])
			"chase", "strike": guard.move_to(thief.position, 0.9)
			"circle": guard.move_to(thief.position - to.normalized().rotated(Vector3.UP, 0.5) * 2.2)
			_: guard.stop()

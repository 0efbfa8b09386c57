extends Node3D
## Shows a character at rest, in an automatic cycle of its clips, and in each clip, side by side.

const Character := preload("character.gd")
## Seconds for which a clip that does not loop is held, and the least that the cycle gives a clip.
const PAUSE := 0.6
const LEAST_TURN := 1.5

@export var characters: Array[PackedScene] = []

var _shown := 0
var _stage: Node3D

@onready var _camera: Camera3D = $Camera
@onready var _title: Label = $Title


func _ready() -> void:
	show_character(0)
	get_viewport().size_changed.connect(func() -> void: show_character(_shown))


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_right"):
		show_character(_shown + 1)
	elif event.is_action_pressed(&"ui_left"):
		show_character(_shown - 1)


func show_character(index: int) -> void:
	_shown = posmod(index, characters.size())
	if _stage:
		_stage.free()
	_stage = Node3D.new()
	add_child(_stage)

	var resting := _add("Rest pose")
	resting.stepping = Character.Stepping.MANUAL
	if resting.get_skeleton():
		resting.get_skeleton().reset_bone_poses()
	var names := resting.clips.keys()
	if not names.is_empty():
		_cycle(_add("Cycle"), names)
	for clip: String in names:
		var speed: Variant = resting.clips[clip].speed
		_cycle(_add(clip + (", %.2f m/s" % speed if speed else "")), [clip])

	var data: Dictionary = resting.description.data
	_title.text = data.name
	if characters.size() > 1:
		_title.text += "   (%d of %d: left and right keys)" % [_shown + 1, characters.size()]
	_arrange(data.height, data.reach, data.heading)


func _add(caption: String) -> Character:
	var cell := Node3D.new()
	var character: Character = characters[_shown].instantiate()
	var label := Label3D.new()
	label.text = caption
	label.no_depth_test = true
	label.vertical_alignment = VERTICAL_ALIGNMENT_TOP
	label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	cell.add_child(character)
	cell.add_child(label)
	_stage.add_child(cell)
	return character


func _cycle(character: Character, names: Array) -> void:
	character.obeys_controller = false
	if names.size() == 1 and character.clips[names[0]].loop:
		character.play(names[0], 0.0)
		return
	var tween := character.create_tween().set_loops()
	for clip: String in names:
		var facts: Dictionary = character.clips[clip]
		tween.tween_callback(character.play.bind(clip))
		tween.tween_interval(maxf(facts.duration + (0.0 if facts.loop else PAUSE), LEAST_TURN))


## Lays the cells out in a grid that fills the window. Metres, and radians about +Y.
func _arrange(height: float, reach: float, heading: float) -> void:
	var cell := Vector2(maxf(2.2 * reach, height), maxf(1.35 * height, 1.2 * reach))
	var aspect := get_viewport().get_visible_rect().size.aspect()
	var count := _stage.get_child_count()
	var columns := 1
	var size := INF
	for tried in range(1, count + 1):
		var needed := maxf(ceili(float(count) / tried) * cell.y, tried * cell.x / aspect)
		if needed < size:
			size = needed
			columns = tried
	for index in count:
		var holder: Node3D = _stage.get_child(index)
		holder.position.x = (index % columns - (columns - 1) / 2.0) * cell.x
		holder.position.y = -floorf(float(index) / columns) * cell.y
		(holder.get_child(0) as Node3D).rotation.y = 0.5 - heading
		var label: Label3D = holder.get_child(1)
		label.pixel_size = cell.x / label.width * 1.1
		label.width /= 1.1
		label.position.y = -0.04 * height
	var rows := ceili(float(count) / columns)
	_camera.size = 1.1 * size
	_camera.position = Vector3(0.0, 0.55 * height - (rows - 1) / 2.0 * cell.y, 4.0 * cell.x)
	_camera.near = 0.1 * cell.x
	_camera.far = 8.0 * cell.x

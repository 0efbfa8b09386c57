extends Node
## How one character is shown: its alpha, highlight and outline. It is made on first use.

const Shown := preload("shown.gd")
const USUAL := {"alpha": 1.0, "highlight": 0.0, "outline": Color.TRANSPARENT}
const KEYS: Array[String] = ["visible", "alpha", "highlight", "outline", "tint"]

var values := USUAL.duplicate()

var _character: Node3D
var _shown: Array[Shown] = []
## Whether it is gone, faded, highlighted and outlined, as `_shown` was made.
var _needs := []


func _init(character: Node3D) -> void:
	_character = character
	character.get_node(^"Tint").changed.connect(redress)
	process_priority = 1


func _ready() -> void:
	set_process(not _shown.is_empty())


func _process(_delta: float) -> void:
	for each in _shown:
		if not (is_instance_valid(each.part) and _character.is_ancestor_of(each.part)):
			redress()
			return
		each.follow()


## Sets what is given; or, if any value is refused, prints an error and sets none.
func change(given: Dictionary) -> bool:
	var checked := {}
	for key: String in given:
		checked[key] = _checked(key, given[key])
		if checked[key] is String:
			push_error("%s: %s" % [_character.name, checked[key]])
			return false
	for key: String in USUAL:
		values[key] = checked.get(key, values[key])
	_character.visible = checked.get("visible", _character.visible)
	if "tint" in checked:
		_character.tint = checked.tint
	if _needs != _needed():
		redress()
	else:
		_paint()
	return true


## Starts again from the meshes and materials that the character has now.
func redress() -> void:
	for each in _shown:
		each.restore()
	_shown.clear()
	_needs = _needed()
	for holder: NodePath in [^"Model", ^"Sockets"] if true in _needs else []:
		for part in _character.get_node(holder).find_children("*", "MeshInstance3D", true, false):
			if part.mesh and not part.has_meta(Shown.TAKEN):
				_shown.append(Shown.new(part, values))
	set_process(not _shown.is_empty())
	_paint()


func _paint() -> void:
	for each in _shown:
		each.paint(values, _character.description.data.height)


func _needed() -> Array:
	return [values.alpha == 0.0, values.alpha < 1.0, values.highlight > 0.0, values.outline.a > 0.0]


## Gives the value as it is kept, or else the words for what is wrong with it.
static func _checked(key: String, value: Variant) -> Variant:
	var type := typeof(value)
	if key not in KEYS:
		return 'there is no display option "%s"; there are %s' % [key, KEYS]
	if key == "visible":
		return value if type == TYPE_BOOL else "visible is true or false"
	if key in ["alpha", "highlight"]:
		var fits: bool = type in [TYPE_INT, TYPE_FLOAT, TYPE_BOOL] and float(value) >= 0.0
		if fits and float(value) <= 1.0:
			return float(value)
		return "%s is from 0 to 1" % key
	if type == TYPE_NIL or (type == TYPE_BOOL and not value):
		return Color.TRANSPARENT
	if type == TYPE_STRING and Color.html_is_valid(value):
		return Color.html(value)
	return value if type == TYPE_COLOR else '%s is a Color, "#rrggbb" or false' % key

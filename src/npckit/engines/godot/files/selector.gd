extends RefCounted
## Chooses an animation's original index by the start of its name, exactly as npckit does.
##
## It has no state: all chance is in the generator given.

const Generator := preload("generator.gd")
const NO_MATCH := -1

## By original index. Empty if the arguments were refused.
var names: PackedStringArray = []

var _upper: PackedStringArray = []
var _weights: PackedFloat32Array = []
var _variants: Dictionary = {}


## [param table] is an exported library, or a list of names. [param weights] is one for all, or one
## for each entry. [param variants] says, for each weapon, which entries stand in for which, by
## index or by name: [code]{"bow": {"HIT1": "BOW_HIT", 4: 9}}[/code].
func _init(table: Variant, weights: Variant = 1.0, variants: Dictionary = {}) -> void:
	var refusal := _read(table, weights)
	for weapon: Variant in variants:
		refusal = refusal if refusal else _add_variants(weapon, variants[weapon])
	if refusal:
		push_error("npckit: " + refusal)
		names.clear()
		_upper.clear()


## Tells whether a name, as it is written, starts with [param prefix] in upper case. Draws nothing.
func has(prefix: String) -> bool:
	return not _starting(names, prefix.to_upper()).is_empty()


## Gives the index of an entry whose name starts with [param prefix], for one float of
## [param generator]. With no such entry it is -1, and nothing is drawn. A roll that no running sum
## exceeds gives index 0 of the table. The variant for [param weapon] is applied last.
func choose(prefix: String, generator: Generator, match_case := false, weapon: Variant = null) -> int:
	var candidates := _starting(names, prefix) if match_case else _starting(_upper, prefix.to_upper())
	if candidates.is_empty():
		return NO_MATCH
	var roll := generator.uniform()
	var total := 0.0
	for index in candidates:
		total = Generator.single(total + _weights[index])
	var chosen := 0
	var sum := 0.0
	for index in candidates:
		sum += Generator.single(_weights[index] / total) if total > 0.0 else 0.0
		if sum > roll:
			chosen = index
			break
	return _variants.get(weapon, {}).get(chosen, chosen)


## Returns why it cannot, or nothing.
func _read(table: Variant, weights: Variant) -> String:
	if table is AnimationLibrary and table.has_meta(&"npckit"):
		for entry: Dictionary in table.get_meta(&"npckit").entries:
			names.append(entry.name)
	elif table is Array or table is PackedStringArray:
		names = PackedStringArray(table).duplicate()
	else:
		return "a table is a library that npckit exported, or a list of names"
	for each in names:
		_upper.append(each.to_upper())
	if weights is float or weights is int:
		_weights.resize(names.size())
		_weights.fill(weights)
	elif typeof(weights) >= TYPE_ARRAY:
		_weights = PackedFloat32Array(Array(weights))
	var is_sound := func(weight: float) -> bool: return is_finite(weight) and weight >= 0.0
	if _weights.size() != names.size() or not Array(_weights).all(is_sound):
		return "give one weight for all, or %d; none below 0" % names.size()
	return ""


func _add_variants(weapon: Variant, stated: Dictionary) -> String:
	_variants[weapon] = {}
	for old: Variant in stated:
		for entry: Variant in [old, stated[old]]:
			if _indices(entry).is_empty():
				return 'there is no animation "%s"; there are %s' % [entry, names]
		var standing := _indices(stated[old])
		if standing.size() > 1:
			return 'several are called "%s"; give one of their indices: %s' % [stated[old], standing]
		for index in _indices(old):
			_variants[weapon][index] = standing[0]
	return ""


func _indices(entry: Variant) -> Array[int]:
	var found: Array[int] = []
	var is_name: bool = entry is String or entry is StringName
	var exact := is_name and names.has(entry)
	for index in names.size():
		if not is_name:
			if (entry is int or entry is float) and entry == index:
				found.append(index)
		elif names[index] == entry if exact else _upper[index] == entry.to_upper():
			found.append(index)
	return found


static func _starting(among: PackedStringArray, prefix: String) -> Array[int]:
	var found: Array[int] = []
	for index in among.size():
		if among[index].begins_with(prefix):
			found.append(index)
	return found

extends RefCounted
## Checks JSON data before any of it is used, so that a change is made whole or not at all.


## Says where [param value] is not like [param form], or nothing. A form is an example: a list's
## has one item, and a key that ends in "?" may be null.
static func fault(value: Variant, form: Variant, place: String) -> String:
	var type := TYPE_FLOAT if value is int else typeof(value)
	if type != typeof(form) or (value is float and not is_finite(value)):
		return "%s must be of the type %s" % [place, type_string(typeof(form))]
	var found := ""
	if form is Array:
		for index: int in value.size():
			found = found if found else fault(value[index], form[0], "%s[%d]" % [place, index])
	elif form is Dictionary:
		for entry: String in form:
			var key := entry.trim_suffix("?")
			if key not in value:
				return '%s has no "%s"' % [place, key]
			if not found and (value[key] != null or key == entry):
				found = fault(value[key], form[entry], "%s.%s" % [place, key])
	return found


## The dictionaries of [param items], by their `name`.
static func named(items: Array) -> Dictionary:
	var found := {}
	for item: Dictionary in items:
		found[item.name] = item
	return found

// JSON for the stand-in. `Fit` refuses what JsonUtility cannot read or would silently pass over.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Text.RegularExpressions;

static class Json
{
    public static object Parse(string text)
    {
        var tokens = Regex.Matches(text, @"""(?:[^""\\]|\\.)*""|[\[\]{}]|[^\s,:\[\]{}]+");
        return Value(new Queue<string>(tokens.Cast<Match>().Select(match => match.Value)));
    }

    static object Value(Queue<string> tokens)
    {
        string token = tokens.Dequeue();
        if (token == "[" || token == "{")
        {
            var items = new List<object>();
            while (tokens.Peek() != "]" && tokens.Peek() != "}") items.Add(Value(tokens));
            tokens.Dequeue();
            if (token == "[") return items;
            return Enumerable.Range(0, items.Count / 2).ToDictionary(i => (string)items[2 * i], i => items[2 * i + 1]);
        }
        if (token[0] == '"') return Regex.Unescape(token.Substring(1, token.Length - 2));
        if (token == "true" || token == "false") return token == "true";
        return token == "null" ? null : (object)double.Parse(token, CultureInfo.InvariantCulture);
    }

    public static object Fit(object value, Type type)
    {
        if (value == null) throw new Exception("null for " + type);
        if (type.IsArray)
        {
            var items = (List<object>)value;
            if (type.GetElementType().IsArray) throw new Exception("an array of arrays");
            var array = Array.CreateInstance(type.GetElementType(), items.Count);
            for (int i = 0; i < items.Count; i++) array.SetValue(Fit(items[i], type.GetElementType()), i);
            return array;
        }
        var fields = value as Dictionary<string, object>;
        if (fields == null) return Convert.ChangeType(value, type);
        if (!type.IsSerializable && type.Namespace != "UnityEngine") throw new Exception(type + " is not [Serializable]");
        object made = Activator.CreateInstance(type);
        foreach (var pair in fields)
        {
            FieldInfo field = type.GetField(pair.Key);
            if (field == null) throw new Exception(type + " has no field " + pair.Key);
            field.SetValue(made, Fit(pair.Value, field.FieldType));
        }
        return made;
    }

    public static object At(this object item, string key)
    {
        object found;
        ((Dictionary<string, object>)item).TryGetValue(key, out found);
        return found;
    }

    public static List<object> All(this object item, string key) => (List<object>)item.At(key) ?? new List<object>();
    public static int Int(this object item) => Convert.ToInt32(item);

    public static IEnumerable<FieldInfo> Fields(Type type)
    {
        const BindingFlags own = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;
        return type == null ? new FieldInfo[0] : type.GetFields(own).Concat(Fields(type.BaseType));
    }

    // Below the top, an object of Unity's is written as its path, or else its name.
    public static string Write(object value, bool top = false)
    {
        if (value == null) return "null";
        if (value is bool) return (bool)value ? "true" : "false";
        if (value is float) return ((float)value).ToString("R", CultureInfo.InvariantCulture);
        if (value is int) return value.ToString();
        if (value is string || value is Enum)
            return '"' + Regex.Replace(value.ToString(), @"[^ -~]|[""\\]", m => "\\u" + ((int)m.Value[0]).ToString("x4")) + '"';
        var unity = value as UnityEngine.Object;
        if (unity != null && !top) return Write(unity.path ?? unity.name);
        if (value is IDictionary)
            return "{" + string.Join(",", ((IDictionary)value).Keys.Cast<object>().Select(key => Write(key) + ":" + Write(((IDictionary)value)[key], top))) + "}";
        if (value is IEnumerable) return "[" + string.Join(",", ((IEnumerable)value).Cast<object>().Select(each => Write(each))) + "]";
        return Write(Opened(value));
    }

    public static Dictionary<string, object> Opened(object value) =>
        Fields(value.GetType()).ToDictionary(field => Regex.Match(field.Name, @"\w+").Value, field => field.GetValue(value));
}

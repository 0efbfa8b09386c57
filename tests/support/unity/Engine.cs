// The part of UnityEngine that the export calls, declared from Unity's documentation, with just
// enough behaviour to record what is made. What is `internal` is not Unity's, and the export's
// scripts cannot see it. This is not Unity: it shows only that the scripts agree with our reading.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

[assembly: System.Runtime.CompilerServices.InternalsVisibleTo("UnityEditor")]
[assembly: System.Runtime.CompilerServices.InternalsVisibleTo("Driver")]

namespace UnityEngine
{
    public class HideInInspector : Attribute { }
    public class RequireComponent : Attribute { public RequireComponent(Type type) { } }
    public class DefaultExecutionOrder : Attribute { public DefaultExecutionOrder(int order) { } }
    public enum HideFlags { None, HideInHierarchy, NotEditable }
    public enum SendMessageOptions { RequireReceiver, DontRequireReceiver }
    public enum FilterMode { Point, Bilinear }
    public enum TextureWrapMode { Repeat, Clamp }
    public enum TextAnchor { UpperLeft, UpperCenter }

    public struct Vector2 { public float x, y; }
    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
    }
    public struct Quaternion
    {
        internal Vector3 degrees;
        public static Quaternion Euler(float x, float y, float z) => new Quaternion { degrees = new Vector3(x, y, z) };
    }
    public struct Rect { public Rect(float x, float y, float width, float height) { } }
    public struct Color
    {
        public float r, g, b, a;
        public Color(float r, float g, float b, float a) { this.r = r; this.g = g; this.b = b; this.a = a; }
        public Color gamma => new Color(Srgb(r), Srgb(g), Srgb(b), a);
        public float this[int index]
        {
            get { return new[] { r, g, b, a }[index]; }
            set { if (index == 0) r = value; else if (index == 1) g = value; else if (index == 2) b = value; else a = value; }
        }
        static float Srgb(float v) => v <= 0.0031308f ? 12.92f * v : (float)(1.055 * Math.Pow(v, 1 / 2.4) - 0.055);
    }

    public static class Mathf
    {
        public const float Rad2Deg = (float)(180 / Math.PI);
        public static float Min(float a, float b) => Math.Min(a, b);
        public static int Min(int a, int b) => Math.Min(a, b);
        public static float Max(float a, float b) => Math.Max(a, b);
        public static int Max(int a, int b) => Math.Max(a, b);
        public static int Clamp(int value, int min, int max) => Min(Max(value, min), max);
        public static int RoundToInt(float f) => (int)Math.Round(f);
        public static float Atan2(float y, float x) => (float)Math.Atan2(y, x);
        public static float Lerp(float a, float b, float t) => a + (b - a) * Min(Max(t, 0f), 1f);
        public static float InverseLerp(float a, float b, float value) => a == b ? 0 : Lerp(0, 1, (value - a) / (b - a));
    }

    public static class Time { public static float deltaTime { get; internal set; } }
    public static class Screen { public static int height => 720; }
    public static class JsonUtility { public static T FromJson<T>(string json) => (T)Json.Fit(Json.Parse(json), typeof(T)); }
    public static class Debug
    {
        internal static List<string> logs = new List<string>(), errors = new List<string>();
        public static void Log(object message) => logs.Add((string)message);
        public static void LogError(object message) => errors.Add((string)message);
    }

    public class GUISkin { public GUIStyle label => new GUIStyle(null); }
    public class GUIStyle
    {
        public GUIStyle(GUIStyle other) { }
        public bool richText { get; set; } = true;
        public TextAnchor alignment { get; set; }
    }
    public class GUI
    {
        internal static string plainLabel;
        public static GUISkin skin => new GUISkin();
        public static void Label(Rect position, string text, GUIStyle style) => plainLabel = style.richText ? null : text;
    }

    public class Object
    {
        internal static List<GameObject> roots = new List<GameObject>();
        internal string path;
        internal bool imported, destroyed;
        public string name { get; set; }
        public HideFlags hideFlags { get; set; }

        public static T Instantiate<T>(T original) where T : Object
        {
            var copies = new Dictionary<object, object>();
            var copy = (T)Copy(original, copies, true);
            copy.name += "(Clone)";
            if (copy is GameObject) roots.Add(copy as GameObject);
            return copy;
        }

        public static void DestroyImmediate(Object obj, bool allowDestroyingAssets = false)
        {
            if (obj.path != null && !allowDestroyingAssets) throw new Exception("destroyed an asset");
            obj.destroyed = true;
            roots.Remove(obj as GameObject);
            (obj as Component)?.gameObject.components.Remove((Component)obj);
        }

        internal void Writable()
        {
            if (imported) throw new Exception(name + " is read-only");
        }

        // Hierarchies and plain data are copied; other assets are only referred to.
        internal static object Copy(object value, Dictionary<object, object> copies, bool top = false)
        {
            if (value == null || value is string || value is ValueType || value is Delegate) return value;
            if (!top && value is Object && !(value is GameObject || value is Component)) return value;
            if (copies.ContainsKey(value)) return copies[value];
            if (value is Array)
            {
                var array = (Array)((Array)value).Clone();
                for (int i = 0; i < array.Length; i++) array.SetValue(Copy(array.GetValue(i), copies), i);
                return array;
            }
            object copy = copies[value] = System.Runtime.Serialization.FormatterServices.GetUninitializedObject(value.GetType());
            foreach (FieldInfo field in Json.Fields(value.GetType())) field.SetValue(copy, Copy(field.GetValue(value), copies));
            var made = copy as Object;
            if (made != null) { made.path = null; made.imported = false; }
            return copy;
        }
    }

    public sealed class GameObject : Object
    {
        internal List<Component> components = new List<Component>();
        internal List<GameObject> children = new List<GameObject>();
        internal GameObject(string name) { this.name = name; AddComponent<Transform>(); }
        public Transform transform => GetComponent<Transform>();
        public T GetComponent<T>() => components.OfType<T>().FirstOrDefault();
        public T[] GetComponentsInChildren<T>(bool includeInactive) =>
            components.OfType<T>().Concat(children.SelectMany(child => child.GetComponentsInChildren<T>(true))).ToArray();
        public T AddComponent<T>() where T : Component
        {
            Writable();
            var made = Activator.CreateInstance<T>();
            made.gameObject = this;
            made.name = name;
            components.Add(made);
            return made;
        }
    }

    public class Component : Object
    {
        public GameObject gameObject { get; internal set; }
        public Transform transform => gameObject.transform;
        public T GetComponent<T>() => gameObject.GetComponent<T>();
    }
    public class Behaviour : Component { public bool isActiveAndEnabled => true; }
    public class MonoBehaviour : Behaviour { }
    public class Transform : Component
    {
        public Vector3 position { get; set; }
        public Quaternion rotation { get; set; }
    }
    public sealed class Camera : Behaviour
    {
        public static Camera main { get; internal set; }
        public bool orthographic { get; set; }
        public float orthographicSize { get; set; }
        public float nearClipPlane { get; set; }
        public float farClipPlane { get; set; }
        public Vector3 WorldToScreenPoint(Vector3 position) => position;
    }

    public class TextAsset : Object { public string text { get; internal set; } }
    public class Texture : Object
    {
        public FilterMode filterMode { get; set; }
        public TextureWrapMode wrapModeU { get; set; }
        public TextureWrapMode wrapModeV { get; set; }
    }
    public sealed class Texture2D : Texture { }
    public class Material : Object
    {
        internal Color factor;
        internal Texture map;
        internal Material() { }
        public Material(Material source) { name = source.name; factor = source.factor; map = source.map; }
        public bool HasProperty(string name) => name == "baseColorFactor" || name == "baseColorTexture";
        public Texture GetTexture(string name) => name == "baseColorTexture" ? map : null;
        public void SetTexture(string name, Texture value) { Writable(); if (name == "baseColorTexture") map = value; }
        public void SetColor(string name, Color value) { Writable(); if (name == "baseColorFactor") factor = value; }
    }
    public sealed class Mesh : Object
    {
        internal Color[] painted;
        internal Vector2[][] uvSets;
        internal int[] indices;
        public int vertexCount { get; internal set; }
        public Color[] colors { get { return (Color[])painted.Clone(); } set { Writable(); painted = value; } }
        public void GetUVs(int channel, List<Vector2> uvs) => uvs.AddRange(uvSets[channel]);
        public int[] GetIndices(int submesh) => new[] { indices }[submesh];
    }
    public sealed class MeshFilter : Component { public Mesh sharedMesh { get; set; } }
    public class Renderer : Component
    {
        Material[] materials;
        public Material[] sharedMaterials { get { return (Material[])materials.Clone(); } set { materials = value; } }
    }
    public class SkinnedMeshRenderer : Renderer { public Mesh sharedMesh { get; set; } }

    public enum WrapMode { Loop, ClampForever }
    public class Motion : Object { }
    public sealed class AnimationClip : Motion
    {
        internal float seconds;
        internal bool loops;
        internal AnimationEvent[] marks = new AnimationEvent[0];
        public bool legacy { get; set; }
        public WrapMode wrapMode { get; set; }
    }
    public sealed class AnimationEvent
    {
        public float time { get; set; }
        public string functionName { get; set; }
        public string stringParameter { get; set; }
        public int intParameter { get; set; }
        public SendMessageOptions messageOptions { get; set; }
    }
    public class RuntimeAnimatorController : Object { }
    public enum AnimatorControllerParameterType { Float, Int, Bool, Trigger }
    public class AnimatorControllerParameter
    {
        public string name { get; set; }
        public AnimatorControllerParameterType type { get; set; }
        public float defaultFloat { get; set; }
        public int defaultInt { get; set; }
        public bool defaultBool { get; set; }
    }
    public struct AnimatorStateInfo { public float normalizedTime { get; internal set; } }

    // Driver.cs steps it.
    public class Animator : Behaviour
    {
        internal Dictionary<string, float> values;
        internal float time, fadingTime, fadeLeft;
        internal string asked;
        public bool applyRootMotion { get; set; } = true;
        public RuntimeAnimatorController runtimeAnimatorController { get; set; }
        public float GetFloat(string name) => values[name];
        public void SetFloat(string name, float value)
        {
            if (!values.ContainsKey(name)) throw new Exception("no parameter " + name);
            values[name] = value;
        }
        public void SetBool(string name, bool value) => SetFloat(name, value ? 1 : 0);
        public void ResetTrigger(string name) => SetFloat(name, 0);
        public bool IsInTransition(int layerIndex) => fadeLeft > 0;
        public AnimatorStateInfo GetCurrentAnimatorStateInfo(int layerIndex) => new AnimatorStateInfo { normalizedTime = fadeLeft > 0 ? fadingTime : time };
        public AnimatorStateInfo GetNextAnimatorStateInfo(int layerIndex) => new AnimatorStateInfo { normalizedTime = fadeLeft > 0 ? time : 0 };
        public void Play(string stateName, int layer, float normalizedTime) => asked = stateName;
    }
}

namespace UnityEngine.SceneManagement
{
    public struct Scene { }
}

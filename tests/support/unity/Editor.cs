// The part of UnityEditor that the export calls. See Engine.cs.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEngine;
using Object = UnityEngine.Object;

[assembly: System.Runtime.CompilerServices.InternalsVisibleTo("Driver")]

namespace UnityEditor
{
    public class AssetPostprocessor { }
    public sealed class MenuItem : Attribute
    {
        internal string title;
        public MenuItem(string itemName) { title = itemName; }
    }

    public sealed class EditorApplication
    {
        public delegate void CallbackFunction();
        public static CallbackFunction delayCall;
        public static bool isPlayingOrWillChangePlaymode => false;
    }

    public static class AssetDatabase
    {
        internal static List<Object> assets = new List<Object>();
        public static string[] FindAssets(string filter) =>
            assets.Select(each => each.path).Distinct().Where(path => Path.GetFileName(path).Contains(filter)).Select(path => "guid:" + path).ToArray();
        public static string GUIDToAssetPath(string guid) => guid.Substring("guid:".Length);
        public static Object[] LoadAllAssetsAtPath(string assetPath) => assets.Where(each => each.path == assetPath && !each.destroyed).ToArray();
        public static T LoadAssetAtPath<T>(string assetPath) where T : Object => LoadAllAssetsAtPath(assetPath).OfType<T>().FirstOrDefault();
        public static bool IsValidFolder(string path) => Directory.Exists(path);
        public static void SaveAssets() { }

        public static string CreateFolder(string parentFolder, string newFolderName)
        {
            if (!Directory.Exists(parentFolder)) throw new Exception("no folder " + parentFolder);
            return Directory.CreateDirectory(parentFolder + "/" + newFolderName).Name;
        }

        public static void CreateAsset(Object asset, string path)
        {
            if (!Directory.Exists(Path.GetDirectoryName(path))) throw new Exception("no folder for " + path);
            if (LoadAllAssetsAtPath(path).Any()) throw new Exception("what refers to " + path + " would be lost");
            Add(asset, path);
        }

        public static void AddObjectToAsset(Object objectToAdd, Object assetObject) => Add(objectToAdd, assetObject.path);

        internal static T Add<T>(T asset, string path) where T : Object
        {
            if (asset.path != null) throw new Exception(asset.name + " is already an asset");
            asset.path = path;
            assets.Add(asset);
            return asset;
        }
    }

    public static class EditorUtility
    {
        public static void SetDirty(Object target) { }
        public static void CopySerialized(Object source, Object dest)
        {
            dest.Writable();
            foreach (var field in Json.Fields(source.GetType()).Where(each => each.Name != "path"))
                field.SetValue(dest, field.GetValue(source));
        }
    }

    public static class PrefabUtility
    {
        public static GameObject SaveAsPrefabAsset(GameObject instanceRoot, string assetPath)
        {
            if (!assetPath.StartsWith("Assets/")) return null;
            AssetDatabase.assets.RemoveAll(each => each.path == assetPath);
            var saved = (GameObject)Object.Copy(instanceRoot, new Dictionary<object, object>());
            AssetDatabase.CreateAsset(saved, assetPath);
            return saved;
        }
    }

    public class AnimationClipSettings { public bool loopTime { get; set; } }
    public static class AnimationUtility
    {
        public static AnimationClipSettings GetAnimationClipSettings(AnimationClip clip) => new AnimationClipSettings { loopTime = clip.loops };
        public static void SetAnimationClipSettings(AnimationClip clip, AnimationClipSettings srcClipInfo) { clip.Writable(); clip.loops = srcClipInfo.loopTime; }
        public static void SetAnimationEvents(AnimationClip clip, AnimationEvent[] events) { clip.Writable(); clip.marks = events; }
    }

    public enum TextureImporterType { Default }
    public enum TextureImporterCompression { Uncompressed }
    public enum TextureImporterNPOTScale { None }
    public class AssetImporter : Object
    {
        public static AssetImporter GetAtPath(string path) => AssetDatabase.LoadAssetAtPath<Texture2D>(path) == null ? null : new TextureImporter();
        public void SaveAndReimport() { }
    }
    public sealed class TextureImporter : AssetImporter
    {
        public TextureImporterType textureType { get; set; }
        public TextureImporterCompression textureCompression { get; set; }
        public TextureImporterNPOTScale npotScale { get; set; }
        public int maxTextureSize { get; set; }
        public FilterMode filterMode { get; set; }
        public TextureWrapMode wrapModeU { get; set; }
        public TextureWrapMode wrapModeV { get; set; }
    }
}

namespace UnityEditor.SceneManagement
{
    using UnityEngine.SceneManagement;

    public enum NewSceneSetup { DefaultGameObjects }
    public enum NewSceneMode { Single }
    public sealed class EditorSceneManager
    {
        internal static string saved;
        public static bool SaveCurrentModifiedScenesIfUserWantsTo() => true;
        public static bool SaveScene(Scene scene, string dstScenePath) => (saved = dstScenePath) != null;
        public static Scene NewScene(NewSceneSetup setup, NewSceneMode mode)
        {
            Object.roots.Clear();
            Camera.main = new GameObject("Main Camera").AddComponent<Camera>();
            return new Scene();
        }
    }
}

namespace UnityEditor.Animations
{
    public enum AnimatorConditionMode { If, IfNot, Greater, Less, Equals, NotEqual }
    public enum TransitionInterruptionSource { None, Destination }
    public enum BlendTreeType { Simple1D }

    public struct ChildMotion
    {
        public Motion motion { get; set; }
        public float threshold { get; set; }
        public float timeScale { get; set; }
    }
    public class BlendTree : Motion
    {
        ChildMotion[] motions = new ChildMotion[0];
        public BlendTreeType blendType { get; set; }
        public string blendParameter { get; set; }
        public bool useAutomaticThresholds { get; set; } = true;
        public ChildMotion[] children { get { return (ChildMotion[])motions.Clone(); } set { motions = value; } }
        public void AddChild(Motion motion, float threshold)
        {
            if (useAutomaticThresholds) throw new Exception("the threshold would be replaced");
            motions = motions.Append(new ChildMotion { motion = motion, threshold = threshold, timeScale = 1 }).ToArray();
        }
    }

    public struct AnimatorCondition
    {
        public AnimatorConditionMode mode { get; set; }
        public float threshold { get; set; }
        public string parameter { get; set; }
    }
    public class AnimatorStateTransition : Object
    {
        internal AnimatorState target;
        internal List<AnimatorCondition> tests = new List<AnimatorCondition>();
        public bool hasExitTime { get; set; }
        public float exitTime { get; set; }
        public bool hasFixedDuration { get; set; }
        public float duration { get; set; }
        public TransitionInterruptionSource interruptionSource { get; set; }
        public bool orderedInterruption { get; set; }
        public void AddCondition(AnimatorConditionMode mode, float threshold, string parameter) =>
            tests.Add(new AnimatorCondition { mode = mode, threshold = threshold, parameter = parameter });
    }
    public sealed class AnimatorState : Object
    {
        internal List<AnimatorStateTransition> ways = new List<AnimatorStateTransition>();
        public Motion motion { get; set; }
        public string speedParameter { get; set; }
        public bool speedParameterActive { get; set; }
        public AnimatorStateTransition AddTransition(AnimatorState destinationState)
        {
            ways.Add(AssetDatabase.Add(new AnimatorStateTransition { target = destinationState }, path));
            return ways.Last();
        }
    }
    public sealed class AnimatorStateMachine : Object
    {
        internal List<AnimatorState> all = new List<AnimatorState>();
        public AnimatorState defaultState { get; set; }
        public AnimatorState AddState(string name) => AddState(name, new Vector3());
        public AnimatorState AddState(string name, Vector3 position)
        {
            all.Add(AssetDatabase.Add(new AnimatorState { name = name }, path));
            return all.Last();
        }
    }
    public class AnimatorControllerLayer { public AnimatorStateMachine stateMachine { get; set; } }
    public sealed class AnimatorController : RuntimeAnimatorController
    {
        public AnimatorControllerLayer[] layers { get; set; } = new AnimatorControllerLayer[0];
        public AnimatorControllerParameter[] parameters { get; set; } = new AnimatorControllerParameter[0];
        public void AddParameter(AnimatorControllerParameter parameter) => parameters = parameters.Append(parameter).ToArray();
        public void AddLayer(string name) =>
            layers = layers.Append(new AnimatorControllerLayer { stateMachine = AssetDatabase.Add(new AnimatorStateMachine(), path) }).ToArray();
        public static AnimatorController CreateAnimatorControllerAtPath(string path)
        {
            var made = new AnimatorController();
            AssetDatabase.CreateAsset(made, path);
            made.AddLayer("Base Layer");
            return made;
        }
    }
}

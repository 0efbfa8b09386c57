using System;
using UnityEditor;
using Object = UnityEngine.Object;

namespace Npckit.Editor
{
    /// <summary>A fault that the user can mend. Its message says how.</summary>
    class NpcException : Exception
    {
        public NpcException(string message) : base(message) { }
    }

    /// <summary>Writes assets, so that what refers to an earlier one stays whole.</summary>
    static class NpcAssets
    {
        // Unity saves prefabs only below Assets, and the export may be a package.
        public const string Root = "Assets/NpckitGenerated";

        public static string Folder(string path)
        {
            int slash = path.LastIndexOf('/');
            if (!AssetDatabase.IsValidFolder(path))
                AssetDatabase.CreateFolder(Folder(path.Substring(0, slash)), path.Substring(slash + 1));
            return path;
        }

        public static T Save<T>(T made, string folder, string name, string extension) where T : Object
        {
            string path = Folder(folder) + "/" + name + extension;
            made.name = name;
            made.hideFlags = UnityEngine.HideFlags.None; // a copy of an imported asset is read-only
            T old = AssetDatabase.LoadAssetAtPath<T>(path);
            if (old == null)
            {
                AssetDatabase.CreateAsset(made, path);
                return made;
            }
            EditorUtility.CopySerialized(made, old);
            EditorUtility.SetDirty(old);
            Object.DestroyImmediate(made);
            return old;
        }
    }
}

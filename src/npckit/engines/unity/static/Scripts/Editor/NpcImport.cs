using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;

namespace Npckit.Editor
{
    /// <summary>Finds the project's exports, and builds those that have changed.</summary>
    class NpcImport : AssetPostprocessor
    {
        const string DataName = "npckit-characters", DataFile = "/" + DataName + ".json";

        [MenuItem("Tools/npckit/Rebuild Characters")]
        public static void Rebuild()
        {
            Build(true);
        }

        static void OnPostprocessAllAssets(string[] imported, string[] deleted, string[] moved, string[] movedFrom, bool didDomainReload)
        {
            bool touched = imported.Any(path => IsData(path) || path.EndsWith(".glb", StringComparison.Ordinal));
            if (!touched && !didDomainReload) return;
            // Later, so that a texture that the build imports again is ready at once.
            EditorApplication.delayCall += () =>
            {
                if (!EditorApplication.isPlayingOrWillChangePlaymode) Build(false);
            };
        }

        /// <summary>Each export, by its folder.</summary>
        public static IEnumerable<KeyValuePair<string, CastData>> Exports()
        {
            foreach (string path in AssetDatabase.FindAssets(DataName).Select(guid => AssetDatabase.GUIDToAssetPath(guid)).Where(IsData))
            {
                var cast = JsonUtility.FromJson<CastData>(AssetDatabase.LoadAssetAtPath<TextAsset>(path).text);
                if (cast.format_version == 1)
                    yield return new KeyValuePair<string, CastData>(path.Substring(0, path.Length - DataFile.Length), cast);
                else
                    Debug.LogError("npckit: " + path + " is from a newer npckit than these scripts. Export all characters again.");
            }
        }

        static bool IsData(string path)
        {
            return path.EndsWith(DataFile, StringComparison.Ordinal);
        }

        static void Build(bool always)
        {
            var owners = new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase);
            foreach (var export in Exports().ToArray())
            {
                try
                {
                    foreach (CharacterData character in export.Value.characters)
                    {
                        if (owners.ContainsKey(character.id))
                            throw new NpcException(character.id + " is also in " + owners[character.id] + ". Remove one, or rename it and export it again.");
                        owners[character.id] = export.Key;
                    }
                    // Unity passes over a file whose name starts with a dot.
                    string stamp = NpcAssets.Root + "/" + export.Value.characters[0].id + "/.built";
                    if (!always && File.Exists(stamp) && File.ReadAllText(stamp) == export.Value.digest) continue;
                    foreach (ModelData model in export.Value.models)
                        NpcPrefabs.Build(export.Key, model, export.Value.characters.Where(each => each.model == model.id));
                    AssetDatabase.SaveAssets();
                    File.WriteAllText(stamp, export.Value.digest);
                    Debug.Log("npckit: built the prefabs of " + export.Key + " in " + NpcAssets.Root);
                }
                catch (NpcException fault)
                {
                    Debug.LogError("npckit: " + export.Key + ": " + fault.Message);
                }
            }
        }
    }
}

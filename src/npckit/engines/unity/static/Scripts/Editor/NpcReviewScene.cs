using System.Linq;
using UnityEditor;
using UnityEditor.Animations;
using UnityEditor.SceneManagement;
using UnityEngine;
using UnityEngine.SceneManagement;

namespace Npckit.Editor
{
    /// <summary>A row for each character: its rest pose, all its clips in turn, and each clip.</summary>
    static class NpcReviewScene
    {
        const int Columns = 8;

        // Only on request, because it closes the user's scene.
        [MenuItem("Tools/npckit/Open Review Scene")]
        public static void Open()
        {
            CastData[] casts = NpcImport.Exports().Select(export => export.Value).ToArray();
            CharacterData[] characters = casts.SelectMany(cast => cast.characters).ToArray();
            if (characters.Length == 0 || characters.Any(each => Prefab(each) == null))
            {
                Debug.LogError("npckit: there are prefabs missing. Run Tools > npckit > Rebuild Characters.");
                return;
            }
            if (!EditorSceneManager.SaveCurrentModifiedScenesIfUserWantsTo()) return;
            Scene scene = EditorSceneManager.NewScene(NewSceneSetup.DefaultGameObjects, NewSceneMode.Single);
            float cell = 1.4f * casts.SelectMany(cast => cast.models).Max(model => model.height);
            int rows = 0, columns = 1;
            foreach (CharacterData character in characters)
            {
                NpcCharacter npc = Prefab(character).GetComponent<NpcCharacter>();
                AnimatorController controller = Controller(character, npc.clips);
                int count = npc.clips.Length == 0 ? 1 : npc.clips.Length + 2;
                for (int at = 0; at < count; at++)
                {
                    var place = new Vector3(at % Columns * cell, -(rows + at / Columns) * cell, 0);
                    if (at == 0) Place(character, place, null, character.name + ": rest pose", new NpcClip[0]);
                    else if (at == 1) Place(character, place, controller, "cycle: ", npc.clips);
                    else Place(character, place, controller, "", new[] { npc.clips[at - 2] });
                }
                rows += (count + Columns - 1) / Columns;
                columns = Mathf.Max(columns, Mathf.Min(count, Columns));
            }
            Camera camera = Camera.main;
            camera.orthographic = true;
            camera.orthographicSize = cell * Mathf.Max(rows + 0.5f, columns * 0.75f) / 2;
            camera.nearClipPlane = cell / 10;
            camera.farClipPlane = 10 * cell;
            camera.transform.position = new Vector3((columns - 1) * cell / 2, (1.7f - rows) * cell / 2, -5 * cell);
            AssetDatabase.SaveAssets();
            EditorSceneManager.SaveScene(scene, NpcAssets.Root + "/Review.unity");
        }

        static GameObject Prefab(CharacterData character)
        {
            return AssetDatabase.LoadAssetAtPath<GameObject>(NpcPrefabs.PathOf(character));
        }

        static AnimatorController Controller(CharacterData character, NpcClip[] clips)
        {
            AnimatorController controller = NpcControllers.Empty(NpcAssets.Root + "/" + character.id + "/review.controller");
            AnimatorStateMachine machine = controller.layers[0].stateMachine;
            foreach (NpcClip clip in clips) machine.AddState(clip.asset).motion = clip.clip;
            return controller;
        }

        static void Place(CharacterData character, Vector3 place, AnimatorController controller, string title, NpcClip[] clips)
        {
            GameObject figure = Object.Instantiate(Prefab(character));
            NpcCharacter npc = figure.GetComponent<NpcCharacter>();
            figure.name = clips.Length == 1 && title == "" ? clips[0].name : title;
            figure.transform.position = place;
            // Three quarters towards the camera, which looks along +Z.
            float yaw = Mathf.Atan2(npc.facing.x, npc.facing.z) * Mathf.Rad2Deg;
            figure.transform.rotation = Quaternion.Euler(0, 150 - yaw, 0);
            Object.DestroyImmediate(npc); // this controller has none of its parameters
            figure.GetComponent<Animator>().runtimeAnimatorController = controller;
            NpcReview review = figure.AddComponent<NpcReview>();
            review.title = title;
            review.clips = clips;
        }
    }
}

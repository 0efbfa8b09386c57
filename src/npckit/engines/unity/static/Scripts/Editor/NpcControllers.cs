using System;
using System.Collections.Generic;
using UnityEditor;
using UnityEditor.Animations;
using UnityEngine;
using Object = UnityEngine.Object;

namespace Npckit.Editor
{
    /// <summary>Makes Animator controllers. npckit has already put the rules in Unity's terms.</summary>
    static class NpcControllers
    {
        /// <summary>One with a single empty layer. If it is there already, it keeps its GUID.</summary>
        public static AnimatorController Empty(string path)
        {
            var controller = AssetDatabase.LoadAssetAtPath<AnimatorController>(path);
            if (controller == null) return AnimatorController.CreateAnimatorControllerAtPath(path);
            controller.layers = new AnimatorControllerLayer[0];
            controller.parameters = new AnimatorControllerParameter[0];
            foreach (Object part in AssetDatabase.LoadAllAssetsAtPath(path))
                if (part != null && part != controller) Object.DestroyImmediate(part, true);
            controller.AddLayer("Base Layer");
            EditorUtility.SetDirty(controller);
            return controller;
        }

        public static AnimatorController Build(string path, ControllerData data, NpcGait[] gaits, Dictionary<string, AnimationClip> clips)
        {
            AnimatorController controller = Empty(path);
            foreach (ParameterData each in data.parameters)
                AddParameter(controller, each.name, Parse<AnimatorControllerParameterType>(each.type), each.value);
            foreach (NpcGait gait in gaits)
            {
                AddParameter(controller, gait.levelParameter, AnimatorControllerParameterType.Float, -1);
                AddParameter(controller, gait.cadenceParameter, AnimatorControllerParameterType.Float, gait.idleCadence);
            }

            AnimatorStateMachine machine = controller.layers[0].stateMachine;
            var states = new List<AnimatorState>();
            foreach (StateData each in data.states)
            {
                var place = new Vector3(300 + 280 * (states.Count % 3), 120 * (states.Count / 3), 0);
                AnimatorState state = machine.AddState(each.name, place);
                states.Add(state);
                if (each.gait < 0)
                {
                    state.motion = clips[each.asset];
                    continue;
                }
                state.motion = Tree(controller, each.name, gaits[each.gait], clips);
                state.speedParameter = gaits[each.gait].cadenceParameter;
                state.speedParameterActive = true;
            }
            machine.defaultState = states[data.initial];
            for (int from = 0; from < states.Count; from++)
                foreach (TransitionData way in data.states[from].transitions)
                    Configure(states[from].AddTransition(states[way.to]), way);
            return controller;
        }

        static void AddParameter(AnimatorController controller, string name, AnimatorControllerParameterType type, float value)
        {
            controller.AddParameter(new AnimatorControllerParameter
            {
                name = name,
                type = type,
                defaultFloat = value,
                defaultInt = (int)value,
                defaultBool = value != 0,
            });
        }

        static BlendTree Tree(AnimatorController controller, string name, NpcGait gait, Dictionary<string, AnimationClip> clips)
        {
            var tree = new BlendTree
            {
                name = name,
                hideFlags = HideFlags.HideInHierarchy,
                blendType = BlendTreeType.Simple1D,
                blendParameter = gait.levelParameter,
                useAutomaticThresholds = false,
            };
            AssetDatabase.AddObjectToAsset(tree, controller);
            tree.AddChild(clips[gait.idle], -1f);
            for (int level = 0; level < gait.members.Length; level++)
                tree.AddChild(clips[gait.members[level]], (float)level);
            ChildMotion[] children = tree.children; // a copy
            children[0].timeScale = 1 / gait.idleCadence; // as long as the others
            tree.children = children;
            return tree;
        }

        static void Configure(AnimatorStateTransition transition, TransitionData way)
        {
            transition.hasExitTime = way.exitTime > 0;
            transition.exitTime = way.exitTime;
            transition.hasFixedDuration = true;
            transition.duration = way.fade;
            // In npckit a character is in its new state from the start of the fade.
            transition.interruptionSource = TransitionInterruptionSource.Destination;
            transition.orderedInterruption = false;
            foreach (TestData test in way.tests)
                transition.AddCondition(Parse<AnimatorConditionMode>(test.mode), test.threshold, test.parameter);
        }

        static T Parse<T>(string name)
        {
            return (T)Enum.Parse(typeof(T), name);
        }
    }
}

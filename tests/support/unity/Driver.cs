// Opens the project in the current folder, does what standard input asks, and prints what was made.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Npckit;
using UnityEditor;
using UnityEditor.Animations;
using UnityEngine;
using Object = UnityEngine.Object;

static class Driver
{
    const BindingFlags Any = BindingFlags.Static | BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;

    static void Main()
    {
        object job = Json.Parse(Console.In.ReadToEnd());
        Time.deltaTime = 1f / 60;
        Importer.ImportAll((string)job.At("glbs"));
        var methods = Assembly.Load("Npckit.Editor").GetTypes().SelectMany(type => type.GetMethods(Any)).ToArray();
        foreach (string action in job.All("actions"))
        {
            string[] paths = AssetDatabase.assets.Select(each => each.path).ToArray(), none = { };
            if (action == "load") methods.Single(each => each.Name == "OnPostprocessAllAssets").Invoke(null, new object[] { paths, none, none, none, false });
            else methods.Single(each => each.GetCustomAttribute<MenuItem>()?.title == "Tools/npckit/" + action).Invoke(null, null);
            var delayed = EditorApplication.delayCall;
            EditorApplication.delayCall = null;
            delayed?.Invoke();
        }
        Console.Write(Json.Write(new
        {
            Debug.logs,
            Debug.errors,
            assets = AssetDatabase.assets.Where(each => !each.imported && !each.destroyed).Select(Describe).ToArray(),
            savedScene = UnityEditor.SceneManagement.EditorSceneManager.saved,
            scene = Object.roots.ToArray().Select(Review).ToArray(),
            plays = job.All("plays").Select(Play).ToArray(),
        }));
    }

    public static void Send(Component target, string method, params object[] arguments) =>
        target.GetType().GetMethod(method, Any).Invoke(target, arguments);

    static object Describe(Object asset)
    {
        var found = Json.Opened(asset);
        found["kind"] = asset.GetType().Name;
        var root = asset as GameObject;
        if (root == null) return found;
        found["components"] = root.components.ToDictionary(each => each.GetType().Name, Json.Opened);
        found["renderers"] = root.GetComponentsInChildren<Renderer>(true).ToDictionary(each => each.name, each => new
        {
            material = each.sharedMaterials[0],
            mesh = each.GetComponent<SkinnedMeshRenderer>()?.sharedMesh ?? each.GetComponent<MeshFilter>().sharedMesh,
        });
        found["sockets"] = root.GetComponent<NpcCharacter>().sockets.ToDictionary(
            each => each.name, each => root.GetComponent<NpcCharacter>().Socket(each.name).position);
        return found;
    }

    // What a figure of the scene shows and plays, as it changes over 20 seconds.
    static object Review(GameObject figure)
    {
        var shown = new List<string[]>();
        var animator = figure.GetComponent<Animator>();
        var controller = (AnimatorController)animator.runtimeAnimatorController;
        for (int frame = 0; frame < 1200; frame++)
        {
            Send(figure.GetComponent<NpcReview>(), "Update");
            Send(figure.GetComponent<NpcReview>(), "OnGUI");
            string clip = controller?.layers[0].stateMachine.all.Single(each => each.name == animator.asked).motion.name;
            if (frame == 0 || shown.Last()[1] != clip) shown.Add(new[] { GUI.plainLabel, clip });
        }
        return new { figure.transform.position, yaw = figure.transform.rotation.degrees.y, shown };
    }

    static object Play(object play)
    {
        var player = new Player(Object.Instantiate(AssetDatabase.LoadAssetAtPath<GameObject>((string)play.At("prefab"))));
        var frames = new List<object>();
        for (int step = 0; step < play.At("steps").Int(); step++)
            frames.Add(player.Step(play.All("script").Cast<List<object>>().Where(line => line[0].Int() == step)));
        return frames;
    }
}

// An Animator, by the rules in Unity's manual.
class Player
{
    readonly Animator animator;
    readonly NpcCharacter npc;
    readonly Dictionary<string, AnimatorControllerParameterType> types;
    AnimatorState state, fading;
    bool interruptible;
    float before;
    List<string> events;

    public Player(GameObject figure)
    {
        animator = figure.GetComponent<Animator>();
        npc = figure.GetComponent<NpcCharacter>();
        var controller = (AnimatorController)animator.runtimeAnimatorController;
        types = controller.parameters.ToDictionary(each => each.name, each => each.type);
        animator.values = controller.parameters.ToDictionary(each => each.name, each =>
            each.type == AnimatorControllerParameterType.Float ? each.defaultFloat
            : each.type == AnimatorControllerParameterType.Int ? each.defaultInt
            : each.defaultBool ? 1f : 0f);
        state = controller.layers[0].stateMachine.defaultState;
        npc.Fired += fired => events.Add(fired.name + " " + fired.data);
        Driver.Send(npc, "Awake");
    }

    public object Step(IEnumerable<List<object>> lines)
    {
        events = new List<string>();
        foreach (var line in lines) animator.SetFloat((string)line[1], Convert.ToSingle(line[2] ?? 1));
        Driver.Send(npc, "Update");
        var way = animator.fadeLeft > 0 && !interruptible ? null : state.ways.FirstOrDefault(Open);
        if (way != null)
        {
            foreach (var test in way.tests.Where(each => types[each.parameter] == AnimatorControllerParameterType.Trigger))
                animator.ResetTrigger(test.parameter);
            fading = state;
            state = way.target;
            animator.fadingTime = animator.time;
            animator.time = 0;
            animator.fadeLeft = way.duration;
            interruptible = way.interruptionSource == TransitionInterruptionSource.Destination;
        }
        if (animator.fadeLeft > 0) animator.fadingTime = Advance(fading, animator.fadingTime);
        animator.fadeLeft -= Time.deltaTime;
        animator.time = Advance(state, before = animator.time);
        Driver.Send(npc, "LateUpdate");
        return new { state = state.name, animator.time, events, weights = Weights(state).ToDictionary(each => each.Key.motion.name, each => each.Value) };
    }

    // An exit time holds for one frame, and on each turn of a loop if it is below 1.
    bool Open(AnimatorStateTransition way)
    {
        if (!way.hasExitTime) return way.tests.Any() && way.tests.All(Holds);
        bool loops = (state.motion as AnimationClip)?.loops ?? true;
        float exit = way.exitTime + (loops && way.exitTime < 1 ? (float)Math.Max(Math.Floor(animator.time - way.exitTime), 0) : 0);
        return before < exit && exit <= animator.time && way.tests.All(Holds);
    }

    bool Holds(AnimatorCondition test)
    {
        float value = animator.values[test.parameter];
        string allowed = new[] { "Greater Less", "Greater Less Equals NotEqual", "If IfNot", "If" }[(int)types[test.parameter]];
        if (!allowed.Split().Contains(test.mode.ToString())) throw new Exception(test.mode + " on " + test.parameter);
        return new[] { value != 0, value == 0, value > test.threshold, value < test.threshold, value == test.threshold, value != test.threshold }[(int)test.mode];
    }

    Dictionary<ChildMotion, float> Weights(AnimatorState of)
    {
        var tree = of.motion as BlendTree;
        if (tree == null) return new Dictionary<ChildMotion, float> { { new ChildMotion { motion = of.motion, timeScale = 1 }, 1 } };
        // Right only for thresholds that are 1 apart, as the export's are.
        Func<ChildMotion, float> weight = child => 1 - Math.Abs(child.threshold - animator.values[tree.blendParameter]);
        return tree.children.Where(child => weight(child) > 0).ToDictionary(child => child, weight);
    }

    float Advance(AnimatorState of, float time)
    {
        var weights = Weights(of);
        float[] lengths = weights.Keys.Select(child => ((AnimationClip)child.motion).seconds / child.timeScale).ToArray();
        if (lengths.Max() - lengths.Min() > 1e-4) throw new Exception("the manual does not say how long this blend is");
        float next = time + Time.deltaTime * (of.speedParameterActive ? animator.values[of.speedParameter] : 1) / lengths[0];
        foreach (AnimationClip clip in weights.Keys.Select(child => child.motion))
            foreach (AnimationEvent mark in clip.marks)
            {
                double at = mark.time / clip.seconds;
                if (clip.loops) at += Math.Ceiling(time - at);
                if (time <= at && at < next) Driver.Send(npc, mark.functionName, mark);
            }
        return next;
    }
}

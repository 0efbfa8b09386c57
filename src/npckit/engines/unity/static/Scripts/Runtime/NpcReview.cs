using UnityEngine;

namespace Npckit
{
    /// <summary>One figure of the review scene: plays its clips in turn, under a label.</summary>
    public class NpcReview : MonoBehaviour
    {
        const float Pause = 0.5f, LeastTurn = 2;

        public string title;
        /// <summary>Each is a state of the Animator, named as its asset. None is the rest pose.</summary>
        public NpcClip[] clips = new NpcClip[0];

        int playing = -1;
        float left;

        void Update()
        {
            left -= Time.deltaTime;
            if (clips.Length == 0 || left > 0) return;
            playing = (playing + 1) % clips.Length;
            NpcClip clip = clips[playing];
            GetComponent<Animator>().Play(clip.asset, 0, 0f);
            if (!clip.loop) left = clip.duration + Pause;
            else if (clips.Length == 1) left = float.PositiveInfinity;
            else left = Mathf.Max(clip.duration, LeastTurn);
        }

        void OnGUI()
        {
            if (Camera.main == null) return;
            Vector3 feet = Camera.main.WorldToScreenPoint(transform.position);
            var style = new GUIStyle(GUI.skin.label);
            style.richText = false;
            style.alignment = TextAnchor.UpperCenter;
            string text = playing < 0 ? title : title + clips[playing].name;
            GUI.Label(new Rect(feet.x - 70, Screen.height - feet.y, 140, 44), text, style);
        }
    }
}

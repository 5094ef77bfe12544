// Pauses, resumes and paces delivery.
import { post, topicPath } from "../api.js";
import { confirmAction, notify } from "../dialog.js";
import { html } from "../html.js";
import { count } from "../show/format.js";
import { button, field } from "../show/widgets.js";

/** With no topic, the button is for the whole broker. */
export function pauseButton(topic, isPaused, afterwards) {
  const verb = isPaused ? "Resume" : "Pause";
  const subject = topic ? `the topic ${topic}` : "the whole broker";
  const consequence = isPaused
    ? "Records that fell due during the pause are delivered now, as fast as each topic's pace allows."
    : "Records that fall due wait until delivery is resumed. Records without a delay are not affected.";
  return button(`${verb} delivery…`, () =>
    confirmAction({
      title: `${verb} delivery for ${subject}?`,
      describe: () => ({ verb, content: html`<p>${consequence}</p>` }),
      run: async () => {
        const { brokerPaused } = await post(`delayed/${verb.toLowerCase()}`, { topic });
        if (isPaused && brokerPaused)
          notify("warning", `Resumed ${subject}, but delivery is still paused for the whole broker.`);
        else notify("success", `${verb}d delivery for ${subject}.`);
        afterwards();
      },
    }),
  );
}

export function paceButton({ name, maxPerSecond }, afterwards) {
  return button("Set pace…", () =>
    confirmAction({
      title: `Pace the deliveries of ${name}`,
      describe: () => ({
        verb: "Set pace",
        content: html`
          ${field("Records per second, at most", "pace", maxPerSecond, { type: "number", min: 1 })}
          <p>Leave it empty to remove the topic's own limit.</p>
        `,
      }),
      run: async ({ pace }) => {
        await post(
          `${topicPath(name)}/alter`,
          {},
          { settings: { "delay.release.max.per.second": pace ? Number(pace) : null } },
        );
        notify(
          "success",
          pace ? `${name} now gets at most ${count(Number(pace))} a second.` : `${name} has no limit of its own now.`,
        );
        afterwards();
      },
    }),
  );
}

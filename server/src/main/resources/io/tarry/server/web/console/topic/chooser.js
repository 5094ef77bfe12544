// Ways to choose among the topics that the user may see.
import { link } from "../address.js";
import { get } from "../api.js";
import { html } from "../html.js";
import { count } from "../show/format.js";
import { field, label, table, topicLink } from "../show/widgets.js";

const MAX_SUGGESTIONS = 1000;

/** Returns the function that draws a field for a topic's name, with suggestions. Any name can be typed, also if they fail to load. */
export function topicField(watch) {
  const topics = watch(() => get("topics", { limit: MAX_SUGGESTIONS }), { once: true });
  return (value, options) => html`
    ${field("Topic", "topic", value, { ...options, list: "topic-names" })}
    <datalist id="topic-names">${topics.value?.topics.map(({ name }) => html`<option value=${name}></option>`)}</datalist>
  `;
}

/** The number of a topic's pending records links to `pendingView`. */
export function topicTable(topics, empty, pendingView = "pending") {
  return table({
    rows: topics,
    key: (topic) => topic.name,
    empty,
    columns: [
      {
        name: "Name",
        cell: (topic) => html`${topicLink(topic.name)} ${topic.paused ? label("warning", "paused") : ""}`,
      },
      { name: "Partitions", width: "18%", isNumber: true, cell: (topic) => count(topic.partitions) },
      { name: "Offsets", width: "18%", isNumber: true, cell: (topic) => count(topic.offsets) },
      {
        name: "Pending",
        width: "18%",
        isNumber: true,
        cell: (topic) => html`<a href=${link(pendingView, { topic: topic.name })}>${count(topic.pending)}</a>`,
      },
    ],
  });
}

/** Returns the function that lists a user's own topics, for one who may not see all topics together. */
export function ownTopics(watch, pendingView) {
  const page = watch(() => get("topics"), { steady: true });
  return () =>
    page.show(
      ({ topics, next }) => html`
        <p>Your login has rights to single topics, so choose one.</p>
        ${topicTable(topics, "You may not describe any topic. Ask an administrator for an ACL.", pendingView)}
        ${next ? html`<p><a href=${link("topics", { cursor: next })}>More topics</a></p>` : ""}
      `,
    );
}

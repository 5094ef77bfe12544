// How many records fall due when, for one topic or for all.
import { goTo, link } from "../address.js";
import { html, nothing } from "../html.js";
import { histogram, histogramLoader, RANGES, spanOf } from "../pending/histogram.js";
import { card, onSubmit, pager } from "../show/widgets.js";
import { rights } from "../status.js";
import { ownTopics, topicField } from "../topic/chooser.js";

function chart({ params, watch }) {
  const timeline = watch(histogramLoader(params), { refreshMs: 5000 });
  const rangeLink = (range) => html`
    <a id=${`range-${range.name}`} href=${link("timeline", { ...params, range: range.name })}
      aria-current=${range === timeline.value?.range ? "true" : nothing}>${range.text}</a>
  `;
  const draw = (value) => {
    const startingAt = (from) => link("timeline", { topic: params.topic, range: value.range.name, from });
    return html`
      ${histogram(value)}
      ${pager({
        Earlier: value.earlier > 0 && startingAt(value.from - spanOf(value.range)),
        Now: params.from && startingAt(undefined),
        Later: value.later > 0 && startingAt(value.from + spanOf(value.range)),
      })}
      <p class="faint">
        Click a bar to list its records. A series counts once, at its next time.
        ${value.exact ? nothing : "With this many records, the heights are estimated from a sample, and a small bar may be missing."}
      </p>
    `;
  };
  return () =>
    card(
      "Deliveries to come",
      timeline.show(draw),
      html`<nav class="choices" aria-label="Range">${RANGES.map(rangeLink)}</nav>`,
    );
}

export function timelineView(context) {
  const { params, watch } = context;
  const topicInput = topicField(watch);
  const topics = params.topic || rights().describe ? undefined : ownTopics(watch, "timeline");
  const content = topics ? () => card("Your topics", topics()) : chart(context);
  const choose = (fields) => goTo("timeline", { ...params, topic: fields.topic.trim() });
  return () => html`
    <h1>Timeline</h1>
    <form class="fields panel" @submit=${onSubmit(choose)}>
      ${topicInput(params.topic, { hint: rights().describe ? "All" : undefined })}
      <button id="show" class="primary">Show</button>
    </form>
    ${content()}
  `;
}

// The list of topics.
import { get } from "../api.js";
import { html } from "../html.js";
import { card, cursorPager, nameSearch } from "../show/widgets.js";
import { topicTable } from "../topic/chooser.js";

export function topicsView({ params, watch }) {
  const { contains, cursor } = params;
  const page = watch(() => get("topics", { contains, cursor }), { steady: true });
  const empty = contains ? "No topic has that in its name." : "There are no topics that you may see.";
  const draw = ({ topics, next }) =>
    html`${topicTable(topics, empty)} ${page.heldNote()} ${cursorPager("topics", params, next)}`;
  return () => html`
    <h1>Topics</h1>
    ${nameSearch("topics", contains)}
    ${card("By name", page.show(draw))}
  `;
}

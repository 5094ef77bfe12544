// Bar and line charts over time. Their axes are ordinary text, so they stay readable at any width.
import { html, nothing, svg } from "../html.js";

const Y_STEPS = 4;

/** Returns the top of an axis whose steps are round, whole numbers. */
function axisTop(highest) {
  const roughStep = Math.max(highest / Y_STEPS, 1);
  const power = 10 ** Math.floor(Math.log10(roughStep));
  return Y_STEPS * power * [1, 2, 3, 5, 10].find((factor) => factor * power >= roughStep);
}

function frame({ top, formatY, xTicks, legend, plot }) {
  const yTick = (step) =>
    html`<span .style=${`bottom: ${(100 * step) / Y_STEPS}%`}>${formatY((top * step) / Y_STEPS)}</span>`;
  const xTick = ({ at, text }) => html`<span .style=${`left: ${100 * at}%`}>${text}</span>`;
  return html`
    <div class="chart">
      <div class="y-axis">${Array.from({ length: Y_STEPS + 1 }, (_, step) => yTick(step))}</div>
      ${plot}
      <div class="x-axis">${xTicks.map(xTick)}</div>
    </div>
    <ul class="legend">${legend.map((content, index) => html`<li><i class=${`series-${index}`}></i>${content}</li>`)}</ul>
  `;
}

/** Each bar has `parts` in the order of the legend, a `description`, and perhaps an `href`. Each tick is `at` 0 to 1. */
export function barChart({ bars, formatY, xTicks, legend }) {
  const total = (bar) => bar.parts.reduce((sum, part) => sum + part, 0);
  const top = axisTop(Math.max(...bars.map(total)));
  const part = (amount, index) =>
    amount > 0 ? html`<i class=${`series-${index}`} .style=${`height: ${(100 * amount) / top}%`}></i>` : nothing;
  const draw = (bar) =>
    total(bar) > 0
      ? html`<a class="bar" href=${bar.href ?? nothing} title=${bar.description} aria-label=${bar.description}>${bar.parts.map(part)}</a>`
      : html`<span></span>`;
  return frame({ top, formatY, xTicks, legend, plot: html`<div class="plot bars">${bars.map(draw)}</div>` });
}

/** `series` has the field of each line by its name. A line breaks at a null, and where samples are more than `maxGapMs` apart. */
export function lineChart({ samples, series, fromMs, untilMs, maxGapMs, formatY, formatX }) {
  const fields = Object.values(series);
  const top = axisTop(Math.max(0, ...samples.flatMap((sample) => fields.map((name) => sample[name] ?? 0))));
  const pathOf = (name) => {
    const known = samples.filter((sample) => sample[name] !== null);
    const step = (sample, index) => {
      const isJoined = index > 0 && sample.time - known[index - 1].time <= maxGapMs;
      const point = `${(100 * (sample.time - fromMs)) / (untilMs - fromMs)} ${100 - (100 * sample[name]) / top}`;
      return isJoined ? `L${point}` : `M${point}h0`;
    };
    return known.map(step).join("");
  };
  const latest = (name) => samples.at(-1)?.[name] ?? null;
  const legend = Object.entries(series).map(
    ([text, name]) => `${text}: ${latest(name) === null ? "none" : formatY(latest(name))}`,
  );
  const lines = fields.map((name, index) => svg`<path class=${`series-${index}`} d=${pathOf(name)}></path>`);
  return frame({
    top,
    formatY,
    legend,
    xTicks: [0.1, 0.5, 0.9].map((at) => ({ at, text: formatX(fromMs + at * (untilMs - fromMs)) })),
    plot: html`<svg class="plot" viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label=${legend.join(", ")}>${lines}</svg>`,
  });
}

// The charts whose figures are all written out. They are HTML, so that their text wraps and keeps its size on a phone.
import type { BarChart, GraphChart } from "../document.ts";
import { escapeHtml, percent } from "./html.ts";

const LEVEL_PX = 112;
const BOX_PX = 84;
const LEAST_COLUMN_PX = 150;
const MOST_COLUMN_PX = 440;

export function barsHtml({ bars }: BarChart): string {
  const longest = Math.max(...bars.map(({ value }) => value)) || 1;
  const rows = bars.map(
    ({ label, value, caption }) =>
      `<span>${escapeHtml(label)}</span><i style="width:${percent(value / longest)}"></i><b>${escapeHtml(caption)}</b>`,
  );
  return `<div class="bar-list">${rows.join("\n")}</div>`;
}

/** Each node lies one level below the lowest node that feeds it. The number of passes bounds a cycle. */
function levelsOf({ nodes, edges }: GraphChart): Map<string, number> {
  const levels = new Map(nodes.map(({ id }) => [id, 0]));
  for (let pass = 0, moved = true; moved && pass < nodes.length; pass++) {
    moved = false;
    for (const { from, to } of edges) {
      const level = Math.min((levels.get(from) ?? -1) + 1, nodes.length - 1);
      if (level <= (levels.get(to) ?? Infinity)) continue;
      levels.set(to, level);
      moved = true;
    }
  }
  return levels;
}

export function graphHtml(chart: GraphChart): string {
  const levels = levelsOf(chart);
  const beside = (id: string): string[] => [...levels.keys()].filter((other) => levels.get(other) === levels.get(id));
  const columns = Math.max(1, ...chart.nodes.map(({ id }) => beside(id).length));
  const middleOf = (id: string): number => 0.5 + (beside(id).indexOf(id) - (beside(id).length - 1) / 2) / columns;
  const topOf = (id: string): number => LEVEL_PX * (levels.get(id) ?? 0);
  const lines = chart.edges
    .filter(({ from, to }) => levels.has(from) && levels.has(to))
    .map(
      ({ from, to }) =>
        `<line x1="${percent(middleOf(from))}" y1="${topOf(from) + BOX_PX}" x2="${percent(middleOf(to))}" y2="${topOf(to)}"/>`,
    );
  const boxes = chart.nodes.map(({ id, label, detail, load }) => {
    const place = `left:${percent(middleOf(id) - 0.48 / columns)};width:${percent(0.96 / columns)};top:${topOf(id)}px`;
    return `<div style="${place};height:${BOX_PX}px;--load:${percent(Math.min(1, load ?? 0))}">
<b title="${escapeHtml(label)}">${escapeHtml(label)}</b>${escapeHtml(detail)}</div>`;
  });
  const height = LEVEL_PX * Math.max(0, ...levels.values()) + BOX_PX;
  const size = `min-width:${columns * LEAST_COLUMN_PX}px;max-width:${columns * MOST_COLUMN_PX}px;height:${height}px`;
  return `<div class="boxes" style="${size}"><svg aria-hidden="true">${lines.join("")}</svg>${boxes.join("\n")}</div>`;
}

// Chart specifications drawn as static SVG. Colours are the page's variables, so that one drawing serves light and dark.
import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom/worker";
import type { Chart } from "./document.ts";
import { formatChange, formatInterval, formatShare } from "./numbers.ts";
import { CHARACTER_PX, legendOf, shortened, xyPlot } from "./xy_chart.ts";

type Form<Name> = Extract<Chart, { form: Name }>;

const VERDICT_MARKS: Record<string, { colour: string; symbol: Plot.SymbolName }> = {
  worse: { colour: "var(--worse)", symbol: "diamond" },
  better: { colour: "var(--better)", symbol: "triangle" },
};

function changesPlot({ rows, threshold }: Form<"changes">): Plot.PlotOptions {
  // The axis fits the changes, not their intervals: one hopelessly wide interval would squeeze all else into a dot.
  const reach = Math.max(threshold * 3, 1);
  const limit = (sign: number): number =>
    sign * rows.reduce((most, { value }) => Math.max(most, sign * value * 1.25 + reach / 2), reach);
  const domain = [limit(-1), limit(1)];
  const within = (value: number): number => Math.min(Math.max(value, domain[0]), domain[1]);
  const data = rows.map((row, y) => ({ ...row, y, ...VERDICT_MARKS[row.verdict] }));
  type Datum = (typeof data)[number];
  const colour = (row: Datum): string => row.colour ?? "var(--faint)";
  const ends = data.flatMap((row) => (row.interval ?? []).map((x) => ({ ...row, x })));
  const labels = rows.map(({ label }) => shortened(label, 72));
  return {
    width: 1160,
    height: 56 + rows.length * 22,
    marginTop: 8,
    marginBottom: 44,
    marginLeft: 16 + CHARACTER_PX * Math.max(...labels.map(({ length }) => length)),
    marginRight: 190,
    x: {
      domain,
      grid: true,
      ticks: 8,
      tickFormat: (percent: number) => `${percent > 0 ? "+" : ""}${percent}%`,
      label: `← worse   |   the band is the threshold   |   better →`,
      labelAnchor: "center",
      labelArrow: "none",
    },
    y: {
      type: "band",
      padding: 0,
      domain: data.map(({ y }) => y),
      tickFormat: (y: number) => labels[y],
      tickSize: 0,
      label: null,
    },
    color: { type: "identity" },
    marks: [
      Plot.barX(data, {
        y: "y",
        x1: (row: Datum) => within(-(row.threshold ?? threshold)),
        x2: (row: Datum) => within(row.threshold ?? threshold),
        fill: "currentColor",
        fillOpacity: 0.09,
      }),
      Plot.ruleX([0], { strokeOpacity: 0.6 }),
      Plot.ruleY(data, {
        y: "y",
        x1: (row: Datum) => within(row.interval?.[0] ?? row.value),
        x2: (row: Datum) => within(row.interval?.[1] ?? row.value),
        stroke: colour,
        strokeWidth: 2,
      }),
      Plot.text(
        ends.filter(({ x }) => x !== within(x)),
        { y: "y", x: ({ x }) => within(x), text: ({ x }) => (x < 0 ? "◂" : "▸"), fill: colour, fontSize: 16 },
      ),
      Plot.dot(data, {
        x: "value",
        y: "y",
        r: 4.5,
        fill: colour,
        symbol: (row: Datum) => row.symbol ?? "circle",
        title: (row: Datum) => `${row.label}: ${formatChange(row.value)} ${formatInterval(row.interval, formatChange)}`,
      }),
      Plot.text(data, {
        y: "y",
        text: (row: Datum) => `${formatChange(row.value)} ${row.caption}`,
        fill: colour,
        frameAnchor: "right",
        textAnchor: "start",
        dx: 14,
      }),
    ],
  };
}

/** Each node lies one level below the lowest node that feeds it. The number of passes bounds a cycle. */
function levelsOf({ nodes, edges }: Form<"graph">): Map<string, number> {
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

function graphPlot(chart: Form<"graph">): Plot.PlotOptions {
  const levels = levelsOf(chart);
  const boxes = chart.nodes.map((node) => {
    const beside = chart.nodes.filter(({ id }) => levels.get(id) === levels.get(node.id));
    const x = beside.indexOf(node) - (beside.length - 1) / 2;
    return { ...node, x, x1: x - 0.46, x2: x + 0.46, y: levels.get(node.id) ?? 0 };
  });
  type Box = (typeof boxes)[number];
  const byId = new Map(boxes.map((box) => [box.id, box]));
  const arrows = chart.edges.flatMap((edge) => {
    const from = byId.get(edge.from);
    const to = byId.get(edge.to);
    return from && to ? [{ x1: from.x, y1: from.y + 0.36, x2: to.x, y2: to.y - 0.36 }] : [];
  });
  const columns = 2 * Math.max(0, ...boxes.map(({ x }) => x)) + 1;
  const depth = Math.max(0, ...levels.values()) + 1;
  const at = (offset: number) => (box: Box) => box.y + offset;
  const outline = { x1: "x1", x2: "x2", y1: at(-0.36), y2: at(0.36) };
  const loadX = ({ x1, x2, load }: Box): number => x1 + (x2 - x1) * Math.min(1, load ?? 0);
  const title = ({ label, detail, load }: Box): string => `${label}\n${detail}\nload ${formatShare(load)}`;
  return {
    width: columns * 440,
    height: depth * 84,
    margin: 0,
    color: { type: "identity" },
    x: { domain: [-columns / 2, columns / 2], axis: null },
    y: { domain: [depth - 0.5, -0.5], axis: null },
    marks: [
      Plot.arrow(arrows, { x1: "x1", y1: "y1", x2: "x2", y2: "y2", stroke: "var(--faint)" }),
      Plot.rect(boxes, { ...outline, fill: "var(--panel)", stroke: "var(--faint)", title }),
      Plot.rect(boxes, {
        ...outline,
        fill: ({ load }: Box) => `color-mix(in srgb, var(--series-1) ${Math.round(30 * (load ?? 0))}%, transparent)`,
      }),
      Plot.rect(boxes, { ...outline, x2: loadX, y1: at(0.27), fill: "var(--series-1)" }),
      Plot.text(boxes, { x: "x", y: at(-0.17), text: ({ label }) => shortened(label, 48), fontWeight: 700 }),
      Plot.text(boxes, { x: "x", y: at(0.08), text: ({ detail }) => shortened(detail, 60), fill: "var(--faint)" }),
    ],
  };
}

export function drawChart(chart: Chart): { svg: string; legend: { swatch: string; name: string }[] } {
  const options = chart.form === "xy" ? xyPlot(chart) : chart.form === "graph" ? graphPlot(chart) : changesPlot(chart);
  const svg = Plot.plot({ ...options, document: parseHTML("<html></html>").document });
  // The page's own style sheet does this for all charts at once.
  svg.querySelector("style")?.remove();
  svg.setAttribute("role", "img");
  if (chart.form !== "xy") return { svg: svg.outerHTML, legend: [] };
  return { svg: svg.outerHTML, legend: legendOf(chart.series) };
}

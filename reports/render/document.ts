// What the one renderer takes. Every string here is plain text: each output escapes it in its own way.
import type { Verdict } from "../../engine/formats/comparison.ts";

export interface Column {
  title: string;
  align?: "left" | "right";
  /** A terminal leaves it out of a table that is too wide. */
  minor?: boolean;
}

/** A change in percent with its interval, to be drawn against a band of ± `threshold`. */
export interface ChangeRange {
  value: number;
  interval: [number, number] | null;
  threshold: number;
}

/** What is known of a row beside its cells. */
export interface RowDetail {
  /** What its last cell spells out. It is marked by a colour, and on a page also by a sign and a weight. */
  verdict?: Verdict | null;
  /** The chart that its first cell links to, if the page has it. */
  anchor?: string;
  range?: ChangeRange;
  /** It belongs to the row above, and stays with it when the table is sorted. */
  continues?: boolean;
  /** By a column's title: what a page sorts it by, where its text would mislead. */
  sizes?: Record<string, number | null>;
}

export interface Table {
  type: "table";
  columns: Column[];
  rows: string[][];
  details?: RowDetail[];
}

export interface Axis {
  /** What it shows, where its unit does not say so. */
  label?: string;
  /** Times and sizes are spelled to suit each value: 180,000 in "ms" reads "3 min". */
  unit?: string;
  /** "time" takes milliseconds since 1970. */
  scale?: "linear" | "log" | "time" | "category";
  /** Fits a vertical axis to the data. Without it, the axis begins at zero. */
  zoom?: boolean;
  /** Labels only whole numbers, although points lie between them. */
  whole?: boolean;
  /** The charts of a page that have this share their cursor and range. */
  shared?: boolean;
  /** The values to name, in place of round ones. */
  ticks?: { at: number; text: string }[];
}

export interface Point {
  x: number | string;
  /** Null is a gap. */
  y: number | null;
  /** The two draw an interval. */
  low?: number;
  high?: number;
  /** Says where the point is, in place of its x: a commit, or a fork and an iteration. */
  place?: string;
}

export interface Series {
  name: string;
  /** A guide is a line that was not measured, and so shows no points. */
  mark: "line" | "dots" | "guide";
  points: Point[];
}

export interface Rule {
  axis: "x" | "y";
  at: number;
  label: string;
}

export interface XyChart {
  form: "xy";
  x: Axis;
  y: Axis;
  series: Series[];
  rules?: Rule[];
}

export interface BarChart {
  form: "bars";
  bars: { label: string; value: number; caption: string }[];
}

/** A job's graph. `load` runs from 0 to 1. */
export interface GraphChart {
  form: "graph";
  nodes: { id: string; label: string; detail: string; load: number | null }[];
  edges: { from: string; to: string }[];
}

export type Chart = XyChart | BarChart | GraphChart;

export type Block =
  | { type: "heading"; text: string }
  | { type: "text"; text: string }
  /** `command` is what to run next. It gets a line of its own, which is never wrapped. */
  | { type: "note"; level: "info" | "warning" | "void" | "alarm" | "over"; text: string; command?: string }
  | { type: "code"; text: string }
  | { type: "link"; text: string; href: string }
  | Table
  /** Drawn on a page, and left out of terminal text and Markdown. */
  | { type: "chart"; title: string; chart: Chart; anchor?: string }
  /** Words about the charts, left out wherever they are. */
  | { type: "caption"; text: string };

export type TextBlock = Exclude<Block, { type: "chart" | "caption" }>;

export interface Document {
  title: string;
  blocks: Block[];
}

/** A table from titles and rows. A title that begins with ">" heads numbers, and one that ends in "?" is minor. */
export function table(titles: string[], rows: string[][], details?: RowDetail[]): Table {
  const columns = titles.map(
    (title): Column => ({
      title: title.replace(/^>|\?$/g, ""),
      align: title.startsWith(">") ? "right" : "left",
      minor: title.endsWith("?"),
    }),
  );
  return { type: "table", columns, rows, details };
}

/** The blocks under a heading, or nothing when there are none. */
export function section(heading: string, blocks: Block[]): Block[] {
  const filled = blocks.filter((block) => block.type !== "table" || block.rows.length > 0);
  return filled.length === 0 ? [] : [{ type: "heading", text: heading }, ...filled];
}

/** The blocks that text can show: no charts, and no heading that had only charts under it. */
export function withoutCharts(blocks: Block[]): TextBlock[] {
  const rest = blocks.filter((block) => block.type !== "chart" && block.type !== "caption");
  return rest.filter((block, at) => block.type !== "heading" || (rest[at + 1]?.type ?? "heading") !== "heading");
}

export const NOTE_LABELS = {
  info: "Note",
  warning: "Warning",
  void: "Could not tell",
  alarm: "Alarm",
  over: "Over",
} as const;

/** A link may lead to the web or to a file beside the report, but may not run a script. */
export function safeHref(href: string): string {
  const web = /^https?:\/\//i.test(href);
  return href.replace(web ? /[\s<>"()\\]/g : /[\s<>"()\\:]/g, (char) =>
    "()".includes(char) ? `%${char.charCodeAt(0).toString(16)}` : encodeURIComponent(char),
  );
}

// What the one renderer takes. Every string here is plain text: each output escapes it in its own way.
import type { Verdict } from "../../engine/formats/comparison.ts";

export interface Table {
  type: "table";
  columns: { title: string; align?: "left" | "right" }[];
  rows: string[][];
  /** For each row, the verdict that its last cell spells out. A page marks it by a sign, a weight and a colour. */
  verdicts?: (Verdict | null)[];
}

export interface Axis {
  label: string;
  /** "time" takes milliseconds since 1970. */
  scale?: "linear" | "log" | "time" | "category";
  /** Fits a vertical axis to the data. Without it, the axis begins at zero. */
  zoom?: boolean;
  /** Labels only whole numbers, although points lie between them. */
  whole?: boolean;
}

export interface Series {
  name: string;
  mark: "line" | "dots" | "bars";
  /** A null `y` is a gap. `low` and `high` draw an interval. Bars of several series stack. */
  points: { x: number | string; y: number | null; low?: number; high?: number }[];
}

export type Chart =
  | { form: "xy"; x: Axis; y: Axis; series: Series[]; rules?: { axis: "x" | "y"; at: number; label: string }[] }
  /** Changes in percent with their intervals, against a band of ± `threshold`. */
  | {
      form: "changes";
      threshold: number;
      /** A row's own `threshold` replaces the chart's. */
      rows: {
        label: string;
        value: number;
        interval: [number, number] | null;
        verdict: Verdict;
        /** The verdict as it is spelled out, such as "worse (weak)". */
        caption: string;
        threshold?: number;
      }[];
    }
  /** A job's graph. `load` runs from 0 to 1. */
  | {
      form: "graph";
      nodes: { id: string; label: string; detail: string; load: number | null }[];
      edges: { from: string; to: string }[];
    };

export type Block =
  | { type: "heading"; text: string }
  | { type: "text"; text: string }
  | { type: "note"; level: "info" | "warning" | "alarm"; text: string }
  | { type: "code"; text: string }
  | { type: "link"; text: string; href: string }
  | Table
  /** Drawn on a page, and left out of terminal text and Markdown. */
  | { type: "chart"; title: string; chart: Chart }
  /** Words about the charts, left out wherever they are. */
  | { type: "caption"; text: string };

export type TextBlock = Exclude<Block, { type: "chart" | "caption" }>;

export interface Document {
  title: string;
  blocks: Block[];
  /** Makes a served page reload itself. */
  refreshSeconds?: number;
}

/** A table from titles and rows. A title that begins with ">" heads a column of numbers, aligned right. */
export function table(titles: string[], rows: string[][], verdicts?: Table["verdicts"]): Table {
  const columns = titles.map((title): Table["columns"][number] =>
    title.startsWith(">") ? { title: title.slice(1), align: "right" } : { title },
  );
  return { type: "table", columns, rows, verdicts };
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

export const NOTE_LABELS = { info: "Note", warning: "Warning", alarm: "Alarm" } as const;

/** A link may lead to the web or to a file beside the report, but may not run a script. */
export function safeHref(href: string): string {
  const web = /^https?:\/\//i.test(href);
  return href.replace(web ? /[\s<>"()\\]/g : /[\s<>"()\\:]/g, (char) =>
    "()".includes(char) ? `%${char.charCodeAt(0).toString(16)}` : encodeURIComponent(char),
  );
}

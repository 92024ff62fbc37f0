// What the one renderer takes. Every string here is plain text: each output escapes it in its own way.

export interface Table {
  type: "table";
  columns: { title: string; align?: "left" | "right" }[];
  rows: string[][];
}

export interface Axis {
  label: string;
  /** "time" takes milliseconds since 1970. */
  scale?: "linear" | "log" | "time" | "category";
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
      rows: { label: string; value: number; interval: [number, number] | null; verdict: string }[];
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
  | { type: "chart"; title: string; chart: Chart };

export interface Document {
  title: string;
  blocks: Block[];
  /** Makes a served page reload itself. */
  refreshSeconds?: number;
}

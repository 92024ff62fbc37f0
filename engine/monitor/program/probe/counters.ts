// The probe's counters, as they are written.
import type { Program, Row } from "../../../formats/program.ts";

/** Past it, new rows count as "others", so that a program which calls many hosts does not grow. */
const MOST_ROWS = 200;

type Names<Table extends keyof Program> = {
  [Field in keyof Row<Table> as Row<Table>[Field] extends string ? Field : never]: string;
};

const FIGURES: Record<keyof Program, string[]> = {
  loops: ["clock_ms", "busy_ms", "stalls", "stalled_ms"],
  routes: ["started", "finished", "failed", "sampled"],
  remotes: ["connections", "round_trips", "busy_ms", "alone_ms", "calm_trips", "calm_ms", "overlaps"],
  calls: ["round_trips", "busy_ms", "queued_ms"],
  thread_pools: ["threads", "checks", "waited_ms"],
  work: ["jobs", "least_ms"],
  functions: ["cpu_ms"],
  unseen: ["times"],
};

const tables = Object.fromEntries(Object.keys(FIGURES).map((table) => [table, new Map<string, object>()]));

/** A new one has zeros. */
export function rowOf<Table extends keyof Program>(table: Table, names: Names<Table>): Row<Table> {
  const rows = tables[table];
  const own: string = Object(names).line === undefined ? Object(names).name : Object.values(names).join("\n");
  const key = rows.size < MOST_ROWS || rows.has(own) ? own : "others";
  if (!rows.has(key)) {
    const texts = Object.entries(names).map(([field, text]) => [field, key === own ? text : key]);
    rows.set(key, Object.fromEntries([...texts, ...FIGURES[table].map((field) => [field, 0])]));
  }
  return rows.get(key) as Row<Table>;
}

export function countersAsJson(): string {
  const lists = Object.entries(tables).map(([table, rows]) => [table, [...rows.values()]]);
  return JSON.stringify(Object.fromEntries(lists), (_, value) =>
    typeof value === "number" ? Math.round(value * 100) / 100 : value,
  );
}

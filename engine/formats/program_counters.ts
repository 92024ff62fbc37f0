// Adds and subtracts a program's counters. A row is known by its text, and all its numbers are figures.
import { emptyProgram, type Program } from "./program.ts";

type AnyRow = Record<string, string | number>;

const LEVELS = ["connections", "threads", "least_ms"];

const keyOf = (row: AnyRow): string => JSON.stringify(Object.values(row).filter((cell) => typeof cell === "string"));

function combined(first: Program, second: Program, combine: (field: string, a: number, b: number) => number): Program {
  const tables = Object.keys(emptyProgram()).map((table) => {
    const rows = new Map<string, AnyRow>(Object(first)[table].map((row: AnyRow) => [keyOf(row), { ...row }]));
    for (const row of Object(second)[table] as AnyRow[]) {
      const own = rows.get(keyOf(row));
      if (own === undefined) rows.set(keyOf(row), row);
      for (const [field, value] of Object.entries(row))
        if (own && typeof value === "number") own[field] = combine(field, Number(own[field]), value);
    }
    return [table, [...rows.values()]];
  });
  return Object.fromEntries(tables);
}

/** Of several processes. */
export function addPrograms(programs: Program[]): Program {
  const add = (field: string, a: number, b: number): number => (field === "least_ms" ? Math.min(a, b) : a + b);
  return programs.reduce((all, one) => combined(all, one, add), emptyProgram());
}

/** What happened between two snapshots. Levels are the later one's. */
export function programSince(before: Program | undefined, after: Program = emptyProgram()): Program {
  const subtract = (field: string, a: number, b: number): number => (LEVELS.includes(field) ? a : Math.max(0, a - b));
  return combined(after, before ?? emptyProgram(), subtract);
}

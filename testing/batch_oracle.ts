// What each operator gives for whole tables, written plainly and with nothing of the engine's. No row is late here.
type Fields = Record<string, number | string | null>;

/** A row and its event time. */
export interface Timed {
  timeMs: number;
  fields: Fields;
}

function grouped(rows: Timed[], windowsOf: (row: Timed) => number[]): { startMs: number; rows: Timed[] }[] {
  const groups = new Map<string, { startMs: number; rows: Timed[] }>();
  for (const row of rows) {
    for (const startMs of windowsOf(row)) {
      const key = `${row.fields.k} ${startMs}`;
      groups.set(key, { startMs, rows: [...(groups.get(key)?.rows ?? []), row] });
    }
  }
  return [...groups.values()].sort((a, b) => a.startMs - b.startMs);
}

const startOf = ({ timeMs }: Timed, lengthMs: number): number => Math.floor(timeMs / lengthMs) * lengthMs;

export function aggregated(rows: Timed[], operation: string, windowMs: number, slideMs: number): Timed[] {
  const windowsOf = (row: Timed): number[] =>
    Array.from({ length: windowMs / slideMs }, (_, back) => startOf(row, slideMs) - back * slideMs);
  return grouped(rows, windowsOf).map(({ startMs, rows: own }) => {
    const values = own.map(({ fields }) => Number(fields.v));
    const sum = values.reduce((total, value) => total + value, 0);
    const results: Fields = { sum, count: values.length, min: Math.min(...values), max: Math.max(...values) };
    return { timeMs: startMs + windowMs - 1, fields: { k: own[0].fields.k, v: results[operation] } };
  });
}

/** A row whose value fails `hasRank` takes no part. */
export function topped(rows: Timed[], windowMs: number, hasRank: (value: number) => boolean): Timed[] {
  const ranked = rows.filter(({ fields }) => hasRank(Number(fields.v)));
  return grouped(ranked, (row) => [startOf(row, windowMs)]).flatMap(({ startMs, rows: own }) => {
    const most = Math.max(...own.map(({ fields }) => Number(fields.v)));
    return own
      .filter(({ fields }) => fields.v === most)
      .map(({ fields }) => ({ timeMs: startMs + windowMs - 1, fields }));
  });
}

/** A positive value is stored. Any other looks the stored one up, and is added to it. */
export function lookedUp(rows: Timed[], keyOf: (fields: Fields) => unknown): Timed[] {
  const stored = new Map<unknown, number>();
  return rows.flatMap(({ timeMs, fields }) => {
    const value = Number(fields.v);
    if (value > 0) stored.set(keyOf(fields), value);
    return value > 0 ? [] : [{ timeMs, fields: { k: fields.k, v: value + (stored.get(keyOf(fields)) ?? 0) } }];
  });
}

export function merged(first: Timed[], second: Timed[]): Timed[] {
  return [...first, ...second].sort((a, b) => a.timeMs - b.timeMs);
}

/** The nth rows of a key and window make a set. Its value is the left one's less the right one's, or 0 for a missing one. A null key is alone. */
export function gathered(left: Timed[], right: Timed[], windowMs?: number): Timed[] {
  return grouped([...left, ...right], (row) => [windowMs ? startOf(row, windowMs) : 0]).flatMap(({ startMs, rows }) => {
    const sides = [left, right].map((side) => rows.filter((row) => side.includes(row)));
    if (rows[0].fields.k === null)
      return rows.map((row) => ({
        ...row,
        fields: { k: null, v: Number(row.fields.v) * (left.includes(row) ? 1 : -1) },
      }));
    return Array.from({ length: Math.max(sides[0].length, sides[1].length) }, (_, at) => {
      const [a, b]: (Timed | undefined)[] = sides.map((side) => side[at]);
      const timeMs = windowMs && !(a && b) ? startMs + windowMs - 1 : Math.max(a?.timeMs ?? 0, b?.timeMs ?? 0);
      return { timeMs, fields: { k: rows[0].fields.k, v: Number(a?.fields.v ?? 0) - Number(b?.fields.v ?? 0) } };
    });
  });
}

/** A pair's value is the left one's less the right one's. */
export function joined(left: Timed[], right: Timed[], windowMs: number): Timed[] {
  return left.flatMap((a) =>
    right
      .filter((b) => a.fields.k !== null && a.fields.k === b.fields.k && startOf(a, windowMs) === startOf(b, windowMs))
      .map((b) => ({
        timeMs: Math.max(a.timeMs, b.timeMs),
        fields: { k: a.fields.k, v: Number(a.fields.v) - Number(b.fields.v) },
      })),
  );
}

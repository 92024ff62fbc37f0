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
  return [...groups.values()];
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

export function topped(rows: Timed[], windowMs: number): Timed[] {
  return grouped(rows, (row) => [startOf(row, windowMs)]).flatMap(({ startMs, rows: own }) => {
    const most = Math.max(...own.map(({ fields }) => Number(fields.v)));
    return own
      .filter(({ fields }) => fields.v === most)
      .map(({ fields }) => ({ timeMs: startMs + windowMs - 1, fields }));
  });
}

/** A pair's value is the left one's less the right one's. */
export function joined(left: Timed[], right: Timed[], windowMs: number): Timed[] {
  return left.flatMap((a) =>
    right
      .filter((b) => a.fields.k === b.fields.k && startOf(a, windowMs) === startOf(b, windowMs))
      .map((b) => ({
        timeMs: Math.max(a.timeMs, b.timeMs),
        fields: { k: a.fields.k, v: Number(a.fields.v) - Number(b.fields.v) },
      })),
  );
}

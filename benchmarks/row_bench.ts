// What do the basic operations on the engine's row cost?
// Timed: one operation, by the code that the engine generates for it. Checked: the result's fields.
import type { Schema } from "../engine/job/schema.ts";
import { benchmark } from "../engine/mod.ts";
import { compile, type Row, rowLiteral } from "../engine/stream/compile/row.ts";
import { bytesOf } from "../engine/stream/state/size.ts";
import { rowMaker } from "./parts/row_maker.ts";
import { PAYLOAD_CHARACTERS } from "./parts/sizes.ts";
import { makeRow, SCHEMA } from "./parts/work.ts";

const copier = (schema: Schema) =>
  compile<(row: Row) => Row>(`function copyRow(row) { return ${rowLiteral(schema, () => undefined)}; }`);

function setup() {
  const make = rowMaker(SCHEMA);
  const rows = Array.from({ length: 1024 }, (_, id) => make(id, 0, ...Object.values(makeRow(id))));
  const state = {
    at: 0,
    rows,
    make,
    copy: copier(SCHEMA),
    project: copier({ ...SCHEMA, fields: SCHEMA.fields.slice(1, 3) }),
  };
  return state;
}
type State = ReturnType<typeof setup>;

/** A different row each time, so that nothing can be computed once and for all. */
function next(state: State): Row {
  state.at = (state.at + 1) & 1023;
  return state.rows[state.at];
}

const same = (row: Row, { rows, at }: State): boolean =>
  row !== rows[at] && JSON.stringify(row) === JSON.stringify(rows[at]);
const common = { unit: "ops/ms", setup } as const;

benchmark("RowBenchmark.create", {
  ...common,
  run(state) {
    const { key, value, payload } = next(state);
    return state.make(state.at, 0, state.at, key, value, payload);
  },
  check: same,
});

benchmark("RowBenchmark.access", {
  ...common,
  run(state) {
    const row = next(state);
    return (row.key as number) + (row.value as number) + (row.payload as string).length;
  },
  check: (sum, { at }) => sum === makeRow(at).key + makeRow(at).value + PAYLOAD_CHARACTERS,
});

benchmark("RowBenchmark.copy", { ...common, run: (state) => state.copy(next(state)), check: same });

benchmark("RowBenchmark.project", {
  ...common,
  run: (state) => state.project(next(state)),
  check: (row, { at }) => row.key === makeRow(at).key && !("payload" in row),
});

benchmark("RowBenchmark.size", {
  ...common,
  run: (state) => bytesOf(next(state)),
  check: (bytes) => bytes > PAYLOAD_CHARACTERS && bytes < 2 * PAYLOAD_CHARACTERS,
});

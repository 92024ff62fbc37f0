import type { Schema } from "../../engine/job/schema.ts";
import { compile, propertiesOf, type Row, rowLiteral } from "../../engine/stream/compile/row.ts";

/** Makes rows as the engine's loops do, from the id, the due time, the event time if timed, and then the fields. */
export function rowMaker(schema: Schema): (...values: unknown[]) => Row {
  const parameters = propertiesOf(schema).map((_, index) => `v${index}`);
  return compile(`function makeRow(${parameters}) { return ${rowLiteral(schema, (_, index) => `v${index}`)}; }`);
}

// Operators that make one new row from each row. Every expression sees the row as it came in.
import * as v from "valibot";
import type { Planner } from "../../job/job.ts";
import { type Field, withFields } from "../../job/schema.ts";
import { expressionText } from "../../job/settings.ts";
import { batchFunction, rowLiteral } from "../compile/row.ts";
import { type Context, defineOperator, type Operator } from "../operator.ts";

type Computed = (Field & { code: string })[];

const expressions = v.record(v.string(), expressionText);

function computed(fields: Record<string, string>, { expression }: Planner): Computed {
  return Object.entries(fields).map(([name, text]) => ({ name, ...expression(text, ["fields", name]) }));
}

function open(fields: Computed, { node, functions, emit }: Context): Operator {
  const literal = rowLiteral(node.outputs[0].schema, (name) => fields.find((field) => field.name === name)?.code);
  const mapRows = batchFunction("mapRows", "new Array(rows.length)", `out[index] = ${literal};`, { functions });
  return { process: (rows) => emit(mapRows(rows)) };
}

/** Adds or replaces fields, and keeps the others. */
export const map = defineOperator({
  options: { fields: expressions },
  plan({ fields }, planner) {
    const config = computed(fields, planner);
    return { config, schema: withFields(planner.inputs[0].schema, config) };
  },
  open,
});

/** Keeps only the fields that it names. */
export const project = defineOperator({
  options: {
    fields: v.union([v.array(v.string()), expressions], 'it needs a list of fields, or lines of "name: expression"'),
  },
  plan({ fields }, planner) {
    const named = Array.isArray(fields)
      ? Object.fromEntries(fields.map((name) => [name, `row[${JSON.stringify(name)}]`]))
      : fields;
    const config = computed(named, planner);
    return { config, schema: withFields({ ...planner.inputs[0].schema, fields: [] }, config) };
  },
  open,
});

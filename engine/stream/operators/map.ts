// Operators that make one new row from each row. Every expression sees the row as it came in.
import * as v from "valibot";
import type { Expression } from "../../job/expression.ts";
import type { Planner } from "../../job/job.ts";
import { fieldNames, withFields } from "../../job/schema.ts";
import { expressionText, named } from "../../job/settings.ts";
import { type Fragment, withComputed } from "../compile/fragment.ts";
import { defineOperator } from "../operator.ts";

type Computed = (Expression & { name: string })[];

const expressions = named(expressionText);

function computedOf(fields: Map<string, string>, { expression }: Planner): Computed {
  return [...fields].map(([name, text]) => ({ name, ...expression(text, ["fields", name]) }));
}

function fragment(fields: Computed, loop: Fragment): string {
  const read = fieldNames(loop.node.outputs[0].schema);
  const made = fields.filter(({ name, calls }) => read.includes(name) || calls.length > 0);
  return withComputed(made, loop);
}

/** Adds or replaces fields, and keeps the others. */
export const map = defineOperator({
  options: { fields: expressions },
  plan({ fields }, planner) {
    const computed = computedOf(fields, planner);
    return { config: computed, computed, schema: withFields(planner.inputs[0].schema, computed) };
  },
  fragment,
});

/** Keeps only the fields that it names. */
export const project = defineOperator({
  options: {
    fields: v.union([v.array(v.string()), expressions], 'it needs a list of fields, or lines of "name: expression"'),
  },
  plan({ fields }, planner) {
    const written = Array.isArray(fields)
      ? new Map(fields.map((name) => [name, `row[${JSON.stringify(name)}]`]))
      : fields;
    const computed = computedOf(written, planner);
    return { config: computed, computed, schema: withFields({ ...planner.inputs[0].schema, fields: [] }, computed) };
  },
  fragment,
});

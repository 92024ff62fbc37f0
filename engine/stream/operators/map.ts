// Operators that make one new row from each row. Every expression sees the row as it came in.
import * as v from "valibot";
import { bareField, type Expression } from "../../job/expression.ts";
import type { JobNode, Planner } from "../../job/job.ts";
import { fieldNames, withFields } from "../../job/schema.ts";
import { expressionText, named } from "../../job/settings.ts";
import { type Fragment, withComputed } from "../compile/fragment.ts";
import { defineOperator } from "../operator.ts";

type Computed = (Expression & { name: string })[];

const expressions = named(expressionText);

function computedOf(fields: Map<string, string>, { expression }: Planner): Computed {
  return [...fields].map(([name, text]) => ({ name, ...expression(text, ["fields", name]) }));
}

/** A project passes a field on by computing it as itself. */
const changed = (fields: Computed): Computed => fields.filter((field) => bareField(field) !== field.name);

function made(fields: Computed, { outputs }: JobNode): Computed {
  const read = fieldNames(outputs[0].schema);
  return changed(fields).filter(({ name, calls }) => read.includes(name) || calls.length > 0);
}

const inLoop = {
  decodes: (fields: Computed, node: JobNode): string[] => made(fields, node).flatMap(({ reads }) => reads),
  replaces: (fields: Computed): string[] => changed(fields).map(({ name }) => name),
  fragment: (fields: Computed, loop: Fragment): string => withComputed(made(fields, loop.node), loop),
};

/** Adds or replaces fields, and keeps the others. */
export const map = defineOperator({
  options: { fields: expressions },
  plan({ fields }, planner) {
    const computed = computedOf(fields, planner);
    return { config: computed, computed, schema: withFields(planner.inputs[0].schema, computed) };
  },
  ...inLoop,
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
  ...inLoop,
});

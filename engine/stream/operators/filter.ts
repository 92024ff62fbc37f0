import * as v from "valibot";
import { expressionText, named } from "../../job/settings.ts";
import { defineOperator } from "../operator.ts";

/** Keeps the rows for which `where` holds. With `outputs`, a row goes to each output whose predicate holds. */
export const filter = defineOperator({
  options: { where: v.optional(expressionText), outputs: v.optional(named(expressionText)) },
  plan({ where, outputs }, { inputs: [{ schema }], expression, refuse }) {
    if (where !== undefined && outputs === undefined) return { config: [expression(where, ["where"]).code], schema };
    const branches = [...(outputs ?? [])];
    if (where !== undefined || branches.length === 0)
      refuse('a filter needs either "where" or "outputs". Give one of them.');
    const config = branches.map(([name, text]) => expression(text, ["outputs", name]).code);
    return { config, outputs: new Map(branches.map(([name]) => [name, schema])) };
  },
  decodes: (_, { reads }) => reads,
  replaces: () => [],
  fragment(predicates, { local, guarded, nextIf }) {
    const branches = predicates.map((code, output) => {
      const holds = local("holds");
      return `let ${holds};\n${guarded(`${holds} = ${code};`)}\n${nextIf(holds, output)}`;
    });
    return branches.join("\n");
  },
});

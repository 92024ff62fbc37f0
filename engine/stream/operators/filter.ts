import * as v from "valibot";
import { expressionText } from "../../job/settings.ts";
import { defineOperator } from "../operator.ts";

/** Keeps the rows for which `where` holds. With `outputs`, a row goes to each output whose predicate holds. */
export const filter = defineOperator({
  options: { where: v.optional(expressionText), outputs: v.optional(v.record(v.string(), expressionText)) },
  plan({ where, outputs }, { inputs: [{ schema }], expression, refuse }) {
    if (where !== undefined && outputs === undefined) return { config: [expression(where, ["where"]).code], schema };
    const named = Object.entries(outputs ?? {});
    if (where !== undefined || named.length === 0)
      refuse('a filter needs either "where" or "outputs". Give one of them.');
    const config = named.map(([name, text]) => expression(text, ["outputs", name]).code);
    return { config, outputs: Object.fromEntries(named.map(([name]) => [name, schema])) };
  },
  fragment(predicates, { local, guarded, nextIf }) {
    const branches = predicates.map((code, output) => {
      const holds = local("holds");
      return `let ${holds};\n${guarded(`${holds} = ${code};`)}\n${nextIf(holds, output)}`;
    });
    return branches.join("\n");
  },
});

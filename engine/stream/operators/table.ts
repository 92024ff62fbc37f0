import * as v from "valibot";
import { withFields } from "../../job/schema.ts";
import { expressionText, oneOrMore } from "../../job/settings.ts";
import { compile, evaluator, type Row, RowError, rowLiteral } from "../compile/row.ts";
import { defineOperator } from "../operator.ts";
import { cacheOption, keyReaders, openState, requireKey } from "./stateful.ts";

const OPERATIONS = ["insert", "update", "upsert", "lookup", "delete"];

/**
 * Keeps `values` by key. Each row's `operation` says what to do: an insert leaves an existing entry as it is, and an
 * update a missing one. Only a lookup emits: its own row, with the stored values and `found`.
 */
export const table = defineOperator({
  options: { operation: expressionText, values: oneOrMore(v.string()), ...cacheOption },
  order: { input: "required" },
  plan(options, planner) {
    requireKey(planner);
    for (const name of options.values) planner.field(name, ["values"]);
    const config = { ...options, operation: planner.expression(options.operation, ["operation"]) };
    return { config, schema: withFields(planner.inputs[0].schema, [{ name: "found", type: "boolean" }]) };
  },
  async open({ operation, values, cache }, context) {
    const { store, hooks } = await openState<unknown[]>(context, cache);
    const [keyOf] = keyReaders(context);
    const operationOf = evaluator<string>(operation, context.functions);
    const literal = rowLiteral(context.node.outputs[0].schema, (name) => {
      if (name === "found") return "stored !== undefined";
      return values.includes(name) ? `stored?.[${values.indexOf(name)}] ?? null` : undefined;
    });
    const answer = compile<(row: Row, stored: unknown) => Row>(
      `function answerLookup(row, stored) { return ${literal}; }`,
    );

    function apply(row: Row): Row[] {
      const key = keyOf(row);
      const wanted = operationOf(row);
      if (!OPERATIONS.includes(wanted))
        throw new RowError(row, `its operation is "${wanted}". Make it one of ${OPERATIONS.join(", ")}.`);
      const stored = store.get(0, key);
      if (wanted === "lookup") return [answer(row, stored)];
      if (wanted === "delete") store.delete(0, key);
      else if (wanted !== (stored === undefined ? "update" : "insert"))
        store.set(
          0,
          key,
          values.map((name) => row[name]),
        );
      return [];
    }
    return {
      ...hooks,
      process: (rows) =>
        store.using(
          () => rows.map((row) => [0, keyOf(row)]),
          () => context.emit(rows.flatMap(apply)),
        ),
    };
  },
});

const MOST_KEPT = 2000;
const kept = new Map<string, { values: unknown[]; result: unknown }>();

/**
 * Evaluates the source of a function, which may use the names in `scope`.
 * A later call with the same source and scope gets the very function that V8 has already optimised.
 */
export function generated<Generated>(source: string, scope: Record<string, unknown> = {}): Generated {
  const code = `"use strict"; return (${Object.keys(scope).join(", ")}) => ${source}`;
  const values = Object.values(scope);
  const known = kept.get(code);
  if (known?.values.every((value, at) => value === values[at])) return known.result as Generated;
  if (kept.size > MOST_KEPT) kept.clear();
  const result = new Function(code)()(...values);
  kept.set(code, { values, result });
  return result;
}

// Plain questions about a node of acorn's tree.
import { createHash } from "node:crypto";
import { type AnyNode, type Program, parse } from "acorn";

export const CODE = /\.[cm]?[jt]sx?$/;

/** Takes an ES module and CommonJS alike. */
export function parseModule(code: string, locations = false): Program {
  const lenient = {
    allowImportExportEverywhere: true,
    allowAwaitOutsideFunction: true,
    allowReturnOutsideFunction: true,
  };
  return parse(code, { ecmaVersion: "latest", locations, ...lenient });
}

export function childrenOf(node: AnyNode): AnyNode[] {
  return Object.values(node)
    .flat()
    .filter((child) => typeof child?.type === "string");
}

export function isFunction(node: AnyNode): node is Extract<AnyNode, { params: unknown }> {
  return "params" in node;
}

/** The name of a property, unless it is computed. */
export function keyOf(node: { computed?: boolean } & ({ key: AnyNode } | { property: AnyNode })): string | undefined {
  const key = "key" in node ? node.key : node.property;
  if (key.type === "Literal") return String(key.value);
  if (key.type === "PrivateIdentifier") return `#${key.name}`;
  return key.type === "Identifier" && !node.computed ? key.name : undefined;
}

/** `a.b[c].d` gives "a", "b", undefined and "d". `module.exports` is "exports". */
export function pathOf(node: AnyNode): (string | undefined)[] {
  if (node.type === "Identifier") return [node.name];
  if (node.type !== "MemberExpression") return [node.type === "ThisExpression" ? "this" : undefined];
  const path = [...pathOf(node.object), keyOf(node)];
  return path[0] === "module" && path[1] === "exports" ? path.slice(1) : path;
}

/** Empty where the text is computed. */
function textOf(node: AnyNode | undefined): string {
  if (node?.type === "TemplateLiteral" && node.expressions.length === 0) return node.quasis[0].value.cooked ?? "";
  return node?.type === "Literal" ? String(node.value) : "";
}

/** What `require(…)` or `import(…)` asks for. */
export function requestOf(node: AnyNode | null | undefined): string | undefined {
  if (node?.type === "ImportExpression") return textOf(node.source);
  if (node?.type !== "CallExpression" || node.callee.type !== "Identifier") return undefined;
  return /^(_*require|__weirRequire|__weirImport)$/.test(node.callee.name) ? textOf(node.arguments[0]) : undefined;
}

export function namesIn(pattern: AnyNode): string[] {
  if (pattern.type === "Identifier") return [pattern.name];
  if (pattern.type === "AssignmentPattern") return namesIn(pattern.left);
  return (pattern.type === "Property" ? [pattern.value] : childrenOf(pattern)).flatMap(namesIn);
}

/** The same for code that differs only in its layout, its comments or the spelling of its literals. */
export function printOf(nodes: AnyNode[], apart: Set<AnyNode>, withoutPlace: (text: string) => string): string {
  const json = JSON.stringify(nodes, function (key, value) {
    if (key === "start" || key === "end" || key === "shorthand" || (key === "raw" && this.type === "Literal"))
      return undefined;
    if (Array.isArray(value)) return value.filter((child) => !apart.has(child) && child?.type !== "EmptyStatement");
    if (typeof value === "string") return withoutPlace(value);
    return typeof value === "bigint" || apart.has(value) ? String(value) : value;
  });
  return createHash("sha1").update(json).digest("hex");
}

// What a piece of code names and can do, in every branch of it. Where the syntax leaves that open, it says too much.
import { createHash } from "node:crypto";
import type { AnyNode, MemberExpression } from "acorn";

/** A variable or a module, with the one property that is read of it. Without that, all of it is meant. */
export interface Use {
  name: string;
  member?: string;
}

export interface Mentions {
  variables: Use[];
  /** What it requires or imports as it runs. A name that is computed is empty. */
  modules: Use[];
  /** Its properties' names and its strings, any of which may be a method's name. */
  words: Set<string>;
  /** It may call a method whose name it does not spell. */
  callsAny: boolean;
  /** It changes something that it has not made itself. */
  writes: boolean;
}

const MUTATORS = /^(push|pop|shift|unshift|splice|sort|reverse|fill|copyWithin|set|add|delete|clear|write|on)$/;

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

/** What `require(…)` or `import(…)` asks for. */
export function requestOf(node: AnyNode | null | undefined): string | undefined {
  const literal = (name: AnyNode | undefined): string => (name?.type === "Literal" ? String(name.value) : "");
  if (node?.type === "ImportExpression") return literal(node.source);
  if (node?.type !== "CallExpression" || node.callee.type !== "Identifier") return undefined;
  return /^(_*require|__weirRequire|__weirImport)$/.test(node.callee.name) ? literal(node.arguments[0]) : undefined;
}

export function namesIn(pattern: AnyNode): string[] {
  if (pattern.type === "Identifier") return [pattern.name];
  if (pattern.type === "AssignmentPattern") return namesIn(pattern.left);
  return (pattern.type === "Property" ? [pattern.value] : childrenOf(pattern)).flatMap(namesIn);
}

/** For each local variable, whether it may hold something of others'. */
type Scope = Map<string, boolean>;

function scopeWithin(node: AnyNode, outer: Scope): Scope {
  const declared: [string, boolean][] = isFunction(node)
    ? node.params.flatMap(namesIn).map((name) => [name, true])
    : [];
  const opensBlock = node.type === "BlockStatement" || node.type.startsWith("For");
  for (const statement of opensBlock ? childrenOf(node) : []) {
    if (statement.type === "FunctionDeclaration" && statement.id) declared.push([statement.id.name, false]);
    for (const { id, init } of statement.type === "VariableDeclaration" ? statement.declarations : []) {
      const isMade =
        init?.type === "CallExpression"
          ? init.callee.type === "Identifier"
          : /^(Array|Object|New)/.test(init?.type ?? "");
      for (const name of namesIn(id)) declared.push([name, !isMade]);
    }
  }
  return declared.length > 0 ? new Map([...outer, ...declared]) : outer;
}

/** What this node changes in place, if anything. */
function changedBy(node: AnyNode): { target: AnyNode; isInside: boolean } | undefined {
  if (node.type === "AssignmentExpression") return { target: node.left, isInside: node.left.type !== "Identifier" };
  if (node.type === "UpdateExpression" || (node.type === "UnaryExpression" && node.operator === "delete"))
    return { target: node.argument, isInside: node.argument.type !== "Identifier" };
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return undefined;
  if (/^(Object|Reflect)\.(assign|define|set)/.test(pathOf(node.callee).join(".")) && node.arguments.length > 0)
    return { target: node.arguments[0], isInside: true };
  return MUTATORS.test(keyOf(node.callee) ?? "") ? { target: node.callee.object, isInside: true } : undefined;
}

/** The nodes in `apart` are left out. */
export function mentionsOf(nodes: AnyNode[], apart: Set<AnyNode>): Mentions {
  const found: Mentions = { variables: [], modules: [], words: new Set(), callsAny: false, writes: false };
  let computesKey = false;
  let callsValue = false;

  function visitMember(node: MemberExpression, scope: Scope, outerMember: string | undefined): void {
    const key = keyOf(node);
    if (pathOf(node).join() === "exports") {
      found.variables.push({ name: "exports", member: outerMember === "()" ? undefined : outerMember });
      return;
    }
    if (key !== undefined) found.words.add(key);
    else visit(node.property, scope);
    const isComputed = key === undefined && pathOf(node.property)[0] !== "Symbol";
    computesKey ||= isComputed;
    found.callsAny ||= isComputed && (node.object.type === "ThisExpression" || outerMember === "()");
    callsValue ||= key === "call" || key === "apply" || key === "bind";
    visit(node.object, scope, key);
  }

  /** `member` is the property that is read of the node, or "()" where it is called. */
  function visit(node: AnyNode, outer: Scope, member?: string): void {
    if (apart.has(node)) return;
    const scope = scopeWithin(node, outer);
    const property = member === "()" ? undefined : member;
    const request = requestOf(node);
    const changed = changedBy(node);
    if (changed) {
      const isOthers = scope.get(pathOf(changed.target)[0] ?? "");
      found.writes ||= isOthers === undefined || (isOthers && changed.isInside);
    }
    if (request !== undefined)
      found.modules.push({ name: request, member: node.type === "CallExpression" ? property : undefined });
    else if (node.type === "Identifier" && scope.has(node.name)) callsValue ||= member === "()";
    else if (node.type === "Identifier") found.variables.push({ name: node.name, member: property });
    // In CommonJS, a function that is called as a property of its module has that as `this`.
    else if (node.type === "ThisExpression") found.variables.push({ name: "exports", member: property });
    else if (node.type === "Literal" && typeof node.value === "string") found.words.add(node.value);
    else if (node.type === "TemplateElement") found.words.add(node.value.raw);
    else if (node.type === "MemberExpression") visitMember(node, scope, member);
    else {
      const key = "key" in node ? keyOf(node) : undefined;
      if (key !== undefined && node.type === "Property") found.words.add(key);
      for (const child of childrenOf(node)) {
        const isName = (key !== undefined && child === Object(node).key) || (isFunction(node) && child === node.id);
        if (!isName) visit(child, scope, child === Object(node).callee ? "()" : undefined);
      }
    }
  }

  for (const node of nodes) visit(node, new Map());
  return { ...found, callsAny: found.callsAny || (computesKey && callsValue) };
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

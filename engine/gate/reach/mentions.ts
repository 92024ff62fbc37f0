// What a piece of code names and can do, in every branch of it. Where the syntax leaves that open, it says too much.
import type { AnyNode, MemberExpression } from "acorn";
import { childrenOf, isFunction, keyOf, namesIn, pathOf, requestOf } from "./syntax.ts";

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
const MAKERS = /^(Array|slice|map|filter|concat|split|from|create|keys|values|entries)$/;

/** What a local variable holds: a number, a thing that its function has made, or what may be another's. */
type Holds = "number" | "made" | "given";
/** A variable of an enclosing function outlives the call, as a module's does. */
type Scope = Map<string, { holds: Holds; isOuter: boolean }>;

function isNumber(node: AnyNode | null | undefined, scope: Scope): boolean {
  if (node?.type === "Literal") return typeof node.value === "number";
  if (node?.type === "Identifier") return scope.get(node.name)?.holds === "number";
  if (node?.type === "MemberExpression") return keyOf(node) === "length";
  if (node?.type === "UnaryExpression") return node.operator === "-";
  if (node?.type !== "BinaryExpression") return node?.type === "UpdateExpression";
  return node.operator !== "+" || (isNumber(node.left, scope) && isNumber(node.right, scope));
}

function holdsOf(init: AnyNode | null | undefined, scope: Scope): Holds {
  if (isNumber(init, scope)) return "number";
  if (init?.type === "CallExpression") return MAKERS.test(pathOf(init.callee).at(-1) ?? "") ? "made" : "given";
  return /^(Array|Object|New)Expression$/.test(init?.type ?? "") ? "made" : "given";
}

function scopeWithin(node: AnyNode, outer: Scope): Scope {
  if (isFunction(node)) {
    const scope: Scope = new Map([...outer].map(([name, { holds }]) => [name, { holds, isOuter: true }]));
    for (const name of node.params.flatMap(namesIn)) scope.set(name, { holds: "given", isOuter: false });
    return scope;
  }
  if (node.type !== "BlockStatement" && !node.type.startsWith("For")) return outer;
  const scope = new Map(outer);
  for (const statement of childrenOf(node)) {
    if (statement.type === "FunctionDeclaration" && statement.id)
      scope.set(statement.id.name, { holds: "made", isOuter: false });
    for (const { id, init } of statement.type === "VariableDeclaration" ? statement.declarations : []) {
      const holds = id.type === "Identifier" ? holdsOf(init, scope) : "given";
      for (const name of namesIn(id)) scope.set(name, { holds, isOuter: false });
    }
  }
  return scope;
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

function writesToOthers(node: AnyNode, scope: Scope): boolean {
  const changed = changedBy(node);
  if (changed === undefined) return false;
  const local = scope.get(pathOf(changed.target)[0] ?? "");
  return local === undefined || local.isOuter || (local.holds === "given" && changed.isInside);
}

/** The nodes in `apart` are left out. */
export function mentionsOf(nodes: AnyNode[], apart: Set<AnyNode>): Mentions {
  const found: Mentions = { variables: [], modules: [], words: new Set(), callsAny: false, writes: false };
  const assigned = new Set<AnyNode>();

  function visitMember(node: MemberExpression, scope: Scope): void {
    const key = keyOf(node);
    if (key !== undefined) found.words.add(key);
    else visit(node.property, scope);
    const isKnown = key !== undefined || isNumber(node.property, scope) || pathOf(node.property)[0] === "Symbol";
    found.callsAny ||= !isKnown && !assigned.has(node);
    visit(node.object, scope, key);
  }

  function visitChildren(node: AnyNode, scope: Scope): void {
    const key = "key" in node ? keyOf(node) : undefined;
    if (key !== undefined && node.type === "Property") found.words.add(key);
    if (node.type === "AssignmentExpression" && node.operator === "=") assigned.add(node.left);
    const ownName = isFunction(node) ? node.id : key !== undefined && Object(node).key;
    for (const child of childrenOf(node)) if (child !== ownName) visit(child, scope);
  }

  /** `member` is the property that is read of the node. */
  function visit(node: AnyNode, outer: Scope, member?: string): void {
    if (apart.has(node)) return;
    const scope = scopeWithin(node, outer);
    const request = requestOf(node);
    const [name, ...keys] = pathOf(node);
    found.writes ||= writesToOthers(node, scope);
    if (request !== undefined)
      found.modules.push({ name: request, member: node.type === "CallExpression" ? member : undefined });
    else if (name !== undefined && keys.length === 0)
      found.variables.push(...(scope.has(name) ? [] : [{ name, member }]));
    else if (node.type === "Literal" && typeof node.value === "string") found.words.add(node.value);
    else if (node.type === "TemplateElement") found.words.add(node.value.raw);
    else if (node.type === "MemberExpression") visitMember(node, scope);
    else visitChildren(node, scope);
  }

  for (const node of nodes) visit(node, new Map());
  return found;
}

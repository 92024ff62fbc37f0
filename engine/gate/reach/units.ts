// Cuts a module into the pieces that a change is traced by: its declarations, its methods, its other statements, and
// the bodies of its benchmarks.
import { type AnyNode, type ObjectExpression, parse, type VariableDeclarator } from "acorn";
import { PRELUDE_END } from "../../runtime/build/build_folder.ts";
import {
  childrenOf,
  isFunction,
  keyOf,
  type Mentions,
  mentionsOf,
  namesIn,
  pathOf,
  printOf,
  requestOf,
  type Use,
} from "./mentions.ts";

export const TOP_LEVEL = "top-level code";
/** What CommonJS gives `module.exports` as a whole. It goes with each of the module's exports. */
export const ALL_EXPORTS = "export *";
/** The language calls these itself. */
const CALLED_UNNAMED =
  /^(constructor|toString|toLocaleString|valueOf|toJSON|then|next|return|throw|length|handleEvent)$/;

export interface Unit {
  /** As a reader would call it. */
  name: string;
  /** "statement" matters to all who load the module, and "body" is given to a call that declares a benchmark. */
  kind: "declaration" | "alias" | "statement" | "method" | "body";
  /** Its place among those of its name. */
  rank: number;
  start: number;
  end: number;
  print: string;
  /** Variables, and exports as "export NAME". Whoever names one of them reaches it. */
  declares: string[];
  mentions: Mentions;
  /** Of what it calls while the module loads. */
  callees?: Mentions;
  /** The module and the export that it stands for. */
  link?: Use;
  /** A method is reached only by code that also names this. */
  word?: string;
  /** It is a body that only names a function. */
  isName: boolean;
  /** Its methods and bodies. */
  parts: Unit[];
  owner?: Unit;
}

export interface Units {
  units: Unit[];
  /** Those of them that pass all of another module's exports on. */
  passedOn: Unit[];
  /** Those that it imports only for their effects. */
  run: string[];
}

export interface Cutting {
  /** The offsets of the calls that declare benchmarks. */
  declaredAt?: number[];
  /** Makes a path the same on both sides. */
  withoutPlace?(text: string): string;
}

/** The nodes within it that run when it does. */
function runAtOnce(node: AnyNode): AnyNode[] {
  const isLater = isFunction(node) || (node.type === "PropertyDefinition" && !node.static);
  return isLater ? [] : [node, ...childrenOf(node).flatMap(runAtOnce)];
}

/** The functions among a call's arguments, and the variables that may be functions. */
function bodiesIn(node: AnyNode): AnyNode[] {
  if (isFunction(node) || node.type === "Identifier") return [node];
  if (node.type === "Property") return node.method ? [node] : bodiesIn(node.value);
  return node.type === "ObjectExpression" ? node.properties.flatMap(bodiesIn) : [];
}

const exportedName = (node: AnyNode): string => (node.type === "Identifier" ? node.name : String(Object(node).value));

class Cutter {
  readonly found: Units = { units: [], passedOn: [], run: [] };
  /** Variables that hold a function or an object which is written there, and so is no other's. */
  readonly #made = new Set<string>();
  readonly #counts = new Map<string, number>();
  readonly #cutting: Required<Cutting>;

  constructor({ declaredAt = [], withoutPlace = (text) => text }: Cutting) {
    this.#cutting = { declaredAt, withoutPlace };
  }

  #declaredBodies(node: AnyNode): AnyNode[] {
    const { declaredAt } = this.#cutting;
    if (!declaredAt.some((at) => node.start <= at && at < node.end)) return [];
    const called = node.type === "CallExpression" ? (Object(node.callee).property ?? node.callee) : undefined;
    const bodies = declaredAt.includes(called?.start) ? Object(node).arguments.flatMap(bodiesIn) : [];
    const within = childrenOf(node).flatMap((child) => (bodies.includes(child) ? [] : this.#declaredBodies(child)));
    return [
      ...bodies,
      ...within.filter((one) => !bodies.some(({ start, end }: AnyNode) => start <= one.start && one.end <= end)),
    ];
  }

  #add(node: AnyNode, kind: Unit["kind"], name: string, declares: string[], read: AnyNode[] = [node]): Unit {
    const atOnce = kind === "declaration" ? read.flatMap(runAtOnce) : [];
    const methods = atOnce.flatMap((one) =>
      one.type === "MethodDefinition" && !CALLED_UNNAMED.test(keyOf(one) ?? "constructor") ? [one] : [],
    );
    const bodies = methods.length > 0 ? [] : read.flatMap((one) => this.#declaredBodies(one));
    const apart = new Set([...methods, ...bodies]);
    const callees = atOnce.flatMap(
      (one) => (requestOf(one) === undefined && (Object(one).callee ?? Object(one).tag)) || [],
    );
    const assigns = atOnce.some(({ type }) => /^(Assignment|Update|Await)Expression$/.test(type));
    const unit: Unit = {
      name,
      kind: assigns ? "statement" : kind,
      rank: this.#counts.get(name) ?? 0,
      isName: node.type === "Identifier",
      start: node.start,
      end: node.end,
      print: printOf([node], apart, this.#cutting.withoutPlace),
      declares,
      mentions: mentionsOf(read, apart),
      callees: callees.length > 0 ? mentionsOf(callees, apart) : undefined,
      parts: [],
    };
    this.#counts.set(name, unit.rank + 1);
    this.found.units.push(unit);
    unit.parts = [
      ...methods.map((one) =>
        Object.assign(this.#add(one, "method", `${name}.${keyOf(one)}`, []), { word: keyOf(one) }),
      ),
      ...bodies.map((one) => this.#add(one, "body", "a benchmark's body", [])),
    ];
    for (const part of unit.parts) part.owner = unit;
    return unit;
  }

  #alias(node: AnyNode, declared: string, link: Use | undefined, local?: AnyNode): Unit {
    const unit = this.#add(node, "alias", declared, [declared], local ? [local] : []);
    const target = link ? `${link.name} ${link.member}` : exportedName(local as AnyNode);
    return Object.assign(unit, { link, start: -1, end: -1, print: this.#cutting.withoutPlace(target) });
  }

  #passOn(node: AnyNode, name: string): void {
    this.found.passedOn.push(this.#alias(node, `* from ${this.#cutting.withoutPlace(name)}`, { name }));
  }

  #variable(node: VariableDeclarator): void {
    const { id, init } = node;
    const request = init?.type === "CallExpression" && requestOf(init);
    const picked = id.type === "ObjectPattern" ? id.properties : [];
    const isPlain = picked.every((one) => one.type === "Property" && !one.computed && one.value.type === "Identifier");
    if (request && id.type === "Identifier") this.#alias(node, id.name, { name: request });
    else if (request && picked.length > 0 && isPlain)
      for (const one of picked) this.#alias(one, namesIn(one)[0], { name: request, member: keyOf(Object(one)) });
    else
      this.#add(node, "declaration", namesIn(id).join(", "), namesIn(id), [
        ...(id.type === "Identifier" ? [] : [id]),
        ...(init ? [init] : []),
      ]);
    if (id.type === "Identifier" && /Function|Class|Object|Array/.test(init?.type ?? "")) this.#made.add(id.name);
  }

  #exportedObject({ properties }: ObjectExpression): void {
    for (const one of properties) {
      const key = one.type === "Property" && keyOf(one);
      const request = one.type === "SpreadElement" && requestOf(one.argument);
      if (request) this.#passOn(one, request);
      else if (key && one.type === "Property" && one.value.type === "Identifier")
        this.#alias(one, `export ${key}`, undefined, one.value);
      else this.#add(one, "declaration", key || "exports", [key ? `export ${key}` : ALL_EXPORTS]);
    }
  }

  /** A statement that only fills in an export, or something that the module has made, belongs to that. */
  #fillsIn(node: AnyNode, path: (string | undefined)[], values: AnyNode[]): boolean {
    const [root = "", key, method] = path;
    const [value] = values;
    const name = path.filter((part) => part && part !== "prototype").join(".");
    if (root === "exports" && path.length === 1 && value?.type === "ObjectExpression" && values.length === 1)
      this.#exportedObject(value);
    else if (root === "exports" && path.length === 1 && requestOf(value) && values.length === 1)
      this.#passOn(node, requestOf(value) as string);
    else if (root === "exports" && path.length <= 2)
      this.#add(node, "declaration", key ?? name, [key ? `export ${key}` : ALL_EXPORTS], values);
    else if (!this.#made.has(root)) return false;
    else {
      const unit = this.#add(node, "declaration", name, [root], values);
      const isMethod = key === "prototype" && path.length === 3 && unit.kind === "declaration" && !unit.callees;
      if (isMethod && !CALLED_UNNAMED.test(method ?? "constructor")) unit.word = method;
      // What lies deeper in it may be another's.
      if (path.length > (key === "prototype" ? 3 : 2)) this.#add(node, "statement", TOP_LEVEL, [], []).end = -1;
    }
    return true;
  }

  #expression(node: AnyNode): boolean {
    if (node.type === "AssignmentExpression" && node.operator === "=" && node.left.type === "MemberExpression") {
      let value: AnyNode = node.right;
      while (value.type === "AssignmentExpression" && pathOf(value.left)[0] === "exports") value = value.right;
      const path = pathOf(node.left);
      // TypeScript's compiler first sets all exports to undefined.
      if (path[0] === "exports" && value.type === "UnaryExpression" && value.operator === "void") return true;
      return !path.includes(undefined) && this.#fillsIn(node, path, [node.right]);
    }
    if (
      node.type !== "CallExpression" ||
      !/^Object\.(assign|defineProperty|freeze)$/.test(pathOf(node.callee).join("."))
    )
      return false;
    const [target, ...values] = node.arguments;
    const key = values[0]?.type === "Literal" ? [String(values[0].value)] : [];
    return target !== undefined && this.#fillsIn(node, [...pathOf(target), ...key], values);
  }

  cut(node: AnyNode): void {
    const from = String(Object(node).source?.value);
    if (node.type === "ImportDeclaration") {
      this.found.run.push(from);
      for (const one of node.specifiers) {
        const member = one.type === "ImportSpecifier" ? exportedName(one.imported) : "default";
        this.#alias(one, one.local.name, {
          name: from,
          member: one.type === "ImportNamespaceSpecifier" ? undefined : member,
        });
      }
    } else if (node.type === "ExportAllDeclaration") {
      if (node.exported) this.#alias(node, `export ${exportedName(node.exported)}`, { name: from });
      else this.#passOn(node, from);
    } else if (node.type === "ExportNamedDeclaration") {
      const { declaration } = node;
      if (declaration) this.cut(declaration);
      const declarators = declaration?.type === "VariableDeclaration" ? declaration.declarations : [declaration];
      for (const name of declarators.flatMap((one) => (one ? namesIn(one.id) : [])))
        this.#alias(node, `export ${name}`, undefined, { type: "Identifier", name, start: -1, end: -1 });
      for (const { local, exported } of node.specifiers) {
        const link = node.source ? { name: from, member: exportedName(local) } : undefined;
        this.#alias(node, `export ${exportedName(exported)}`, link, link ? undefined : local);
      }
    } else if (node.type === "VariableDeclaration") for (const one of node.declarations) this.#variable(one);
    else if (node.type === "FunctionDeclaration" || node.type === "ClassDeclaration") {
      const { name } = Object(node.id);
      this.#made.add(name);
      this.#add(node, "declaration", name, [name]);
    } else if (node.type === "ExportDefaultDeclaration") {
      const name = Object(node.declaration).id?.name;
      this.#add(node, "declaration", name ?? "default", ["export default", ...(name ? [name] : [])]);
    } else if (
      node.type !== "EmptyStatement" &&
      !(node.type === "ExpressionStatement" && this.#expression(node.expression))
    )
      this.#add(node, "statement", TOP_LEVEL, []);
  }
}

/** Throws where the code cannot be parsed. */
export function unitsOf(code: string, cutting: Cutting = {}): Units {
  const lenient = {
    allowImportExportEverywhere: true,
    allowAwaitOutsideFunction: true,
    allowReturnOutsideFunction: true,
  };
  const cutter = new Cutter(cutting);
  const ownFrom = code.indexOf(PRELUDE_END);
  const hasPrelude = ownFrom >= 0 && code.startsWith("Object.assign(import.meta");
  for (const node of parse(code, { ecmaVersion: "latest", ...lenient }).body)
    if (!hasPrelude || node.start > ownFrom) cutter.cut(node);
  return cutter.found;
}

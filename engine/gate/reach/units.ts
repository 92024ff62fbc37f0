// Cuts a module into the pieces that a change is traced by: its declarations, its methods, its other statements, and
// the bodies of its benchmarks.
import type { AnyNode, MethodDefinition, ObjectExpression, VariableDeclarator } from "acorn";
import { PRELUDE_END } from "../../runtime/build/build_folder.ts";
import { type Mentions, mentionsOf, type Use } from "./mentions.ts";
import { childrenOf, isFunction, keyOf, namesIn, parseModule, pathOf, printOf, requestOf } from "./syntax.ts";

export const TOP_LEVEL = "top-level code";
/** What CommonJS gives `module.exports` as a whole. It goes with each of the module's exports. */
export const ALL_EXPORTS = "export *";
/** The language calls these itself. */
const CALLED_UNNAMED =
  /^(constructor|toString|toLocaleString|valueOf|toJSON|then|next|return|throw|length|handleEvent)$/;
/** Their own code calls a subclass's methods. */
const BUILT_IN_CLASS = /^((Weak)?(Map|Set)|\w*Array|Promise|RegExp|EventTarget)$/;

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
  /** Whether it calls something while the module loads. */
  calls: boolean;
  /** The module and the export that it stands for. */
  link?: Use;
  /** A method is reached only by code that also names this. */
  word?: string;
  /** Of a body: the offset of the call that it is given to. */
  givenAt?: number;
  /** Its methods and bodies. */
  parts: Unit[];
  owner?: Unit;
}

export interface Units {
  units: Unit[];
  /** Those of them that pass all of another module's exports on. */
  passedOn: Unit[];
  /** The modules that it imports, in their order. */
  imports: string[];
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

/** Those of a class's methods that run only where code names them. */
function namedMethodsOf(node: AnyNode): MethodDefinition[] {
  if (node.type !== "ClassDeclaration" && node.type !== "ClassExpression") return [];
  if (BUILT_IN_CLASS.test(Object(node.superClass).name)) return [];
  return node.body.body.flatMap((one) =>
    one.type === "MethodDefinition" && !CALLED_UNNAMED.test(keyOf(one) ?? "constructor") ? [one] : [],
  );
}

/** The functions among a call's arguments, and the variables that may be functions. */
function bodiesIn(node: AnyNode): AnyNode[] {
  if (isFunction(node) || node.type === "Identifier") return [node];
  if (node.type === "Property") return node.method ? [node] : bodiesIn(node.value);
  return node.type === "ObjectExpression" ? node.properties.flatMap(bodiesIn) : [];
}

const exportedName = (node: AnyNode): string => (node.type === "Identifier" ? node.name : String(Object(node).value));

class Cutter {
  readonly found: Units = { units: [], passedOn: [], imports: [] };
  /** Variables that hold a function or an object which is written there, each with its entries so far. */
  readonly #made = new Map<string, number>();
  readonly #counts = new Map<string, number>();
  /** The module's directives, such as "use strict". */
  #mode = "";
  /** The variable that is the whole of `module.exports`. */
  #exported: string[] = [];
  readonly #cutting: Required<Cutting>;

  constructor({ declaredAt = [], withoutPlace = (text) => text }: Cutting) {
    this.#cutting = { declaredAt, withoutPlace };
  }

  /** The outermost bodies within it, each with the offset of its call. */
  #declaredBodies(node: AnyNode): [AnyNode, number][] {
    const { declaredAt } = this.#cutting;
    if (!declaredAt.some((at) => node.start <= at && at < node.end)) return [];
    const called = node.type === "CallExpression" ? (Object(node.callee).property ?? node.callee) : undefined;
    const bodies: AnyNode[] = declaredAt.includes(called?.start) ? Object(node).arguments.flatMap(bodiesIn) : [];
    const isOutside = ([one]: [AnyNode, number]): boolean =>
      !bodies.some(({ start, end }) => start <= one.start && one.end <= end);
    const within = childrenOf(node).flatMap((child) => this.#declaredBodies(child));
    return [...bodies.map((body): [AnyNode, number] => [body, called.start]), ...within.filter(isOutside)];
  }

  #add(node: AnyNode, kind: Unit["kind"], name: string, declares: string[], read: AnyNode[] = [node]): Unit {
    const atOnce = kind === "declaration" ? read.flatMap(runAtOnce) : [];
    const methods = atOnce.flatMap(namedMethodsOf);
    const bodies = methods.length > 0 ? [] : read.flatMap((one) => this.#declaredBodies(one));
    const apart = new Set([...methods, ...bodies.map(([body]) => body)]);
    const assigns = atOnce.some(({ type }) => /^(Assignment|Update|Await)Expression$/.test(type));
    const unit: Unit = {
      name,
      kind: assigns ? "statement" : kind,
      rank: this.#counts.get(name) ?? 0,
      start: node.start,
      end: node.end,
      print: this.#mode + printOf([node], apart, this.#cutting.withoutPlace),
      declares,
      mentions: mentionsOf(read, apart),
      calls: atOnce.some((one) => ("callee" in one || "tag" in one) && requestOf(one) === undefined),
      parts: [],
    };
    this.#counts.set(name, unit.rank + 1);
    this.found.units.push(unit);
    this.found.imports.push(...unit.mentions.modules.map(({ name }) => name));
    unit.parts = [
      ...methods.map((one) =>
        Object.assign(this.#add(one, "method", `${name}.${keyOf(one)}`, []), { word: keyOf(one) }),
      ),
      ...bodies.map(([one, givenAt]) => Object.assign(this.#add(one, "body", "a benchmark's body", []), { givenAt })),
    ];
    for (const part of unit.parts) part.owner = unit;
    return unit;
  }

  #alias(node: AnyNode, declared: string, link: Use | undefined, local?: AnyNode): Unit {
    const unit = this.#add(node, "alias", declared, [declared], local ? [local] : []);
    if (link && !this.found.imports.includes(link.name)) this.found.imports.push(link.name);
    const target = link ? `${link.name} ${link.member}` : exportedName(local as AnyNode);
    return Object.assign(unit, { link, start: -1, end: -1, print: this.#cutting.withoutPlace(target) });
  }

  #passOn(node: AnyNode, name: string): void {
    const unit = this.#alias(node, `* from ${this.#cutting.withoutPlace(name)}`, { name });
    // In CommonJS, a later one replaces an earlier one's names.
    if (node.type !== "ExportAllDeclaration") unit.print += this.found.passedOn.length;
    this.found.passedOn.push(unit);
  }

  #variable(node: VariableDeclarator): void {
    const { id, init } = node;
    const request = init?.type === "CallExpression" && requestOf(init);
    const picked = id.type === "ObjectPattern" ? id.properties : [];
    const isPlain = picked.every((one) => one.type === "Property" && !one.computed && one.value.type === "Identifier");
    if (request && id.type === "Identifier") this.#alias(node, id.name, { name: request });
    else if (request && picked.length > 0 && isPlain)
      for (const one of picked) this.#alias(one, namesIn(one)[0], { name: request, member: keyOf(Object(one)) });
    else {
      const read = [...(id.type === "Identifier" ? [] : [id]), ...(init ? [init] : [])];
      const { mentions } = this.#add(node, "declaration", namesIn(id).join(", "), namesIn(id), read);
      // Under another name, what it loads is not seen.
      const isRequire = init?.type === "CallExpression" && pathOf(init.callee).at(-1) === "createRequire";
      if (isRequire && namesIn(id)[0] !== "require") mentions.modules.push({ name: "" });
    }
    if (id.type === "Identifier" && /Function|Class|Object|Array/.test(init?.type ?? "")) this.#made.set(id.name, 0);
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

  #export(node: AnyNode, key: string | undefined, values: AnyNode[]): void {
    const whole = key === undefined && values.length === 1 ? values[0] : undefined;
    const request = requestOf(whole);
    if (whole?.type === "ObjectExpression") this.#exportedObject(whole);
    else if (request) this.#passOn(node, request);
    else if (key === undefined) this.#add(node, "declaration", "exports", [ALL_EXPORTS], values);
    else this.#add(node, "declaration", key, [`export ${key}`, ...this.#exported], values);
    if (whole?.type === "Identifier") this.#exported = [whole.name];
  }

  /** A statement that only fills in an export, or something that the module has made, belongs to that. */
  #fillsIn(node: AnyNode, path: (string | undefined)[], values: AnyNode[]): boolean {
    const [root = "", key, method] = path;
    const isExport = root === "exports" && path.length <= 2;
    if (isExport) this.#export(node, key, values);
    const entries = this.#made.get(root);
    if (isExport || entries === undefined) return isExport;
    const name = path.filter((part) => part && part !== "prototype").join(".");
    const unit = this.#add(node, "declaration", name, [root], values);
    const isMethod = key === "prototype" && path.length === 3 && unit.kind === "declaration" && !unit.calls;
    if (isMethod && !CALLED_UNNAMED.test(method ?? "constructor")) unit.word = method;
    else {
      // The order of a table's entries can be read.
      unit.print += entries;
      this.#made.set(root, entries + 1);
    }
    // What lies deeper in it may be another's.
    const others = values.filter((value) => Object(value).name !== root);
    if (path.length > (key === "prototype" ? 3 : 2)) this.#add(node, "statement", TOP_LEVEL, [], others).end = -1;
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
    if (node.type !== "CallExpression") return false;
    const called = pathOf(node.callee).join(".");
    const [target, ...values] = node.arguments;
    const request = called.endsWith("__exportStar") && requestOf(target);
    if (request) this.#passOn(node, request);
    if (request || target === undefined || !/^Object\.(assign|defineProperty|freeze)$/.test(called))
      return Boolean(request);
    const key = values[0]?.type === "Literal" ? String(values[0].value) : undefined;
    return this.#fillsIn(node, [...pathOf(target), key], values);
  }

  cut(node: AnyNode): void {
    const from = String(Object(node).source?.value);
    if (Object(node).source) this.found.imports.push(from);
    if (node.type === "ImportDeclaration") {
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
      this.#made.set(name, 0);
      this.#add(node, "declaration", name, [name]);
    } else if (node.type === "ExportDefaultDeclaration") {
      const name = Object(node.declaration).id?.name;
      this.#add(node, "declaration", name ?? "default", ["export default", ...(name ? [name] : [])]);
    } else if (node.type === "ExpressionStatement" && node.directive !== undefined) this.#mode += node.directive;
    else if (
      node.type !== "EmptyStatement" &&
      !(node.type === "ExpressionStatement" && this.#expression(node.expression))
    )
      this.#add(node, "statement", TOP_LEVEL, []);
  }
}

/** Throws where the code cannot be parsed. */
export function unitsOf(code: string, cutting: Cutting = {}): Units {
  const cutter = new Cutter(cutting);
  const ownFrom = code.indexOf(PRELUDE_END);
  const hasPrelude = ownFrom >= 0 && code.startsWith("Object.assign(import.meta");
  for (const node of parseModule(code).body) if (!hasPrelude || node.start > ownFrom) cutter.cut(node);
  return cutter.found;
}

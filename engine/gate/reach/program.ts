// The code that one fork has loaded, and all in it that can follow from the pieces that ran.
import { readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { dirname, relative, resolve } from "node:path";
import { groupBy } from "../../base/group_by.ts";
import { isDependency } from "../../base/paths.ts";
import type { LoadedFile } from "../../harness/fork/protocol.ts";
import { asPath, isWeirs, sourcePath } from "../../runtime/build/build_folder.ts";
import { type Gap, gapOfBuiltin, gapOfGlobal, gapOfWeir } from "./gaps.ts";
import type { Mentions, Use } from "./mentions.ts";
import { CODE } from "./syntax.ts";
import { ALL_EXPORTS, type Cutting, type Unit, type Units, unitsOf } from "./units.ts";

export interface Module extends Units {
  /** As it ran, which may be in the build folder. */
  path: string;
  text: string;
  /** Of its source, from the side's root. */
  file: string;
  /** Its exports are the properties of one value. */
  isCommonJs: boolean;
  /** It declares benchmarks. */
  isBenchmark: boolean;
  byName: Map<string, Unit[]>;
}

export interface Reached {
  units: Set<Unit>;
  words: Set<string>;
  gaps: Set<Gap>;
}

/** Where a piece's mentions lead. */
type Leads = (Unit | Gap)[];

function moduleOf(path: string, text: string, isModule: boolean, root: string, cutting: Cutting): Module {
  // Data is one value.
  const found = unitsOf(CODE.test(path) ? text : `module.exports = ${JSON.stringify(text)}`, cutting);
  const declared = found.units.flatMap((unit) => unit.declares.map((name) => ({ name, unit })));
  const byName = new Map(
    [...groupBy(declared, ({ name }) => name)].map(([name, all]) => [name, all.map(({ unit }) => unit)]),
  );
  return {
    ...found,
    isBenchmark: cutting.declaredAt !== undefined,
    path,
    text,
    file: relative(root, sourcePath(path)),
    isCommonJs: !isModule,
    byName,
  };
}

function locate(request: string, importer: string): string | undefined {
  try {
    const path = asPath(request);
    const exact = /^[./]/.test(path) ? resolve(dirname(sourcePath(importer)), path) : undefined;
    if (exact !== undefined && isDependency(exact)) return exact;
    if (exact !== undefined && statSync(exact, { throwIfNoEntry: false })?.isFile()) return realpathSync(exact);
    return createRequire(sourcePath(importer)).resolve(path);
  } catch {
    return undefined;
  }
}

export class Program {
  readonly modules = new Map<string, Module>();
  readonly packages: Extract<LoadedFile, { kind: "package" }>[];
  readonly #root: string;
  readonly #moduleOf = new Map<Unit, Module>();
  readonly #leads = new Map<Mentions, Leads>();
  readonly #targets = new Map<string, Module | string | undefined>();

  /** `known` keeps modules for the side's other programs. Throws where one cannot be parsed. */
  constructor(
    files: LoadedFile[],
    root: string,
    cuttingOf: (path: string, text: string) => Cutting,
    known: Map<string, Module>,
  ) {
    this.#root = root;
    this.packages = files.filter((file) => file.kind === "package");
    for (const { path, text, isModule } of files.filter((file) => file.kind === "project")) {
      const cutting = cuttingOf(path, text);
      const key = `${path} ${cutting.declaredAt}`;
      if (!known.has(key)) known.set(key, moduleOf(path, text, isModule, root, cutting));
      this.#keep(known.get(key) as Module);
    }
  }

  #keep(module: Module): Module {
    this.modules.set(module.path, module);
    for (const unit of module.units) this.#moduleOf.set(unit, module);
    return module;
  }

  moduleOf(unit: Unit): Module {
    return this.#moduleOf.get(unit) as Module;
  }

  /** The innermost piece at this place. */
  unitAt(path: string, offset: number): Unit | undefined {
    return this.modules.get(path)?.units.findLast(({ start, end }) => start <= offset && offset < end);
  }

  /** The project's module, or the path of another's file. */
  #targetOf(request: string, from: Module): Module | string | undefined {
    const key = `${dirname(from.path)} ${request}`;
    if (!this.#targets.has(key)) {
      const path = request === "" || isBuiltin(request) ? undefined : locate(request, from.path);
      const isData = path?.endsWith(".json") && !this.modules.has(path) && !isDependency(path);
      if (path && isData) this.#keep(moduleOf(path, readFileSync(path, "utf8"), false, this.#root, {}));
      this.#targets.set(key, this.modules.get(path ?? "") ?? path);
    }
    return this.#targets.get(key);
  }

  #exported(module: Module, member: string | undefined, seen = new Set<Module>()): Leads {
    if (seen.has(module)) return [];
    seen.add(module);
    const isWhole = member === undefined || (module.isCommonJs && member === "default");
    const names = isWhole
      ? [...module.byName.keys()].filter((name) => name.startsWith("export "))
      : [`export ${member}`, ALL_EXPORTS];
    const own = names.flatMap((name) => module.byName.get(name) ?? []);
    const passedOn = module.passedOn.flatMap((unit) => {
      const leads = this.#imported({ name: (unit.link as Use).name, member }, module, seen);
      return leads.length > 0 ? [unit, ...leads] : [];
    });
    return [...own, ...passedOn];
  }

  #imported({ name, member }: Use, from: Module, seen?: Set<Module>): Leads {
    // Another library's file may declare its cases in a worker, which then runs inline. A real one shows in the look.
    if (from.isBenchmark && name.endsWith("worker_threads")) return [];
    if (isBuiltin(name)) return gapOfBuiltin(name, member);
    const target = this.#targetOf(name, from);
    if (typeof target === "object") return this.#exported(target, member, seen);
    if (name === "weir-bench" || (target !== undefined && isWeirs(sourcePath(target))))
      return gapOfWeir(sourcePath(target ?? "mod.ts"), member);
    if (/^(tinybench|mitata|benchmark|cronometro)$/.test(name)) return [];
    const folder = `/node_modules/${name.split("/", name.startsWith("@") ? 2 : 1).join("/")}/`;
    // `require` may find another entry than `import` did, but a path within a package is one file.
    const isEntry = `/node_modules/${name}/` === folder || target === undefined;
    const isLoaded = this.packages.some(
      ({ path }) => path === target || ((isEntry || !from.isCommonJs) && path.includes(folder)),
    );
    return [isLoaded ? "package" : "module"];
  }

  #used({ name, member }: Use, module: Module): Leads {
    const units = module.byName.get(name);
    if (units === undefined && module.isCommonJs && (name === "exports" || name === "this")) {
      // A function that is called as a module's property has that as `this`, which may be one that passes it on.
      const elsewhere = name === "this" ? [...this.modules.values()].filter(({ isCommonJs }) => isCommonJs) : [];
      return [
        ...this.#exported(module, member),
        ...elsewhere.flatMap(({ byName }) => byName.get(`export ${member}`) ?? []),
      ];
    }
    if (units === undefined) return gapOfGlobal(name, member);
    return units.flatMap((unit): Leads => {
      if (unit.link === undefined) return [unit];
      const target = this.#targetOf(unit.link.name, module);
      const isWhole =
        unit.link.member === undefined || (unit.link.member === "default" && Object(target).isCommonJs !== false);
      return [unit, ...this.#imported({ name: unit.link.name, member: isWhole ? member : unit.link.member }, module)];
    });
  }

  #leadsOf(unit: Unit): Leads {
    const { mentions } = unit;
    const module = this.moduleOf(unit);
    if (!this.#leads.has(mentions)) {
      const isPassedOn = unit.link !== undefined && unit.name.startsWith("export ");
      const modules = isPassedOn ? [unit.link as Use] : mentions.modules;
      this.#leads.set(mentions, [
        ...mentions.variables.flatMap((use) => this.#used(use, module)),
        ...modules.flatMap((use) => this.#imported(use, module)),
        ...(mentions.callsAny ? (["methods"] as const) : []),
      ]);
    }
    return this.#leads.get(mentions) as Leads;
  }

  /** What a piece lies in, or adds to. */
  #around(unit: Unit): Unit[] {
    const alike = unit.declares.flatMap((name) => this.moduleOf(unit).byName.get(name) ?? []);
    return [...alike, ...(unit.owner ? [unit.owner, ...this.#around(unit.owner)] : [])];
  }

  /** `ran` is reached whatever names it, and `others` are the bodies of other benchmarks. */
  reach(from: Leads, ran: Unit[] = [], others = new Set<Unit>()): Reached {
    const reached: Reached = { units: new Set(), words: new Set(), gaps: new Set() };
    const { units, words, gaps } = reached;
    const unnamed = new Set<Unit>();
    function follow(lead: Unit | Gap): void {
      if (typeof lead === "string") gaps.add(lead);
      else if (units.has(lead) || others.has(lead)) return;
      else if (lead.word === undefined || words.has(lead.word) || gaps.has("methods") || gaps.has("package"))
        open.add(lead);
      else unnamed.add(lead);
    }
    const open = new Set(ran);
    for (const lead of [...from, ...ran.flatMap((unit) => this.#around(unit))]) follow(lead);
    do {
      for (const unit of open) {
        open.delete(unit);
        units.add(unit);
        for (const word of unit.mentions.words) words.add(word);
        if (unit.link?.member !== undefined) words.add(unit.link.member);
        for (const lead of [...this.#leadsOf(unit), ...unit.parts]) follow(lead);
      }
      for (const method of unnamed) follow(method);
    } while (open.size > 0);
    return reached;
  }

  /**
   * What matters to all who load the module: its statements, and the declarations that call something which changes
   * others' state. Where no import that Weir could follow leads to it, that is all of it.
   */
  rootsOf(module: Module, imported: Set<Module>): Unit[] {
    if (!imported.has(module)) return module.units.filter(({ kind }) => kind !== "body");
    return module.units.filter((unit) => {
      if (!unit.calls) return unit.kind === "statement";
      const { units, gaps } = this.reach([unit, "methods"]);
      return unit.kind === "statement" || gaps.size > 1 || [...units].some(({ mentions }) => mentions.writes);
    });
  }

  /** The same for the same code, where the names of packages lead to the same modules. */
  printOf(unit: Unit): string {
    const names = [...(unit.link ? [unit.link] : []), ...unit.mentions.modules].map(({ name }) => name);
    return [unit.print, ...names.map((name) => Object(this.#targetOf(name, this.moduleOf(unit))).file)].join();
  }

  /** These modules and all that they import, in the order in which they run. */
  inOrder(modules: Module[], seen = new Set<Module>()): Module[] {
    return modules.flatMap((module) => {
      if (seen.has(module)) return [];
      seen.add(module);
      return [...this.inOrder(this.#importsOf(module), seen), module];
    });
  }

  #importsOf(module: Module): Module[] {
    return module.imports.map((name) => this.#targetOf(name, module)).filter((target) => typeof target === "object");
  }

  importedModules(): Module[] {
    return [...this.modules.values()].flatMap((module) => this.#importsOf(module));
  }
}

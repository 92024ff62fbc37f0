import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { transformSync } from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { seededRandom } from "../../stats/random.ts";
import { unitsOf } from "./units.ts";

const printsOf = (code) => unitsOf(code).units.map(({ name, print }) => `${name} ${print}`);
const mentionsOf = (code) => unitsOf(code).units[0].mentions;
const REAL = readFileSync(
  createRequire(import.meta.url)
    .resolve("yaml")
    .replace("index.js", "parse/lexer.js"),
  "utf8",
);

test("a real module's pieces are the same in any layout, and a changed number changes just one", () => {
  const code = transformSync(REAL, {}).code;
  const prints = printsOf(code);
  assert.equal(printsOf(transformSync(code, { minifyWhitespace: true }).code), prints);
  const numbers = [...code.matchAll(/(?<=[=<>+] )\d\b/g)];
  const random = seededRandom(1);
  for (let trial = 0; trial < 20; trial++) {
    const { index } = numbers[Math.floor(random() * numbers.length)];
    const edited = printsOf(`${code.slice(0, index)}77${code.slice(index + 1)}`);
    assert.is(edited.filter((print) => !prints.includes(print)).length, 1);
  }
});

test("a local variable hides a module's only within its own block", () => {
  const named = (body) => mentionsOf(`function f(a) { ${body} }`).variables.map(({ name }) => name);
  assert.equal(named("const b = a; return b + c;"), ["c"]);
  assert.equal(named("if (a) { const b = 1; } return b;"), ["b"]);
  assert.equal(named("return { b, c: a.d, [e]: 1 };"), ["b", "e"]);
});

test("only a change of what the code has not made itself is a write", () => {
  const writes = (body) => mentionsOf(`function f(a) { ${body} }`).writes;
  const own = ["const b = []; b.push(a); b[0] = 1;", "let b = 0; b++; a = b;"];
  const others = [
    "b = 1;",
    "a.b++;",
    "this.b = 1;",
    "b.set(1, 2);",
    "const c = b[0]; c.push(1);",
    "Object.assign(a, {});",
    "let b = 0; return () => b++;",
    "const c = b(); c.set(1, 2);",
  ];
  assert.equal([...own, ...others].filter(writes), others);
});

test("code may call any method where it reads a property whose name is computed, and no number", () => {
  const callsAny = (body) => mentionsOf(`function f(a, k) { ${body} }`).callsAny;
  const plain = ["a[k] = a.b();", "return a[Symbol.iterator]();", "for (let i = 0; ; i++) a[i + 1] + a[a.length - k];"];
  const computed = ["a[k]();", "a[k]?.();", "return this[k];", "const m = a[k]; m();", 'a.map(a["on" + k]);'];
  assert.equal([...plain, ...computed].filter(callsAny), computed);
});

test("a module's name in backticks is known, unless a part of it is computed", () => {
  const required = (name) => mentionsOf(`function f(a) { return require(${name}); }`).modules.map((use) => use.name);
  assert.equal(required("`./b`"), ["./b"]);
  assert.equal(required(`\`./\${a}\``), [""]);
});

test.run();

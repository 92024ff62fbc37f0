// Light: one core is enough for it.
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $, glob } from "zx";
import { ended } from "./checks.ts";
import { ROOT, scratch, weir } from "./project.ts";

const pages = (await glob(["*.md", "docs/**/*.md"], { cwd: ROOT, absolute: true })).map((path) => ({
  path,
  text: readFileSync(path, "utf8"),
}));
const folder = scratch();
for (const name of ["benchmarks", "fixtures"]) symlinkSync(join(ROOT, name), join(folder, name));
symlinkSync(join(ROOT, "bin/weir.js"), join(folder, "weir"));

for (const [, command] of pages.flatMap(({ text }) => [...text.matchAll(/```sh quick\n(.*?)\n```/gs)])) {
  test(`the manual's command works: ${command}`, async () => {
    ended(
      await $({
        cwd: folder,
        nothrow: true,
        quiet: true,
        env: { ...process.env, PATH: `${folder}:${process.env.PATH}` },
      })`sh -c ${command}`,
      0,
    );
  });
}

test("every link in the manual leads somewhere", () => {
  const links = pages.flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, target]) => join(dirname(path), target)),
  );
  assert.ok(links.length > 20);
  assert.equal(
    links.filter((path) => !existsSync(path)),
    [],
  );
});

test("a link to a heading finds it", () => {
  const anchorsIn = (path) =>
    [...readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)/g)].flatMap(([link, file, anchor]) =>
      anchorsIn(file ? join(dirname(path), file) : path).includes(anchor) ? [] : `${path}: ${link}`,
    ),
  );
  assert.equal(broken, []);
});

test("every tool that the overview lists has help with an example, and runs as a program", async () => {
  const tools = [...(await weir(folder, "--help")).stdout.matchAll(/^ {2}(\w+) /gm)].map(([, name]) => name);
  assert.is(tools.length, 15);
  for (const name of tools)
    ended(
      await $({ cwd: folder, nothrow: true, quiet: true })`${join(ROOT, "tools", `${name}.ts`)} --help`,
      0,
      `EXAMPLES\n\n  weir ${name}`,
    );
});

test.run();

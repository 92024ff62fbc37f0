// The style and the script that every page carries within it.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

interface Assets {
  style: string;
  script: string;
  /** Lets the browser run this script and no other. */
  scriptHash: string;
}

function ofUplot(name: string): Promise<string> {
  return readFile(createRequire(import.meta.url).resolve(`uplot/dist/${name}`), "utf8");
}

async function build(): Promise<Assets> {
  const esbuild = await import("esbuild");
  const { outputFiles } = await esbuild.build({
    entryPoints: [fileURLToPath(new URL("../browser/main.ts", import.meta.url))],
    bundle: true,
    minify: true,
    write: false,
    target: "es2022",
    tsconfigRaw: {},
  });
  await esbuild.stop();
  const script = `${await ofUplot("uPlot.iife.min.js")}\n${outputFiles[0].text}`;
  const style = `${await ofUplot("uPlot.min.css")}\n${await readFile(new URL("./page.css", import.meta.url), "utf8")}`;
  return { style, script, scriptHash: `sha256-${createHash("sha256").update(script).digest("base64")}` };
}

let built: Promise<Assets> | undefined;

export function assets(): Promise<Assets> {
  built ??= build();
  return built;
}
